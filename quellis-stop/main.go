// Quellis-stop checks what a coding agent claims at the end of its turn.
package main

import (
	"errors"
	"os"
	"runtime/debug"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/stop"
)

var tool = cli.Tool{
	Name: "quellis-stop",
	About: `Check a coding agent's last message against what it really ran. Reads a Stop payload or a whole transcript on stdin. Exits 0 in silence, or 2 with one line that says which claim lacks evidence.

Example:

  cat transcript.jsonl | quellis-stop`,
	UsageExit: hook.ExitFault,
}

type flags struct {
	JSON bool `help:"Also print the verdict on stdout, as JSON."`
}

func main() {
	// A search makes garbage fast and keeps little: collect seldom, within a bound.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(44 << 20)
	serveReplay()
	var f flags
	if len(os.Args) > 1 { // a hook has no arguments, and is spared the parser's start-up
		tool.Parse(&f)
	}
	os.Exit(hook.Run(tool.Name, os.Stdout, os.Stderr, func() (hook.Answer, error) {
		if cli.IsTerminal(os.Stdin) {
			return hook.Answer{}, errors.New("pipe in a Stop payload or a transcript: cat transcript.jsonl | quellis-stop")
		}
		v, err := stop.Hook(os.Stdin)
		return v.Answer(f.JSON), err
	}))
}
