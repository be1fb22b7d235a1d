// Package run is crate-exec: it takes a plan and a command through every step
// from the first snapshot to the last record.
package run

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/pkg/history"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/scrub"
)

// ExitFailure is the exit code for a fault that is not the command's.
const ExitFailure = sandbox.ExitFailure

const exitTimeout = 124

// Options are crate-exec's flags.
type Options struct {
	Command []string
	// Label, if set, is recorded as what Command stands for.
	Label string
	// PlanFile is read in place of standard input.
	PlanFile string
	Out      string
	// Timeout replaces the plan's wall time.
	Timeout                            time.Duration
	NoDiff, NoMounts, Strict, Undoable bool
	// Agent runs one of a coding agent's many commands: directly, with the temp
	// folder and listeners of its other runs, and with no look into ignored folders.
	Agent bool
	// Learn, if not nil, gets a profile that would allow what the command was refused.
	Learn io.Writer
	// Stdout and Stderr show the command's output live. They may be nil.
	Stdout, Stderr *os.File
	// Progress is told how a long copy is going. It may be nil.
	Progress io.Writer
}

// Supervise must be the first call in the main of a program that calls
// Execute, which starts that program again to supervise the command and to prune old runs.
func Supervise() {
	sandbox.Supervise()
	history.Serve()
}

// A job is one run under way.
type job struct {
	Options
	plan *plan.Plan
	// rest is what follows the plan on standard input.
	rest     io.Reader
	box      *sandbox.Sandbox
	run      *record.Run
	env      scrub.Result
	signals  *signals
	stdout   *log
	stderr   *log
	policy   sandbox.Policy
	applied  sandbox.Applied
	refusals refusals
	// planSaved waits for plan.json.
	planSaved func() error
	// moved says that the command does not start in the current folder.
	moved bool
	// excluded is what the replica left out.
	excluded []string
	report   *Report
	result   *record.Result
}

// Execute runs the command under its plan and writes the records. An error
// means that there is no record, and that nothing was run. It takes over the
// program's signals for good, so call it once.
func Execute(o Options) (*Report, error) {
	if len(o.Command) == 0 {
		return nil, errors.New("no command; put it after --, as in: crate-plan build | crate-exec -- make")
	}
	j := &job{Options: o, box: sandbox.Launch(!o.NoMounts)}
	defer j.box.Close()
	read := make(chan error, 1)
	go func() { read <- j.readPlan() }()
	j.signals = catchSignals()
	if err := j.signals.await(read); err != nil {
		return nil, err
	}
	if err := j.open(); err != nil {
		return nil, err
	}
	if err := j.confine(); err != nil {
		j.fail(err)
	}
	j.close()
	return j.report, nil
}

func (j *job) readPlan() (err error) {
	if j.PlanFile == "" {
		j.plan, j.rest, err = plan.Read(os.Stdin)
	} else if j.plan, err = readPlanFile(j.PlanFile); err != nil {
		err = fmt.Errorf("%s: %w", j.PlanFile, err)
	}
	if err == nil && j.Agent {
		j.plan.Mode = plan.Direct
	}
	return err
}

func readPlanFile(path string) (*plan.Plan, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the plan: %w; make one with crate-plan", errors.Unwrap(err))
	}
	defer func() { _ = f.Close() }()
	p, _, err := plan.Read(f)
	return p, err
}

