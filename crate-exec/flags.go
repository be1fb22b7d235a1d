package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/planner"
	"example.com/crate/pkg/run"
)

// execFlags shape a run, wherever its plan comes from.
type execFlags struct {
	JSON     bool     `xor:"stdout" help:"Print result.json alone on standard output; the command's output goes only to the logs."`
	Quiet    bool     `short:"q" help:"Report only what went wrong."`
	Out      string   `placeholder:"DIR" help:"Write the run's records in DIR."`
	Timeout  duration `placeholder:"DURATION" help:"End the command after this long, such as 90s or 10m."`
	NoDiff   bool     `help:"Don't record which files changed."`
	Undoable bool     `help:"Copy the whole workspace first, so that crate undo covers ignored folders and large files too."`
	Strict   bool     `help:"Refuse to run if a guarantee is unavailable."`
	NoMounts bool     `help:"Do without the mount view."`
	Agent    bool     `help:"Run one of a coding agent's commands: silently, and sharing a temp folder and listeners with the others."`
	Label    string   `placeholder:"TEXT" help:"Record TEXT as what the command line stands for."`
	Command  []string `arg:"" optional:"" passthrough:"partial" help:"The command, after --."`
}

// flags are crate-exec's own.
type flags struct {
	Plan   string `placeholder:"FILE" help:"Read the plan from FILE, and leave standard input to the command."`
	Learn  bool   `xor:"stdout" help:"Print a profile that would allow what the command was refused; its output goes to standard error."`
	Probe  bool   `help:"Try each guarantee on this machine, and print the findings as JSON."`
	Doctor bool   `help:"The same as a table, with how to gain what is missing."`
	execFlags
}

// runFlags are those of crate run and crate learn, which plan for themselves.
type runFlags struct {
	Profile string `placeholder:"PROFILE" help:"safe, build, install, open, a name of your own or a file."`
	planner.Flags
	execFlags
	Plan  string `hidden:""`
	Learn bool   `hidden:"" xor:"stdout"`
}

// parseRun reads what the crate script passes on for crate run or crate learn.
// It returns crate-exec's flags, and the way to make the plan.
func parseRun() (flags, func() (*plan.Plan, error)) {
	name, about := "crate run", "Run a command in the sandbox, and record what it changed."
	os.Args = slices.Delete(os.Args, 1, 2)
	if len(os.Args) > 1 && os.Args[1] == "--learn" {
		name, about = "crate learn", "Run a command in the sandbox, and print a profile that allows what it was refused."
	}
	f, usual := usualRun(os.Args[1:])
	if !usual {
		cli.Tool{
			Name: tool.Name, Typed: name, UsageExit: tool.UsageExit,
			About: about + "\n\nExample: " + name + " --profile build -- make",
		}.Parse(&f)
	}
	switch words := f.Command; {
	case len(words) == 0 || slices.Equal(words, []string{"--"}):
		tool.Exit(run.ExitFailure, fmt.Errorf("no command; put it after --, as in: %s -- make", name))
	case len(words) > 1 && words[1] == "--" && slices.Contains([]string{"safe", "build", "install", "open"}, words[0]):
		tool.Exit(run.ExitFailure, fmt.Errorf("name the profile with a flag, as in: %s --profile %s -- make", name, words[0]))
	}
	own := flags{Plan: f.Plan, Learn: f.Learn, execFlags: f.execFlags}
	if f.Plan != "" {
		return own, nil
	}
	return own, func() (*plan.Plan, error) { return planner.Build(f.Options(f.Profile)) }
}

// usualRun reads the commonest command lines, which then need not wait for kong.
func usualRun(words []string) (f runFlags, ok bool) {
	for len(words) > 1 {
		switch word, next := words[0], words[1]; {
		case word == "--":
			f.Command = words
			return f, true
		case word == "--quiet" || word == "-q":
			f.Quiet, words = true, words[1:]
		case word == "--profile" && !strings.HasPrefix(next, "-"):
			f.Profile, words = next, words[2:]
		default:
			return runFlags{}, false
		}
	}
	return runFlags{}, false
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
