// Command crate-proxy holds a run's credentials outside the sandbox. It is a
// program of its own so that a run without any pays nothing for TLS.
package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"example.com/crate/internal/crate/gateway"
	"example.com/crate/pkg/cli"
)

var tool = cli.Tool{
	Name: "crate-proxy",
	About: `Let a confined command use your logins without holding them. crate-exec starts this program when a plan has credentials.

Example:

    crate run --credential git -- git push`,
	UsageExit: 2,
}

func main() {
	gateway.RunHelper()
	if len(os.Args) > 1 {
		tool.Parse(&struct{}{})
	}
	if cli.IsTerminal(os.Stdin) {
		tool.Exit(2, errors.New("crate-exec starts this program; see crate-proxy --help"))
	}
	// If the parent is killed, there are still files to remove.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if err := gateway.Serve(os.Stdin, os.Stdout); err != nil {
		tool.Exit(1, err)
	}
}
