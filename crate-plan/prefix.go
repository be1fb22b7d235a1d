package main

import (
	"fmt"
	"os"

	"example.com/crate/pkg/prefix"
)

// servePrefix returns at once unless this program was started as Claude Code's
// shell prefix, through the link that quellis init --sandbox makes.
func servePrefix() {
	if prefix.Invoked(os.Args[0]) {
		tool.Exit(125, fmt.Errorf("the command was not run: %w", prefix.Exec(os.Args)))
	}
}
