package main

import (
	"os"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/review"
)

type target struct {
	Args []string `arg:"" optional:"" name:"run-and-paths" help:"A run's id, its last four or more digits, or its folder (default: this workspace's latest run of that kind), then the paths to take (default: all)."`
}

func console() review.Console {
	c := review.Console{
		Out: os.Stdout, Err: os.Stderr, Name: tool.Name,
		Terminal: cli.IsTerminal(os.Stdout), Colour: cli.Colour(os.Stdout),
	}
	if cli.IsTerminal(os.Stdin) {
		c.In = os.Stdin
	}
	return c
}

// with opens the run and hands it to do.
func (t target) with(do func(*review.Review) error) error {
	r, err := review.Open(t.Args, console())
	if err != nil {
		return err
	}
	err = do(r)
	if closeErr := r.Close(); closeErr != nil && err == nil {
		tool.Say("%v", closeErr)
	}
	return err
}

type showCmd struct {
	Target  target `embed:""`
	Summary bool   `xor:"part" help:"Print the summary alone."`
	Patch   bool   `xor:"part" help:"Print the patch alone, with large folders too."`
}

func (c *showCmd) Run() error {
	o := review.ShowOptions{Summary: c.Summary, Patch: c.Patch}
	if args := c.Target.Args; len(args) > 0 && review.NamesSteps(args[0]) {
		return review.ShowSteps(console(), args[0], args[1:], o)
	}
	return c.Target.with(func(r *review.Review) error { return r.Show(o) })
}

type moveFlags struct {
	Yes           bool `short:"y" help:"Don't ask."`
	SkipConflicts bool `help:"Leave out the files that hold later work, instead of refusing."`
}

type applyCmd struct {
	Target  target    `embed:""`
	Options moveFlags `embed:""`
}

func (c *applyCmd) Run() error {
	return c.Target.with(func(r *review.Review) error { return r.Apply(review.MoveOptions(c.Options)) })
}

type undoCmd applyCmd

func (c *undoCmd) Run() error {
	return c.Target.with(func(r *review.Review) error { return r.Undo(review.MoveOptions(c.Options)) })
}

type restoreCmd struct {
	Target target `embed:""`
	Yes    bool   `short:"y" help:"Don't ask."`
}

func (c *restoreCmd) Run() error {
	return c.Target.with(func(r *review.Review) error { return r.Restore(c.Yes) })
}
