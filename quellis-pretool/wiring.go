package main

import (
	"os"

	"example.com/crate/internal/client"
	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/wiring"
)

// The subcommands of the quellis script. Each is this program's first argument,
// and has flags of its own.
type (
	projectFlag struct {
		Project string `placeholder:"DIR" help:"The folder in which you start the client. Default: the project around this folder."`
	}
	initFlags struct {
		projectFlag
		Client  clientNames `placeholder:"NAME" help:"The client to set up; may be repeated. Default: claude."`
		Sandbox bool        `help:"Also run every Claude Code shell command inside crate-exec. Implies --local."`
		Local   bool        `help:"Use Claude Code's settings.local.json, not the file that a team shares."`
	}
	clientFlags struct {
		projectFlag
		Client clientNames `placeholder:"NAME" help:"Only this client; may be repeated. Default: all."`
	}
	logFlags struct {
		projectFlag
		Limit uint `short:"n" default:"20" placeholder:"COUNT" help:"Show the latest COUNT entries, 20 by default; 0 shows all."`
		JSON  bool `help:"Print one JSON line an entry."`
	}
)

type clientNames []string

// Validate is called by the flag parser, and makes an unknown name a usage error.
func (names clientNames) Validate() error {
	_, err := client.Pick(names)
	return err
}

// serveWiring returns at once unless the first argument names a subcommand.
func serveWiring() {
	if len(os.Args) < 2 {
		return
	}
	sub := cli.Tool{UsageExit: 64}
	parse := func(flags any, name, about, example string) {
		sub.Name, sub.About = "quellis "+name, about+"\n\nExample:\n\n  "+example
		os.Args = os.Args[1:]
		sub.Parse(flags)
	}
	clients := " A client's NAME is " + client.Names() + "."
	var err error
	well := true
	switch os.Args[1] {
	case "--init":
		var f initFlags
		parse(&f, "init", "Add the guard's hooks to this project's client settings."+clients, "quellis init --sandbox")
		err = wiring.Init(os.Stdout, wiring.Options{Project: f.Project, Clients: f.Client, Sandbox: f.Sandbox, Local: f.Local})
	case "--uninstall":
		var f clientFlags
		parse(&f, "uninstall", "Take out what quellis init added."+clients, "quellis uninstall --client claude")
		err = wiring.Uninstall(os.Stdout, wiring.Options{Project: f.Project, Clients: f.Client})
	case "--doctor":
		var f clientFlags
		parse(&f, "doctor", "Try the configured hooks on a canary, and say when each last fired. Exits 1 if something is wrong."+clients, "quellis doctor")
		well, err = wiring.Doctor(os.Stdout, wiring.Options{Project: f.Project, Clients: f.Client})
	case "--log":
		var f logFlags
		parse(&f, "log", "List what the guard blocked in this project, and the conventions that were met.", "quellis log -n 5")
		err = wiring.Log(os.Stdout, os.Stderr, wiring.Options{Project: f.Project}, int(f.Limit), f.JSON)
	default:
		return
	}
	if err != nil {
		sub.Exit(1, err)
	}
	if !well {
		os.Exit(1)
	}
	os.Exit(0)
}