// open starts the records.
func (j *job) open() (err error) {
	p := j.plan
	if j.run, err = record.Start(p.Workspace, j.Out); err != nil {
		return err
	}
	j.env = scrub.Env(os.Environ(), p.Environment)
	j.env.Redactor = j.env.Redactor.WithArgs(j.Command)
	command := j.env.Redactor.Args(j.Command)
	cwd, moved := startingFolder(p)
	j.moved = moved
	j.result = &record.Result{
		Command: command, Label: j.env.Redactor.String(j.Label), Cwd: cwd,
		Workspace: p.Workspace, Profile: p.Profile, Mode: p.Mode,
		Undoable: j.Undoable && p.Mode == plan.Direct, Started: time.Now().UTC(), RemovedEnv: j.env.Removed,
		Guarantees: map[record.Guarantee]record.Level{}, Denials: []record.Denial{},
	}
	j.report = &Report{Result: j.result, agent: j.Agent, limits: withDefaults(p.Limits), timeout: j.Timeout, notes: p.Warnings}
	j.report.timeout = cmp.Or(j.Timeout, time.Duration(min(j.report.limits.WallSeconds, 1<<32))*time.Second)
	if j.Label != "" {
		command = []string{j.result.Label}
	}
	j.run.Audit(record.RunStarted{Command: command, Cwd: j.result.Cwd, Workspace: p.Workspace, Profile: p.Profile, Mode: p.Mode})
	j.run.Audit(record.EnvScrubbed{Removed: j.env.Removed})

	j.stdout, err = newLog(j.run, record.StdoutFile, j.env.Redactor, j.report.limits.LogBytes)
	if err == nil {
		j.stderr, err = newLog(j.run, record.StderrFile, j.env.Redactor, j.report.limits.LogBytes)
	}
	if err != nil {
		_ = j.run.Close()
		return unrecorded(err)
	}
	j.planSaved = sync.OnceValue(func() error { return j.run.WriteJSON(record.PlanFile, j.redactedPlan()) })
	go j.planSaved() //nolint:errcheck // written on another core meanwhile, and asked for before the command starts
	return nil
}

func unrecorded(err error) error {
	return fmt.Errorf("cannot write the run's records, so nothing was run: %w; make room, or set CRATE_HOME to another folder", err)
}

// redactedPlan is the plan as it is stored. Someone may have edited a secret into it.
func (j *job) redactedPlan() *plan.Plan {
	stored := *j.plan
	stored.Environment.Set = make(map[string]string, len(j.plan.Environment.Set))
	for name, value := range j.plan.Environment.Set {
		stored.Environment.Set[name] = strings.TrimPrefix(j.env.Redactor.String(name+"="+value), name+"=")
	}
	return &stored
}

// fail records a fault that is not the command's own.
func (j *job) fail(err error) {
	r := j.result
	if r.Status == record.Failed {
		j.warn(err.Error())
		return
	}
	r.Status, r.ExitCode, r.Error = record.Failed, ExitFailure, j.env.Redactor.String(err.Error())
	if failed, ok := errors.AsType[*sandbox.StartError](err); ok {
		r.ExitCode = failed.Code
	}
}

func (j *job) note(line string) { j.report.notes = append(j.report.notes, j.env.Redactor.String(line)) }

func (j *job) warn(warnings ...string) {
	for _, w := range warnings {
		j.report.warnings = append(j.report.warnings, j.env.Redactor.String(w))
	}
}

// close finishes the records, however far the run got.
func (j *job) close() {
	r := j.result
	j.closeLogs()
	_ = j.planSaved() // a run that failed early has yet to wait for it
	r.Warnings = append(append(r.Warnings, j.report.notes...), j.report.warnings...)
	r.DurationMS = time.Since(r.Started).Milliseconds()
	j.report.unapplied = j.run.Unapplied()
	if err := errors.Join(j.run.Finish(r), j.run.Close()); err != nil {
		j.warn("the run's records are incomplete: " + err.Error())
	}
	j.report.writable = j.policy.Write
	if err := history.PruneLater(j.policy.Write); err != nil {
		j.note("old runs were not pruned: " + err.Error())
	}
}

func withDefaults(l plan.Limits) plan.Limits {
	d := plan.DefaultLimits
	return plan.Limits{
		CPUSeconds: cmp.Or(l.CPUSeconds, d.CPUSeconds), OpenFiles: cmp.Or(l.OpenFiles, d.OpenFiles),
		MemoryMB: cmp.Or(l.MemoryMB, d.MemoryMB), Processes: cmp.Or(l.Processes, d.Processes),
		WallSeconds: cmp.Or(l.WallSeconds, d.WallSeconds), LogBytes: cmp.Or(l.LogBytes, d.LogBytes),
	}
}
