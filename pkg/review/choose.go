package review

import (
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/crate/state"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// namesRun reports whether the first argument is a run rather than a path.
func namesRun(arg string) bool {
	if _, isID := state.ParseID(arg); isID {
		return true
	}
	if _, err := os.Lstat(arg); err != nil {
		home, _ := state.Find()
		id, err := home.Resolve(arg)
		return id != "" || err != nil
	}
	return !slices.ContainsFunc([]string{record.AuditFile, record.PlanFile}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(arg, name))
		return err != nil
	})
}

// lookBack is how many runs are searched for one that the person may have meant.
const lookBack = 200

// candidates yields the workspace's latest runs that are over, unless a run was named.
func (r *Review) candidates() iter.Seq[*record.Run] {
	return func(yield func(*record.Run) bool) {
		home, err := record.Home()
		if r.named || err != nil {
			return
		}
		n := 0
		for run := range record.Recent(home, r.here) {
			n++
			if n > lookBack || !run.Running() && !yield(run) {
				return
			}
		}
	}
}

// choose turns to the run that last ended, or was applied or undone, among those
// that concern an operation. It does so even if that run has nothing left to do:
// a second "crate apply --yes" must not bring in some run that was abandoned.
func (r *Review) choose(concerns func(*record.Run) bool) error {
	chosen, latest := r.run, time.Time{}
	for run := range r.candidates() {
		if moved := lastMoved(run); moved.After(latest) && concerns(run) {
			chosen, latest = run, moved
		}
	}
	if chosen.ID == r.run.ID {
		return nil
	}
	opened, err := record.Open(chosen.ID, r.here)
	if err != nil {
		return err
	}
	_ = r.run.Close() // nothing was written to it
	r.run = opened
	return nil
}

func lastMoved(run *record.Run) time.Time {
	latest, _ := state.ParseID(run.ID)
	for _, file := range []string{filepath.Join(run.State, record.ResultFile), changeset.JournalPath(run)} {
		if info, err := os.Lstat(file); err == nil && info.ModTime().After(latest) {
			latest = info.ModTime()
		}
	}
	return latest
}

// concernsApply passes over the direct runs, but for one that was undone.
func concernsApply(run *record.Run) bool {
	started, err := run.Started()
	set := changeset.Peek(run)
	return err == nil && started.Mode == plan.Replica || set != nil && set.CanApply()
}

// concernsUndo passes over the plain runs that changed nothing.
func concernsUndo(run *record.Run) bool {
	result, err := run.Result()
	return err != nil || result.Changes != record.Counts{} || result.Step > 0 || changeset.Peek(run) != nil
}

// earlier points to the latest other run that fits the verb.
func (r *Review) earlier(verb string, fits func(*record.Run) bool) string {
	for run := range r.candidates() {
		if run.ID != r.run.ID && fits(run) {
			return fmt.Sprintf("; for an earlier run: crate %s %s", verb, run.ID)
		}
	}
	return ""
}
