package main

import (
	"errors"
	"fmt"
	"os"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/snapshot"
)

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
	After    string `arg:"" optional:"" help:"A later snapshot of the same folder, or that folder. Default: the folder as it is now."`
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
	diff.Omit(c.Before, c.After, os.Stdout.Name())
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
