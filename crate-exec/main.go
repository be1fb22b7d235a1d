// Command crate-exec runs a command in the sandbox that a plan describes.
// For crate run, and as an agent's shell prefix, it makes the plan itself.
package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/doctor"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/prefix"
	"example.com/crate/pkg/run"
)

var tool = cli.Tool{
	Name: "crate-exec",
	About: `Run a command in the sandbox that a plan describes, and record what it changed.

Example: crate-plan build | crate-exec -- make`,
	UsageExit: run.ExitFailure,
}

func main() {
	run.Supervise()
	doctor.Serve()
	var f flags
	var makePlan func() (*plan.Plan, error)
	switch args := os.Args[1:]; {
	case prefix.Invoked(os.Args[0]):
		c, err := prefix.Prepare(os.Args)
		if err != nil {
			tool.Exit(run.ExitFailure, fmt.Errorf("the command was not run: %w", err))
		}
		f.execFlags = execFlags{Command: c.Argv, Label: c.Label, Agent: c.Agent, Quiet: true, NoDiff: !c.Agent}
		makePlan = func() (*plan.Plan, error) { return c.Plan, nil }
	case len(args) > 0 && args[0] == "--run":
		f, makePlan = parseRun()
	// The usual calls need not wait for kong.
	case len(args) > 0 && args[0] == "--":
		f.Command = args
	case len(args) > 1 && args[0] == "--quiet" && args[1] == "--":
		f.Quiet, f.Command = true, args[1:]
	default:
		tool.Parse(&f)
	}
	if f.Probe || f.Doctor {
		os.Exit(examine(f))
	}
	os.Exit(execute(f, makePlan))
}

func execute(f flags, makePlan func() (*plan.Plan, error)) int {
	if len(f.Command) > 0 && f.Command[0] == "--" {
		f.Command = f.Command[1:]
	}
	if makePlan == nil && f.Plan == "" && len(f.Command) > 0 && cli.IsTerminal(os.Stdin) {
		tool.Exit(run.ExitFailure, errors.New("no plan; pipe one in, as in: crate-plan build | crate-exec -- make"))
	}
	o := run.Options{
		Command: f.Command, Label: f.Label, Plan: makePlan, PlanFile: f.Plan, Out: f.Out, Timeout: time.Duration(f.Timeout),
		NoDiff: f.NoDiff, NoMounts: f.NoMounts, Strict: f.Strict, Undoable: f.Undoable, Agent: f.Agent,
	}
	switch {
	case f.Learn:
		o.Stdout, o.Stderr, o.Learn = os.Stderr, os.Stderr, os.Stdout
	case !f.JSON:
		o.Stdout, o.Stderr = os.Stdout, os.Stderr
	}
	brief := f.Quiet || f.Agent || f.JSON
	if !brief {
		o.Progress = os.Stderr
	}
	report, err := run.Execute(o)
	if err != nil {
		tool.Exit(run.ExitFailure, err)
	}

	for _, line := range report.Lines(brief) {
		tool.Say("%s", line)
	}
	if f.JSON {
		printJSON(report.Result)
	}
	if !brief {
		if err := report.OfferApply(); err != nil {
			tool.Say("cannot offer to apply the changes: %v", err)
		}
		if err := report.OfferRestore(); err != nil {
			tool.Say("cannot offer to restore what was put back: %v", err)
		}
	}
	return report.Result.ExitCode
}

func printJSON(v any) {
	if err := cli.PrintJSON(v); err != nil {
		tool.Exit(run.ExitFailure, err)
	}
}

func examine(f flags) int {
	findings := doctor.Examine(!f.NoMounts)
	if f.Probe || f.JSON {
		printJSON(findings)
	} else if err := findings.WriteTable(os.Stdout); err != nil {
		tool.Exit(run.ExitFailure, err)
	}
	if findings.Error != "" {
		tool.Exit(run.ExitFailure, errors.New(findings.Error))
	}
	return 0
}
