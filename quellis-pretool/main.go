// Quellis-pretool checks what a coding agent is about to do.
package main

import (
	"errors"
	"io"
	"os"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pretool"
)

var tool = cli.Tool{
	Name: "quellis-pretool",
	About: `Check a coding agent's tool call before it runs. Reads one hook payload on stdin. Exits 0 in silence, or 2 with one line that says what is missing.

This program also serves quellis init, uninstall, doctor and log, because it owns their data: the hooks that name it, and the log that it writes. See quellis --help.

Example:

  echo '{"tool_name":"Bash","tool_input":{"command":"npm publish"}}' | quellis-pretool`,
	UsageExit: hook.ExitFault,
}

type flags struct {
	JSON    bool   `help:"Also print the verdict on stdout, as JSON."`
	Changes bool   `xor:"mode" help:"Judge an fs-diff on stdin: what really changed."`
	Check   string `xor:"mode" placeholder:"PACK" help:"Validate a pack, or a .quellis folder, and run its examples."`
}

func main() {
	growStack(0)
	serveWiring()
	var f flags
	if len(os.Args) > 1 { // a hook has no arguments, and is spared the parser's start-up
		tool.Parse(&f)
	}
	if f.Check != "" {
		os.Exit(check(f.Check))
	}
	os.Exit(hook.Run(tool.Name, os.Stdout, os.Stderr, func() (hook.Answer, error) {
		judge, hint := pretool.Hook, "pipe in a hook payload; see quellis-pretool --help"
		if f.Changes {
			judge = func(r io.Reader) (pretool.Verdict, error) { return pretool.Changes(r, ".") }
			hint = "pipe in an fs-diff: crate-diff compare BEFORE | quellis-pretool --changes"
		}
		if cli.IsTerminal(os.Stdin) {
			return hook.Answer{}, errors.New(hint)
		}
		v, err := judge(os.Stdin)
		return v.Answer(f.JSON), err
	}))
}

// growStack has the stack grow once, while it is empty. Growing it within the shell
// parser copies every frame twice, which is a fifth of the time that a verdict takes.
//
//go:noinline
func growStack(i int) byte {
	var frame [28 << 10]byte
	return frame[i]
}

func check(path string) int {
	report := pretool.Check(path)
	for _, problem := range report.Problems {
		tool.Say("%v", problem)
	}
	if len(report.Problems) > 0 {
		return 1
	}
	tool.Say("%s: %v", path, report)
	return 0
}
