// Command crate-exec runs a command in the sandbox that a plan describes.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/doctor"
	"example.com/crate/pkg/run"
)

var tool = cli.Tool{
	Name: "crate-exec",
	About: `Run a command in the sandbox that a plan describes, and record what it changed.

Example: crate-plan build | crate-exec -- make`,
	UsageExit: run.ExitFailure,
}

type flags struct {
	Plan     string   `placeholder:"FILE" help:"Read the plan from FILE, and leave standard input to the command."`
	JSON     bool     `xor:"stdout" help:"Print result.json alone on standard output; the command's output goes only to the logs."`
	Quiet    bool     `short:"q" help:"Report only what went wrong."`
	Out      string   `placeholder:"DIR" help:"Write the run's records in DIR."`
	Timeout  duration `placeholder:"DURATION" help:"End the command after this long, such as 90s or 10m."`
	NoDiff   bool     `help:"Don't record which files changed."`
	Undoable bool     `help:"Keep a copy of the workspace, so that crate undo can reverse a direct run."`
	Strict   bool     `help:"Refuse to run if a guarantee is unavailable."`
	NoMounts bool     `help:"Do without the mount view."`
	Learn    bool     `xor:"stdout" help:"Print a profile that would allow what the command was refused; its output goes to standard error."`
	Agent    bool     `help:"Run one of a coding agent's commands: silently, and sharing a temp folder and listeners with the others."`
	Label    string   `placeholder:"TEXT" help:"Record TEXT as what the command line stands for."`
	Probe    bool     `help:"Try each guarantee on this machine, and print the findings as JSON."`
	Doctor   bool     `help:"The same as a table, with how to gain what is missing."`
	Command  []string `arg:"" optional:"" passthrough:"partial" help:"The command, after --."`
}

// A duration is Go's, or a number of seconds, as timeout(1) takes it.
type duration time.Duration

func (d *duration) UnmarshalText(text []byte) error {
	word := string(text)
	if strings.Trim(word, "0123456789.") == "" {
		word += "s"
	}
	parsed, err := time.ParseDuration(word)
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a time such as 90s or 10m", text)
	}
	*d = duration(parsed)
	return nil
}

func main() {
	run.Supervise()
	doctor.Serve()
	var f flags
	// The usual calls need not wait for kong.
	switch args := os.Args[1:]; {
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
	os.Exit(execute(f))
}

func execute(f flags) int {
	if len(f.Command) > 0 && f.Command[0] == "--" {
		f.Command = f.Command[1:]
	}
	if f.Plan == "" && len(f.Command) > 0 && cli.IsTerminal(os.Stdin) {
		tool.Exit(run.ExitFailure, errors.New("no plan; pipe one in, as in: crate-plan build | crate-exec -- make"))
	}
	o := run.Options{
		Command: f.Command, Label: f.Label, PlanFile: f.Plan, Out: f.Out, Timeout: time.Duration(f.Timeout),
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

	lines := report.Trouble()
	if !brief {
		lines = append(lines, report.Summary()...)
	}
	for _, line := range lines {
		tool.Say("%s", line)
	}
	if f.JSON {
		printJSON(report.Result)
	}
	if !brief {
		if err := report.OfferApply(); err != nil {
			tool.Say("cannot offer to apply the changes: %v", err)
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
