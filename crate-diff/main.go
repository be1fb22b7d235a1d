// Command crate-diff tells what changed in a tree, and shows, applies and undoes
// the changes of a run.
package main

import (
	"errors"
	"fmt"
	"os"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/review"
	"example.com/crate/pkg/snapshot"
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
	Show     showCmd     `cmd:"" help:"Print a summary of a run's changes and a patch."`
	Apply    applyCmd    `cmd:"" help:"Bring a replica's changes into the workspace."`
	Undo     undoCmd     `cmd:"" help:"Reverse an apply, or a run started with --undoable."`
	Restore  restoreCmd  `cmd:"" help:"Bring back the kept copy of a protected file that a run put back."`
	Log      logCmd      `cmd:"" help:"List this workspace's runs, newest first."`
	Prune    pruneCmd    `cmd:"" help:"Remove old runs, replicas and caches."`
}

func main() {
	switch err := tool.Parse(&flags{}).Run(); {
	case errors.Is(err, errDiffers), errors.Is(err, review.ErrRefused):
		tool.Exit(exitRefused, err)
	case err != nil:
		tool.Exit(exitError, err)
	}
}

type snapshotCmd struct {
	Dir         string `arg:"" optional:"" default:"." help:"The folder. Default: the current one."`
	SkipIgnored bool   `help:"Don't enter the folders that git ignores."`
}

func (c *snapshotCmd) Run() error {
	s, err := snapshot.Take(c.Dir, snapshot.Options{SkipIgnored: c.SkipIgnored})
	if err != nil {
		return err
	}
	warnUnreadable(s.Unreadable())
	return s.Write(os.Stdout)
}

type compareCmd struct {
	Before   string `arg:"" help:"A snapshot file, or - for standard input."`
	After    string `arg:"" optional:"" help:"A later snapshot, or a folder. Default: BEFORE's folder as it is now."`
	ExitCode bool   `help:"Exit with 1 if anything changed."`
}

var errDiffers = errors.New("the tree has changed")

func (c *compareCmd) Run() error {
	before, err := readSnapshot(c.Before)
	if err != nil {
		return err
	}
	var after *snapshot.Snapshot
	if info, statErr := os.Stat(c.After); c.After == "" {
		after, err = before.Again()
	} else if statErr == nil && info.IsDir() {
		after, err = snapshot.Take(c.After, snapshot.Options{})
	} else {
		after, err = readSnapshot(c.After)
	}
	if err != nil {
		return err
	}
	diff := snapshot.Compare(before, after)
	warnUnreadable(diff.Unreadable)
	if err := diff.Write(os.Stdout); err != nil || !c.ExitCode || len(diff.Changes) == 0 {
		return err
	}
	return errDiffers
}

func readSnapshot(path string) (*snapshot.Snapshot, error) {
	const hint = "crate-diff snapshot DIR prints one"
	read := func() (*snapshot.Snapshot, error) { return snapshot.ReadFile(path) }
	if path == "-" {
		if cli.IsTerminal(os.Stdin) {
			return nil, errors.New("pipe a snapshot in; " + hint)
		}
		read = func() (*snapshot.Snapshot, error) { return snapshot.Read(os.Stdin) }
	}
	s, err := read()
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, hint)
	}
	return s, nil
}

func warnUnreadable(folders []string) {
	if len(folders) > 0 {
		tool.Say("folders that could not be read are left out: %d, the first being %s", len(folders), folders[0])
	}
}
