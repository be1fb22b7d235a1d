// Command crate-plan prints the plan that crate-exec enforces.
package main

import (
	"os"
	"strings"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/planner"
)

var tool = cli.Tool{
	Name: "crate-plan",
	About: `Print the plan for a sandboxed run. Changes nothing, runs nothing.

Example:

    crate-plan build | crate-exec -- make`,
	UsageExit: 2,
}

type flags struct {
	Profile   string   `arg:"" optional:"" help:"safe, build, install, open, one of your named profiles, or a TOML or YAML file. Default: build if a stack is detected, else safe."`
	Workspace string   `placeholder:"DIR" help:"The project's folder. Default: the git work tree around the current folder, else that folder."`
	Replica   bool     `xor:"mode" help:"Run in a filtered copy of the workspace."`
	Direct    bool     `xor:"mode" help:"Run in the workspace itself."`
	Read      []string `sep:"none" placeholder:"PATH" help:"Also allow reading PATH."`
	Write     []string `sep:"none" placeholder:"PATH" help:"Also allow changing PATH, or lift a protected file."`
	Env       []string `placeholder:"NAME" help:"Keep this variable, even if it looks like a secret."`
	AllowHost []string `placeholder:"HOST" help:"Allow this host or *.suffix through a proxy, and no other."`
	AllowPort []uint16 `placeholder:"PORT" help:"Allow this port on the host's loopback."`
	Explain   bool     `xor:"format" help:"Print a table for people instead of JSON."`
	JSON      bool     `xor:"format" help:"Print JSON, which is the default."`
}

func main() {
	servePrefix()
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
	o := planner.Options{
		Profile: f.Profile, Workspace: f.Workspace, Read: f.Read, Write: f.Write,
		Env: f.Env, Hosts: f.AllowHost, Ports: f.AllowPort,
	}
	if f.Replica {
		o.Mode = plan.Replica
	} else if f.Direct {
		o.Mode = plan.Direct
	}
	p, err := planner.Build(o)
	if err != nil {
		return err
	}
	if f.Explain {
		return planner.Explain(os.Stdout, p)
	}
	return p.Write(os.Stdout)
}
