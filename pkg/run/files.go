package run

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"

	"example.com/crate/internal/crate/cache"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/protect"
	"example.com/crate/internal/crate/secretfile"
	"example.com/crate/internal/crate/track"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// confine runs the command between two looks at its files.
func (j *job) confine() error {
	err := cache.Prepare(j.plan)
	var files *track.Tracker
	if err == nil {
		files, err = track.Begin(j.run, j.plan, track.Options{
			Undoable: j.Undoable, NoDiff: j.NoDiff, SkipIgnored: j.Agent,
			Only: noteworthy, Enter: protect.MayBe, Progress: j.Progress,
		})
	}
	if err != nil {
		return errors.Join(err, track.WriteEmpty(j.run, j.plan.Workspace))
	}
	spareMemory(files.Before)
	if j.plan.Mode == plan.Replica {
		j.result.Replica, j.excluded = files.Root, files.Excluded
	}

	listed, guard := files.Before, (*protect.Guard)(nil)
	if j.Agent && !j.Undoable {
		// That snapshot left out the ignored folders, which may hold secret and protected files.
		listed, err = files.Before.Retake(snapshot.Options{Only: noteworthy, Skip: bulky})
	}
	if err == nil {
		guard, err = protect.Begin(j.plan, files.Root, listed)
	}
	if err == nil {
		defer guard.Close()
		var secrets []string
		if secrets, err = j.secretFiles(files.Root, listed); err == nil {
			err = j.command(files.Root, secrets, guard.ReadOnly(j.Command))
		}
	}
	if err != nil {
		j.fail(err)
	}
	return j.review(files, guard, listed)
}

// spareMemory keeps garbage from doubling what a huge tree takes. A snapshot
// holds few pointers, so collecting more often costs little. s may be nil.
func spareMemory(s *snapshot.Snapshot) {
	if s != nil && s.Len() > 100_000 {
		debug.SetGCPercent(15)
	}
}

func noteworthy(name string) bool { return secretfile.MayBe(name) || protect.MayBe(name) }

// secretFiles lists the workspace's secret files by absolute path. A replica holds none.
func (j *job) secretFiles(root string, listed *snapshot.Snapshot) ([]string, error) {
	if j.plan.Mode == plan.Replica {
		return nil, nil
	}
	paths, err := secretfile.Hide(root, j.plan.Git, listed)
	for i, rel := range paths {
		paths[i] = filepath.Join(root, rel)
	}
	return paths, err
}

// bulky names the folders that package managers and compilers fill, which are too large to search at every command.
func bulky(path string) bool {
	return slices.Contains([]string{"node_modules", "site-packages", "__pycache__", "target", ".next", ".gradle"}, filepath.Base(path))
}

// review puts protected files back and records the changes. guard may be nil.
func (j *job) review(files *track.Tracker, guard *protect.Guard, listed *snapshot.Snapshot) error {
	after, err := files.Snapshot()
	spareMemory(after)
	if guard != nil {
		relisted := after
		if listed != files.Before {
			relisted, _ = listed.Again()
		}
		// Files are put back even if a snapshot has failed.
		if j.putBack(guard, relisted) {
			files.PutBack = j.result.PutBack
			after, err = files.Snapshot()
		}
	}
	j.leaveReceipt(files, after)
	if err != nil {
		return errors.Join(fmt.Errorf("cannot see what the command changed: %w", err), track.WriteEmpty(j.run, j.plan.Workspace))
	}
	counts, warnings, err := files.Finish(after)
	j.warn(warnings...)
	if err != nil {
		j.warn("the changes were not recorded: " + err.Error())
		return nil
	}
	j.result.Changes, j.report.changes = counts, files.Line()
	j.report.tracked = j.tracked()
	return nil
}

// leaveReceipt records the state of the tree, as evidence of what was tested. after may be nil.
func (j *job) leaveReceipt(files *track.Tracker, after *snapshot.Snapshot) {
	if j.applied.PID == 0 {
		return
	}
	r := checkpoint.Run{Root: files.Root, Protected: j.result.Guarantees[record.Records] == record.Enforced}
	if j.tracked() {
		r.Before, r.After, r.Base = files.Before, after, files.Base
	}
	if err := checkpoint.Write(j.run, j.plan, r); err != nil {
		j.warn("the run left no receipt: " + err.Error())
	}
}

// tracked reports whether the snapshots hold every file.
func (j *job) tracked() bool { return !j.NoDiff || j.Undoable || j.result.Replica != "" }

// putBack restores the protected files, and reports whether it may have changed any.
func (j *job) putBack(guard *protect.Guard, after *snapshot.Snapshot) bool {
	restored, err := guard.Restore(after, j.run)
	j.result.PutBack = restored
	for _, file := range restored {
		j.run.Audit(file)
	}
	j.warn(guard.Warnings()...)
	switch {
	case err != nil:
		j.warn("protected files may still be changed: " + err.Error())
		j.lower(record.ProtectedFiles, record.Unavailable, err.Error())
	case len(restored) > 0:
		j.lower(record.ProtectedFiles, record.Detected, cmp.Or(j.result.Gaps[record.ProtectedFiles], "some can't be held read-only, and were put back after the run"))
	}
	return err != nil || len(restored) > 0
}
