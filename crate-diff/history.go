package main

import (
	"cmp"
	"os"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/history"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/workspace"
)

type logCmd struct {
	All   bool  `short:"a" help:"List the runs of every workspace, not only this one's."`
	Limit *uint `short:"n" placeholder:"N" help:"List the newest N, or all for 0. Default: 20 in a table on a terminal, else all."`
	JSON  bool  `help:"Print JSON."`
}

func (c *logCmd) Run() error {
	home, err := record.Home()
	if err != nil {
		return err
	}
	var root string
	if w, err := workspace.Find("."); err == nil && !c.All { // the home folder is no workspace, and lists all
		root = w.Root
	}
	limit := 0
	if c.Limit != nil {
		limit = int(*c.Limit)
	} else if !c.JSON && cli.IsTerminal(os.Stdout) {
		limit = 20
	}
	entries := history.Entries(home, root, limit)
	if c.JSON {
		return history.WriteJSON(os.Stdout, entries)
	}
	n, err := history.WriteTable(os.Stdout, entries, root == "")
	switch {
	case n == 0 && root != "":
		tool.Say("no runs in %s; --all lists those of every workspace", root)
	case n == 0:
		tool.Say("no runs in %s", home)
	case n == limit && c.Limit == nil:
		tool.Say("these are the newest %d; -n 0 lists all", n)
	}
	return err
}

type pruneCmd struct {
	OlderThan string   `placeholder:"AGE" xor:"age" help:"Remove what has gone unused this long. Default: $$CRATE_PRUNE_AGE, else 30d."`
	MaxSize   string   `placeholder:"SIZE" xor:"size" help:"Then remove more until the rest fits. Default: $$CRATE_PRUNE_SIZE, else 10G."`
	All       bool     `xor:"age,size" help:"Remove all that is not in use and holds no work that is nowhere else."`
	Discard   []string `placeholder:"RUN" xor:"age,size" help:"Remove just the run with this id, unapplied changes and all."`
	DryRun    bool     `short:"n" help:"Remove nothing, and say what would go."`
	JSON      bool     `help:"Print what was removed and spared as JSON."`
}

func (c *pruneCmd) Run() error {
	home, err := record.Home()
	if err != nil {
		return err
	}
	report, err := c.prune(home)
	if report == nil {
		return err
	}
	if c.JSON {
		return cmp.Or(report.Write(os.Stdout), err)
	}
	for _, line := range report.Lines() {
		tool.Say("%s", line)
	}
	return err
}

func (c *pruneCmd) prune(home string) (*history.Report, error) {
	if len(c.Discard) > 0 {
		return history.Discard(home, c.Discard, c.DryRun)
	}
	if c.All {
		c.OlderThan, c.MaxSize = "0", "0"
	}
	policy, err := history.NewPolicy(c.OlderThan, c.MaxSize)
	if err != nil {
		return nil, err
	}
	policy.DryRun = c.DryRun
	return history.Prune(home, policy)
}
