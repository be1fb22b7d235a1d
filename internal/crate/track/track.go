// Package track follows what one run does to its files. Before the command it
// makes the replica or the copy for undo and takes a snapshot; afterwards it
// writes fs-diff.json and what show, apply and undo need.
package track

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/crate/changeset/summary"
	"example.com/crate/internal/crate/replica"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/text"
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
	// Base is the state of the workspace when it was copied, or nil if there is no replica.
	Base *snapshot.Snapshot
	// Excluded lists what was left out of the replica, relative to Root.
	Excluded []string
	// PutBack lists the protected files that were restored. Set it before Finish.
	PutBack []record.PutBack
	// Diff is what Finish found.
	Diff *snapshot.Diff

	run      *record.Run
	plan     *plan.Plan
	options  Options
	replica  *replica.Replica
	backup   *changeset.Backup
	warnings []string
}

// Begin prepares Root and takes the first snapshot.
func Begin(run *record.Run, p *plan.Plan, o Options) (t *Tracker, err error) {
	if p.Mode == plan.Replica || o.Undoable {
		o.NoDiff, o.SkipIgnored = false, false
	}
	t = &Tracker{Root: p.Workspace, run: run, plan: p, options: o}
	own := ownFolders(run)
	walk := snapshot.Options{SkipIgnored: o.SkipIgnored, Enter: o.Enter}
	if o.NoDiff {
		walk.Only = func(name string) bool { return o.Only != nil && o.Only(name) }
	}
	if p.Mode == plan.Replica {
		err = t.makeReplica(own)
	} else {
		walk.Skip = skipper(own[:1], p.Workspace)
		if o.Undoable {
			err = t.makeBackup(skipper(own, p.Workspace))
		}
	}
	if err == nil {
		t.Before, err = snapshot.Take(t.Root, walk)
	}
	if err != nil {
		return nil, err
	}
	return t, nil
}

// ownFolders gives the state folder and the run's --out folder.
func ownFolders(run *record.Run) []string {
	own := []string{string(state.Holding(run.State))}
	if run.Dir != run.State {
		own = append(own, run.Dir)
	}
	for i, dir := range own {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			own[i] = resolved
		}
	}
	return own
}

// skipper tests a relative path for being one of dirs. It is nil if none is in the workspace.
func skipper(dirs []string, workspace string) func(path string) bool {
	var inside []string
	for _, dir := range dirs {
		if rel, ok := strings.CutPrefix(dir, workspace+"/"); ok {
			inside = append(inside, rel)
		}
	}
	if inside == nil {
		return nil
	}
	return func(path string) bool { return slices.Contains(inside, path) }
}

func (t *Tracker) makeBackup(skip func(path string) bool) (err error) {
	if t.backup, err = changeset.NewBackup(t.run, t.Root, skip, t.options.Progress); err != nil {
		return fmt.Errorf("cannot copy the workspace to %s for undo: %w; make room there, or leave out --undoable", t.run.State, err)
	}
	if unread := t.backup.Unread; len(unread) > 0 {
		t.warnings = append(t.warnings, "undo cannot restore what could not be read: "+text.Some(unread))
	}
	return nil
}

// Snapshot records Root as it is now.
func (t *Tracker) Snapshot() (*snapshot.Snapshot, error) { return t.Before.Again() }

// Finish writes fs-diff.json. If protected files were put back, after must have
// been taken since.
func (t *Tracker) Finish(after *snapshot.Snapshot) (counts record.Counts, warnings []string, err error) {
	t.Diff = &snapshot.Diff{Root: t.Root}
	if !t.options.NoDiff {
		t.Diff = snapshot.Compare(t.Before, after)
		t.dropOwnRecords()
		t.dropPutBack()
	}
	if t.replica != nil {
		if err := t.sealReplica(after); err != nil {
			t.warnings = append(t.warnings, fmt.Sprintf("the changes in %s cannot be applied: %v", t.Root, err))
		}
	} else if t.backup != nil {
		if set, err := t.backup.Seal(t.options.Progress); err != nil {
			t.warnings = append(t.warnings, fmt.Sprintf("crate undo may not work: %v", err))
		} else {
			t.Diff.Changes, t.Diff.Unreadable = set.Outline(), nil
		}
	}
	if unread := t.Diff.Unreadable; len(unread) > 0 {
		t.warnings = append(t.warnings, "changes went unseen in folders that could not be read: "+text.Some(unread))
	}
	return summary.Count(t.Diff.Changes), t.warnings, t.run.Write(record.DiffFile, t.Diff.Write)
}

// dropOwnRecords leaves the logs of an --out folder in the workspace out of the
// diff. Whatever else the command puts there counts.
func (t *Tracker) dropOwnRecords() {
	if t.run.Dir == t.run.State {
		return
	}
	out := ownFolders(t.run)[1]
	t.Diff.Changes = slices.DeleteFunc(t.Diff.Changes, func(c snapshot.Change) bool {
		return slices.Contains([]string{record.PlanFile, record.StdoutFile, record.StderrFile, record.AuditFile}, filepath.Base(c.Path)) &&
			filepath.Dir(filepath.Join(t.Root, c.Path)) == out
	})
}

// WriteEmpty writes the fs-diff.json of a run that never started.
func WriteEmpty(run *record.Run, workspace string) error {
	return run.Write(record.DiffFile, (&snapshot.Diff{Root: workspace}).Write)
}

// Line names the changes in a few words, for the report: "+build/ (3 files), ~main.c".
// It is empty if nothing changed.
func (t *Tracker) Line() string {
	if t.Diff == nil {
		return ""
	}
	return summary.Line(t.Diff.Changes)
}
