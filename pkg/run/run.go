// Package run is crate-exec: it takes a plan and a command through every step
// from the first snapshot to the last record.
package run

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"example.com/crate/internal/crate/cache/gobuild"
	"example.com/crate/internal/crate/grant"
	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/internal/crate/session"
	"example.com/crate/internal/crate/track"
	"example.com/crate/internal/tree/treecopy"
	"example.com/crate/pkg/history"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// ExitFailure is the exit code for a fault that is not the command's.
const ExitFailure = sandbox.ExitFailure

// Options are crate-exec's flags.
type Options struct {
	Command []string
	// Label, if set, is recorded as what Command stands for.
	Label string
	// Plan, if not nil, makes the plan while the sandbox starts up. Otherwise it
	// is read from PlanFile or, with none, from standard input.
	Plan     func() (*plan.Plan, error)
	PlanFile string
	Out      string
	// Timeout replaces the plan's wall time.
	Timeout                            time.Duration
	NoDiff, NoMounts, Strict, Undoable bool
	// Agent runs one of a coding agent's many commands: directly, with the temp
	// folder and listeners of its other runs, and with no look into ignored folders.
	Agent bool
	// Session is for this module's own tools. Agent outranks it.
	Session session.Session
	// Learn, if not nil, gets a profile that would allow what the command was refused.
	Learn io.Writer
	// Stdout and Stderr show the command's output live. They may be nil.
	Stdout, Stderr *os.File
	// Progress is told how a long copy is going. It may be nil.
	Progress io.Writer
}

// Supervise must be the first call in the main of a program that calls
// Execute, which starts that program again to supervise the command, to prune old
// runs and to serve Go's build cache.
func Supervise() {
	sandbox.Supervise()
	history.Serve()
	gobuild.Main()
}

// Execute runs the command under its plan and writes the records. An error
// means that there is no record, and that nothing was run. It takes over the
// program's signals for good, so call it once.
func Execute(o Options) (*Report, error) {
	if len(o.Command) == 0 {
		return nil, errors.New("no command; put it after --, as in: crate-plan build | crate-exec -- make")
	}
	if o.Agent {
		o.Session = session.AgentCommand
	}
	box := sandbox.Launch(!o.NoMounts) // it starts up while the plan is read
	defer box.Close()
	signals, p, stdin, err := awaitPlan(o)
	if err != nil {
		return nil, err
	}
	rec, err := openRecords(p, o)
	if err != nil {
		return nil, err
	}
	files, err := track.Begin(rec.run, p, track.Options{
		Stopped: func() bool { return signals.early() != 0 },
		Command: o.Command, Label: rec.label(o.Session), Session: o.Session, Watch: o.Session.Watch,
		Undoable: o.Undoable, NoDiff: o.NoDiff, Progress: o.Progress, NoView: box.NoView,
	})
	if err != nil {
		if errors.Is(err, treecopy.ErrStopped) {
			rec.ended(ending{signal: signals.early()}, nil)
			err = nil
		}
		return rec.close(err), nil
	}
	granted, err := grant.New(grant.Input{
		Plan: p, Root: files.Root, Cwd: rec.result.Cwd, Secrets: files.Secrets, ReadOnly: files.ReadOnly, Temp: files.Temp,
		StandIns: files.StandIns, Unsearched: files.Unsearched, Env: rec.env.Kept, Run: rec.run, NoView: box.NoView,
	})
	rec.granted(granted)
	var ended ending
	if err == nil {
		ended, err = attend(box, granted, files, o, stdin, signals, rec)
	}
	rec.ended(ended, err)
	rec.fail(explain(granted, files.Excluded, ended, o, rec))
	changes, err := files.Finish(track.Ended{
		Started: ended.applied.PID != 0, RecordsSafe: ended.earned.Levels[record.Records] == record.Enforced, OnlyRead: ended.outcome.OnlyRead,
	})
	rec.changed(changes, ended.earned)
	return rec.close(err), nil
}

// awaitPlan takes over the signals, and returns the plan and what follows it on standard input.
func awaitPlan(o Options) (s *signals, p *plan.Plan, rest io.Reader, err error) {
	done := make(chan error, 1)
	go func() {
		var err error
		switch {
		case o.Plan != nil:
			p, err = o.Plan()
		case o.PlanFile != "":
			p, err = readPlanFile(o.PlanFile)
		default:
			p, rest, err = plan.Read(os.Stdin)
		}
		done <- err
	}()
	s = catchSignals()
	err = s.await(done)
	if err == nil && o.Session.InPlace {
		p.Mode = plan.Direct
	}
	return s, p, rest, err
}

func readPlanFile(path string) (*plan.Plan, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: cannot read the plan: %w; make one with crate-plan", path, errors.Unwrap(err))
	}
	defer f.Close()
	p, _, err := plan.Read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}
