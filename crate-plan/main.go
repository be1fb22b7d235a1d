// Command crate-plan prints the plan that crate-exec enforces.
package main

import (
	"fmt"
	"os"
	"strings"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/planner"
	"example.com/crate/pkg/prefix"
)

var tool = cli.Tool{
	Name: "crate-plan",
	About: `Print the plan for a sandboxed run. Changes nothing, runs nothing.

Example:

    crate-plan build | crate-exec -- make`,
	UsageExit: 2,
}

type flags struct {
	Profile string `arg:"" optional:"" help:"safe, build, install, open, one of your named profiles, or a TOML or YAML file. Default: build if a stack is detected, else safe."`
	planner.Flags
	Explain bool `xor:"format" help:"Print a table for people instead of JSON."`
	JSON    bool `xor:"format" help:"Print JSON, which is the default."`
}

func main() {
	// Earlier releases linked the shell prefix to this program.
	if prefix.Invoked(os.Args[0]) {
		tool.Exit(125, fmt.Errorf("the command was not run: %w", prefix.Exec(os.Args)))
	}
	var f flags
	// The usual call names a profile and no more, and need not wait for kong.
	if args := os.Args[1:]; len(args) == 1 && !strings.HasPrefix(args[0], "-") {
		f.Profile = args[0]
	} else if len(args) > 0 {
		tool.Parse(&f)
	}
	if err := f.run(); err != nil {
		tool.Exit(1, err)
	}
}

func (f *flags) run() error {
	p, err := planner.Build(f.Options(f.Profile))
	if err != nil {
		return err
	}
	if f.Explain {
		return planner.Explain(os.Stdout, p)
	}
	return p.Write(os.Stdout)
}
