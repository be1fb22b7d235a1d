package track

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/changeset/summary"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// Ended is what Finish needs to know of the command.
type Ended struct {
	// Started is false if the command never ran.
	Started bool
	// RecordsSafe says that it could reach none of the run's records.
	RecordsSafe bool
	// OnlyRead is that of sandbox.Outcome.
	OnlyRead bool
}

// Changes is what a run did to its files.
type Changes struct {
	// Tracked says that every file was looked at, so that Counts and Line hold.
	Tracked bool
	Counts  record.Counts
	// Line names the changes in a few words, "+build/ (3 files), ~main.c", or is empty.
	Line string
	// Step is the run's number on the timeline, or zero.
	Step int64
	// PutBack lists the protected files that were restored. NotPutBack says why others may not be.
	PutBack    []record.PutBack
	NotPutBack error
	Warnings   []string
}

// Finish puts protected files back and records the changes. The Changes hold
// what it got done, also with an error.
func (t *Tracker) Finish(ended Ended) (c Changes, err error) {
	t.tidyFolders()
	t.records.ReturnChanged()
	defer t.returnCache()
	after, err := t.lookAgain(ended)
	spareMemory(after)
	// Files are put back even if the snapshot has failed.
	c.PutBack, c.NotPutBack = t.putBack(after)
	if len(c.PutBack) > 0 || c.NotPutBack != nil {
		t.noteTakenAway(after, c.PutBack)
		after, err = t.before.Again()
	}
	c.Step = t.endCheckpoints(after, ended)
	if err != nil {
		err = errors.Join(fmt.Errorf("cannot see what the command changed: %w", err), t.writeEmpty())
	} else if unrecorded := t.writeDiff(after, c.PutBack); unrecorded != nil {
		t.warn("the changes were not recorded: %v", unrecorded)
	} else {
		c.Tracked, c.Counts, c.Line = !t.options.NoDiff, summary.Count(t.diff.Changes), summary.Line(t.diff.Changes)
	}
	c.Warnings = t.warnings
	return c, err
}

// lookAgain takes the snapshot after the command. If that only read, and for less time than
// a walk takes, the folders alone are looked at. What someone else wrote in place during
// that moment is then left to the next checkpoint.
func (t *Tracker) lookAgain(ended Ended) (*snapshot.Snapshot, error) {
	brief := time.Since(t.begun) < t.walkTime
	if ended.OnlyRead && brief && t.run.Dir == t.run.State && streams() == t.streams {
		return t.before.AgainFolders()
	}
	return t.before.Again()
}

// streams is the state of those of our standard streams that are files. One could
// lie in the workspace, and writing it takes no call that the witness sees.
func streams() (files [3]snapshot.Stat) {
	for fd := range files {
		var st unix.Stat_t
		if unix.Fstat(fd, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFREG {
			files[fd] = snapshot.StatOf(&st)
		}
	}
	return files
}

// writeDiff writes fs-diff.json, and seals the replica or the copy for undo.
func (t *Tracker) writeDiff(after *snapshot.Snapshot, putBack []record.PutBack) error {
	t.diff = &snapshot.Diff{Root: t.Root}
	if !t.options.NoDiff {
		t.diff = snapshot.Compare(t.before, after)
		t.dropOwnRecords()
		t.dropPutBack(putBack)
	}
	if t.replica != nil {
		if err := t.sealReplica(after); err != nil {
			t.warn("the changes in %s cannot be applied: %v", t.Root, err)
		}
	} else if t.backup != nil {
		if set, err := t.backup.Seal(t.options.Progress); err != nil {
			t.warn("crate undo may not work: %v", err)
		} else {
			t.diff.Changes, t.diff.Unreadable = set.Outline(), nil
		}
		if doubted := t.backup.Doubted; doubted != nil {
			t.warn("undo will leave alone the protected files that another run may have changed: %s", text.Some(doubted))
		}
	}
	if unread := t.diff.Unreadable; len(unread) > 0 {
		t.warn("changes went unseen in folders that could not be read: %s", text.Some(unread))
	}
	return t.run.Write(record.DiffFile, t.diff.Write)
}

// dropOwnRecords leaves the logs of an --out folder in the workspace out of the
// diff. Whatever else the command puts there counts.
func (t *Tracker) dropOwnRecords() {
	if t.run.Dir == t.run.State {
		return
	}
	out := ownFolders(t.run)[1]
	t.diff.Changes = slices.DeleteFunc(t.diff.Changes, func(c snapshot.Change) bool {
		return slices.Contains([]string{record.PlanFile, record.StdoutFile, record.StderrFile, record.AuditFile}, filepath.Base(c.Path)) &&
			filepath.Dir(filepath.Join(t.Root, c.Path)) == out
	})
}

// writeEmpty writes the fs-diff.json of a run whose changes are unknown.
func (t *Tracker) writeEmpty() error {
	return t.run.Write(record.DiffFile, (&snapshot.Diff{Root: t.plan.Workspace}).Write)
}
