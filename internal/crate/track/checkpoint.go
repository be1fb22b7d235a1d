package track

import (
	"errors"
	"path/filepath"
	"strings"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree/treecopy"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

func (t *Tracker) place() checkpoint.Place {
	return checkpoint.Place{Home: string(state.Holding(t.run.State)), Workspace: t.plan.Workspace, Git: t.plan.Git}
}

// changesWorkspace reports whether the command can. If not, one checkpoint at its end will do.
func (t *Tracker) changesWorkspace() bool {
	return t.replica == nil && (t.options.Watch || t.reaches(t.plan.Workspace) || t.plan.Git != nil && t.reaches(t.plan.Git.CommonDir))
}

// beginCheckpoints saves the workspace before a direct run. The command runs
// even if that fails: it may be the one that makes room on the disk.
func (t *Tracker) beginCheckpoints() error {
	if t.options.NoDiff || !t.changesWorkspace() {
		return nil
	}
	recorder, err := checkpoint.Begin(t.place(), checkpoint.Options{
		Run: t.run.ID, Before: t.before, Leave: t.ownRecords(), Watch: t.options.Watch,
		Progress: t.options.Progress, Stopped: t.options.Stopped,
	})
	if errors.Is(err, treecopy.ErrStopped) {
		return err
	} else if err != nil {
		t.warn("this run cannot be undone: %v", err)
		return nil
	}
	t.Recorder, t.warnings = recorder, append(t.warnings, recorder.Began.Warnings...)
	return nil
}

// ownRecords lists the run's files in an --out folder within the workspace.
func (t *Tracker) ownRecords() (files []string) {
	if t.run.Dir == t.run.State {
		return nil
	}
	for _, name := range []string{record.PlanFile, record.ResultFile, record.StdoutFile, record.StderrFile, record.AuditFile, record.DiffFile} {
		if rel, ok := strings.CutPrefix(filepath.Join(ownFolders(t.run)[1], name), t.plan.Workspace+"/"); ok {
			files = append(files, rel)
		}
	}
	return files
}

// endCheckpoints saves the workspace as the run left it, and ties the run to that
// state with a receipt. It returns the number of the run's step, if it has one. after may be nil.
func (t *Tracker) endCheckpoints(after *snapshot.Snapshot, ended Ended) (step int64) {
	place, ran := t.place(), checkpoint.Ran{Before: t.before, After: after}
	if ended.Started && !ended.RecordsSafe && t.reaches(place.Home) {
		if err := checkpoint.Distrust(place); err != nil {
			t.warn("the command could have forged receipts, and they could not be voided: %v", err)
		}
	}
	wantsReceipt := ended.Started && ended.RecordsSafe && after != nil
	var point checkpoint.Point
	var err error
	switch {
	case t.Recorder != nil:
		point, err = t.Recorder.End(t.options.Label, after)
		step = point.Step
		if err != nil {
			t.warn("this run left no receipt, and only crate rewind can take it back: %v", err)
			return 0
		}
	case !wantsReceipt || t.options.NoDiff:
		return 0
	case t.replica != nil:
		if ran.Original, err = t.base.Retake(snapshot.Options{SkipIgnored: true}); err == nil {
			point, err = checkpoint.TakeFrom(place, ran.Original, t.options.Progress)
		}
	default:
		point, err = checkpoint.TakeFrom(place, after, t.options.Progress)
	}
	t.warnings = append(t.warnings, point.Warnings...)
	if err == nil && wantsReceipt {
		err = checkpoint.WriteReceipt(t.run, place, point, ran)
	}
	if err != nil {
		t.warn("the run left no receipt: %v", err)
	}
	return step
}

// reaches reports whether the command could write in or above dir.
func (t *Tracker) reaches(dir string) bool {
	for _, writable := range t.plan.Filesystem.Write {
		if paths.Within(dir, writable) || paths.Within(writable, dir) {
			return true
		}
	}
	return false
}
