// Command crate-agent runs a coding agent's client whole in the sandbox, with
// the guard on and a checkpoint after each step. It is also that client's hook.
package main

import (
	"os"
	"slices"

	"example.com/crate/internal/client"
	"example.com/crate/internal/crate/agent"
	"example.com/crate/internal/crate/denial"
	"example.com/crate/internal/quellis/memory/guardlog"
	"example.com/crate/internal/quellis/relay"
	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/planner"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/run"
)

var tool = cli.Tool{
	Name:  "crate-agent",
	Typed: "crate agent",
	About: `Run a coding agent whole in the sandbox: guarded, with a checkpoint after each step, and with your keys outside. The clients are ` + client.StartableNames() + `; any other program goes after --.

Example: crate agent claude`,
	UsageExit: run.ExitFailure,
}

type flags struct {
	Profile string `placeholder:"PROFILE" help:"The profile to build on. Default: build."`
	planner.GrantFlags
	Login    bool     `help:"Start with no key, to log in inside. The agent can read that login."`
	Strict   bool     `help:"Refuse to run if a guarantee is unavailable."`
	NoMounts bool     `help:"Do without the mount view."`
	Command  []string `arg:"" optional:"" passthrough:"partial" name:"client" help:"The client and its own arguments."`
}

func main() {
	if slices.Equal(os.Args[1:], []string{agent.HookFlag}) {
		os.Exit(hook.Run(tool.Name, os.Stdout, os.Stderr, func() (hook.Answer, error) { return relay.Hook(os.Stdin) }))
	}
	run.Supervise()
	var f flags
	tool.Parse(&f)
	o := agent.Options{Command: f.Command, Grants: f.Options(f.Profile), Login: f.Login, Log: log}
	o.Say = func(line string) { tool.Say("%s", line) }
	if len(o.Command) > 0 && o.Command[0] == "--" {
		o.Command, o.Any = o.Command[1:], true
	}
	a, err := agent.New(o)
	if err != nil {
		tool.Exit(run.ExitFailure, err)
	}
	report, err := run.Execute(run.Options{
		Command: o.Command, Plan: a.Plan, Session: a.Session(), Strict: f.Strict, NoMounts: f.NoMounts,
		Stdout: os.Stdout, Stderr: os.Stderr, Progress: os.Stderr,
	})
	if err != nil {
		tool.Exit(run.ExitFailure, err)
	}
	for _, d := range a.Refused() {
		if !slices.Contains(report.Result.Denials, d) {
			tool.Say("%s", denial.Line(d, denial.ForPerson))
		}
	}
	report.Result.RemovedEnv = slices.DeleteFunc(report.Result.RemovedEnv, a.HoldsKey) // its stand-in was there
	for _, line := range report.Lines(false) {
		tool.Say("%s", line)
	}
	if len(report.Result.Guarantees) > 0 {
		tool.Say("`crate report` tells what the agent did, and `crate rewind start` takes it back")
	}
	os.Exit(report.Result.ExitCode)
}

// log keeps the guard's log outside the sandbox, where quellis log reads it.
func log(workspace, client, session string, c record.GuardClaim) error {
	return guardlog.AppendShared(workspace, guardlog.Entry{
		Client: client, Session: session, Event: guardlog.Event(c.Action), Hook: c.Hook, Trigger: c.Trigger, Match: c.Match, Tool: c.Tool,
	})
}
