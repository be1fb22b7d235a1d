// Command crate-diff tells what changed in a tree, and shows, applies and undoes
// the changes of a run.
package main

import (
	"errors"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/review"
)

// Exit codes other than 0.
const (
	exitRefused = 1
	exitError   = 2
)

var tool = cli.Tool{
	Name: "crate-diff",
	About: `Tell what changed in a tree, and show, apply or undo the changes of a run.

Examples:

  crate-diff snapshot . > ../before.json; make; crate-diff compare ../before.json
  crate run --profile install -- npm ci; crate-diff show; crate-diff apply`,
	UsageExit: exitError,
}

type flags struct {
	Snapshot snapshotCmd `cmd:"" help:"Print the state of a folder as JSON."`
	Compare  compareCmd  `cmd:"" help:"Print what changed since a snapshot as JSON."`
	Show     showCmd     `cmd:"" help:"Print a summary and a patch of a run, or of STEP or STEP..STEP of the timeline."`
	Apply    applyCmd    `cmd:"" help:"Bring a replica's changes into the workspace."`
	Undo     undoCmd     `cmd:"" help:"Reverse a run or an apply. After a run with --undoable, that covers ignored folders too."`
	Timeline timelineCmd `cmd:"" help:"List the steps that changed this workspace."`
	Rewind   rewindCmd   `cmd:"" help:"Take the workspace back to just before a step."`
	Restore  restoreCmd  `cmd:"" help:"Bring back the kept copy of a protected file that a run put back."`
	Log      logCmd      `cmd:"" help:"List this workspace's runs, newest first."`
	Prune    pruneCmd    `cmd:"" help:"Remove old runs, replicas, checkpoints and caches."`
}

func main() {
	switch err := tool.Parse(&flags{}).Run(); {
	case errors.Is(err, errDiffers), errors.Is(err, review.ErrRefused):
		tool.Exit(exitRefused, err)
	case err != nil:
		tool.Exit(exitError, err)
	}
}
