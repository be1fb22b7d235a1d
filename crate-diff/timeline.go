package main

import (
	"os"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/review"
)

type timelineCmd struct {
	Limit *uint `short:"n" placeholder:"N" help:"List the newest N, or all for 0. Default: 40 in a table on a terminal, else all."`
	JSON  bool  `help:"Print one JSON object a line."`
}

func (c *timelineCmd) Run() error {
	o := review.TimelineOptions{JSON: c.JSON}
	if c.Limit != nil {
		o.Limit = int(*c.Limit)
	} else if !c.JSON && cli.IsTerminal(os.Stdout) {
		o.Limit = 40
	}
	return review.Timeline(console(), o)
}

type rewindCmd struct {
	Step  string   `arg:"" help:"A step's number, to go back to just before it, or start, for the start of the latest crate agent."`
	Paths []string `arg:"" optional:"" help:"The paths to take back (default: all, and the repository)."`
	Yes   bool     `short:"y" help:"Don't ask."`
}

func (c *rewindCmd) Run() error { return review.Rewind(console(), c.Step, c.Paths, c.Yes) }
