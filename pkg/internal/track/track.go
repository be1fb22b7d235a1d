// Package track follows what one run does to its files. Before the command it
// makes the replica or the copy for undo and takes a snapshot; afterwards it
// writes fs-diff.json and what show, apply and undo need.
package track

import (
	"fmt"
	"io"
	"strings"

	"example.com/crate/pkg/internal/text"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// Options say how closely a run is followed.
type Options struct {
	// Undoable keeps a copy of the workspace of a direct run.
	Undoable bool
	// NoDiff leaves fs-diff.json empty, and keeps in the snapshots only what Only
	// names. It and SkipIgnored give way to a replica and to Undoable, which need
	// every change.
	NoDiff, SkipIgnored bool
	// Only and Enter are those of snapshot.Options.
	Only, Enter func(name string) bool
	// Progress is told how a long copy is going. It may be nil.
	Progress io.Writer
}

// A Tracker follows one run.
type Tracker struct {
	// Root is where the command runs: the workspace or its replica.
	Root string
	// Before is the state of Root before the command.
	Before *snapshot.Snapshot
	// Excluded lists what was left out of the replica, relative to Root.
	Excluded []string
	// Diff is what Finish found.
	Diff *snapshot.Diff

	run     *record.Run
	options Options
}

// Begin prepares Root and takes the first snapshot.
func Begin(run *record.Run, p *plan.Plan, o Options) (*Tracker, error) {
	t := &Tracker{Root: p.Workspace, run: run, options: o}
	walk := snapshot.Options{SkipIgnored: o.SkipIgnored, Enter: o.Enter}
	if o.NoDiff {
		walk.Only = func(name string) bool { return o.Only != nil && o.Only(name) }
	}
	if p.Mode == plan.Replica || o.Undoable {
		return nil, fmt.Errorf("this build cannot copy the workspace; run with --direct and without --undoable")
	}
	var err error
	if t.Before, err = snapshot.Take(t.Root, walk); err != nil {
		return nil, err
	}
	return t, nil
}

// Snapshot records Root as it is now.
func (t *Tracker) Snapshot() (*snapshot.Snapshot, error) { return t.Before.Again() }

// Finish writes fs-diff.json. If protected files were put back, after must have
// been taken since.
func (t *Tracker) Finish(after *snapshot.Snapshot) (counts record.Counts, warnings []string, err error) {
	t.Diff = &snapshot.Diff{Root: t.Root}
	if !t.options.NoDiff {
		t.Diff = snapshot.Compare(t.Before, after)
	}
	if unread := t.Diff.Unreadable; len(unread) > 0 {
		warnings = append(warnings, "changes went unseen in folders that could not be read: "+some(unread))
	}
	return count(t.Diff.Changes), warnings, t.run.Write(record.DiffFile, t.Diff.Write)
}

// WriteEmpty writes the fs-diff.json of a run that never started.
func WriteEmpty(run *record.Run, workspace string) error {
	return run.Write(record.DiffFile, (&snapshot.Diff{Root: workspace}).Write)
}

// Line names the changes in a few words, for the report: "+build/ (3) ~main.c".
// It is empty if nothing changed.
func (t *Tracker) Line() string {
	if t.Diff == nil {
		return ""
	}
	var paths []string
	for _, c := range t.Diff.Changes {
		paths = append(paths, c.Path)
	}
	return some(paths)
}

func count(changes []snapshot.Change) (n record.Counts) {
	for _, c := range changes {
		switch c.Kind {
		case snapshot.Created:
			n.Created++
		case snapshot.Modified:
			n.Modified++
		case snapshot.Deleted:
			n.Deleted++
		}
	}
	return n
}

func some(paths []string) string {
	const most = 3
	list := text.Printable(strings.Join(paths[:min(most, len(paths))], ", "))
	if len(paths) > most {
		list += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	return list
}
