// Package history lists stored runs, and prunes old runs and caches.
package history

import (
	"errors"
	"io/fs"
	"iter"
	"time"

	"example.com/crate/internal/crate/state"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// LogSchema names this version of the list of runs.
const LogSchema = "history.v1"

// Log is what crate log --json prints.
type Log struct {
	Schema string  `json:"schema"`
	Runs   []Entry `json:"runs"`
}

// An Entry sums up one run.
type Entry struct {
	ID        string    `json:"id"`
	RunDir    string    `json:"run_dir"`
	Started   time.Time `json:"started"`
	Workspace string    `json:"workspace,omitempty"`
	Command   []string  `json:"command,omitempty"`
	// Label says what Command stands for.
	Label   string        `json:"label,omitempty"`
	Profile string        `json:"profile,omitempty"`
	Mode    plan.Mode     `json:"mode,omitempty"`
	Status  record.Status `json:"status"`
	// Outcome is nil for a run with no readable result.
	*Outcome
	Unapplied bool `json:"unapplied,omitempty"`
	// Error says why a result could not be read.
	Error string `json:"error,omitempty"`
}

// Outcome is what an Entry takes from result.json alone.
type Outcome struct {
	ExitCode   int           `json:"exit_code"`
	DurationMS int64         `json:"duration_ms"`
	Changes    record.Counts `json:"changes"`
	Denials    int           `json:"denials"`
}

// The statuses of a run with no readable result.
const (
	Running record.Status = "running"
	// Killed means that crate-exec ended before it could write the result.
	Killed     record.Status = "killed"
	Unreadable record.Status = "unreadable"
)

// Entries yields the runs of a workspace, or of all if it is "", newest first.
// A limit of 0 means no limit.
func Entries(home, workspace string, limit int) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		runs := record.All(home)
		if workspace != "" {
			runs = record.Recent(home, workspace)
		}
		n := 0
		for run := range runs {
			n++
			if !yield(describe(run)) || n == limit {
				return
			}
		}
	}
}

func describe(run *record.Run) Entry {
	e := Entry{ID: run.ID, RunDir: run.Dir, Unapplied: run.Unapplied()}
	e.Started, _ = state.ParseID(run.ID)
	// Asked first, or a run that ends in between would pass for killed.
	running := run.Running()
	result, err := run.Result()
	switch {
	case err == nil:
		e.Started, e.Status, e.Label = result.Started, result.Status, result.Label
		e.Workspace, e.Command, e.Profile, e.Mode = result.Workspace, result.Command, result.Profile, result.Mode
		e.Outcome = &Outcome{result.ExitCode, result.DurationMS, result.Changes, len(result.Denials)}
		return e
	case running:
		e.Status = Running
	case errors.Is(err, fs.ErrNotExist):
		e.Status = Killed
	default:
		e.Status, e.Error = Unreadable, err.Error()
	}
	if started, err := run.Started(); err == nil {
		e.Workspace, e.Command, e.Profile, e.Mode = started.Workspace, started.Command, started.Profile, started.Mode
	}
	return e
}
