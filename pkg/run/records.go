package run

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/denial"
	"example.com/crate/internal/crate/grant"
	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/internal/crate/session"
	"example.com/crate/internal/crate/track"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/history"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/scrub"
)

const exitTimeout = 124

// records take down what each step of a run finds: in the run's folder, and in the report.
type records struct {
	run            *record.Run
	plan           *plan.Plan
	env            scrub.Result
	result         *record.Result
	report         *Report
	stdout, stderr *log
	refusals       refusals
	// planSaved waits for plan.json.
	planSaved func() error
	remotes   remotes
	// moved says that the command does not start in the current folder.
	moved bool
}

// openRecords scrubs the environment, and starts the run's folder.
func openRecords(p *plan.Plan, o Options) (*records, error) {
	run, err := record.Start(p.Workspace, o.Out)
	if err != nil {
		return nil, err
	}
	r := &records{run: run, plan: p, env: scrub.Env(os.Environ(), p.Environment), refusals: refusals{keepAll: o.Learn != nil}}
	r.env.Redactor = r.env.Redactor.WithArgs(o.Command)
	command := r.env.Redactor.Args(o.Command)
	r.result = &record.Result{
		Command: command, Label: r.redact(o.Label), Workspace: p.Workspace, Profile: p.Profile, Mode: p.Mode,
		Undoable: o.Undoable && p.Mode == plan.Direct, Started: time.Now().UTC(), RemovedEnv: r.env.Removed,
		Guarantees: map[record.Guarantee]record.Level{}, Denials: []record.Denial{},
	}
	r.result.Cwd, r.moved = grant.StartingFolder(p)
	limits := p.Limits.OrDefaults()
	r.report = &Report{
		Result: r.result, unattended: o.Session.Unattended, limits: limits, notes: p.Warnings,
		timeout: cmp.Or(o.Timeout, time.Duration(min(limits.WallSeconds, 1<<32))*time.Second),
	}
	if !p.TakesRemembered() {
		r.report.audience = denial.FlagOnly
	} else if o.Session.Unattended {
		r.report.audience = denial.ForAgent
	}
	if o.Label != "" {
		command = []string{r.result.Label}
	}
	run.Audit(record.RunStarted{Command: command, Cwd: r.result.Cwd, Workspace: p.Workspace, Profile: p.Profile, Mode: p.Mode})
	run.Audit(record.EnvScrubbed{Removed: r.env.Removed})

	r.stdout, err = newLog(run, record.StdoutFile, r.env.Redactor, limits.LogBytes)
	if err == nil {
		r.stderr, err = newLog(run, record.StderrFile, r.env.Redactor, limits.LogBytes)
	}
	if err != nil {
		_ = run.Close()
		return nil, unrecorded(err)
	}
	r.planSaved = sync.OnceValue(r.savePlan)
	go r.planSaved() //nolint:errcheck // written on another core meanwhile, and asked for before the command starts
	r.remotes = watchRemotes(p, run)
	return r, nil
}

func unrecorded(err error) error {
	return fmt.Errorf("cannot write the run's records, so nothing was run: %w; make room, or set CRATE_HOME to another folder", err)
}

func (r *records) redact(text string) string { return r.env.Redactor.String(text) }

// savePlan writes plan.json. Someone may have edited a secret into it.
func (r *records) savePlan() error {
	stored := *r.plan
	stored.Environment.Set = make(map[string]string, len(r.plan.Environment.Set))
	for name, value := range r.plan.Environment.Set {
		stored.Environment.Set[name] = strings.TrimPrefix(r.redact(name+"="+value), name+"=")
	}
	return r.run.WriteJSON(record.PlanFile, &stored)
}

// granted takes down where the command runs, and what it was not given.
func (r *records) granted(g *grant.Grant) {
	if r.plan.Mode == plan.Replica {
		r.result.Replica = g.Policy.Root
	}
	r.report.writable = g.Policy.Write
	r.warn(g.Warnings...)
}

// ended takes down how the command ended, or the fault that kept it from running.
func (r *records) ended(e ending, fault error) {
	result := r.result
	result.Mechanisms, result.Ended, r.report.noView = e.applied.Mechanisms, e.outcome.Ended, e.noView
	if e.applied.PID != 0 {
		result.Guarantees, result.Gaps = e.earned.Levels, e.earned.Gaps
	}
	if e.applied.PID != 0 && r.moved {
		r.warn("the command was started in " + result.Cwd + ", since the plan doesn't grant the current folder")
	}
	r.warn(e.earned.Warnings...)
	r.note(e.earned.Notes...)
	if result.Ended > 0 {
		r.run.Audit(record.ProcessesEnded{Count: result.Ended})
	}
	switch {
	case fault != nil:
		r.fail(fault)
	case e.timedOut:
		result.Status, result.ExitCode = record.TimedOut, exitTimeout
		r.hit(sandbox.LimitWall)
	case e.signal != 0:
		result.Status, result.ExitCode = record.Signaled, 128+int(e.signal)
		result.Signal = cmp.Or(unix.SignalName(e.signal), fmt.Sprintf("signal %d", e.signal))
	default:
		result.Status, result.ExitCode = record.Exited, e.outcome.Status.ExitStatus()
	}
	r.hit(e.outcome.Limit)
	r.closeLogs()
}

// label names the run on the timeline.
func (r *records) label(s session.Session) string {
	if s.Watch {
		return "(changes after the last step)"
	}
	words := make([]string, len(r.result.Command))
	for i, word := range r.result.Command {
		words[i] = text.ShellWord(word)
	}
	return cmp.Or(r.result.Label, strings.Join(words, " "))
}

// changed takes down what happened to the files. earned is what the result holds.
func (r *records) changed(c track.Changes, earned grant.Earned) {
	r.result.Changes, r.result.PutBack, r.report.changes, r.report.tracked = c.Counts, c.PutBack, c.Line, c.Tracked
	r.result.Step = c.Step
	r.warn(c.Warnings...)
	if c.NotPutBack != nil {
		earned.Lower(record.ProtectedFiles, record.Unavailable, c.NotPutBack.Error())
	}
}

// fail records a fault that is not the command's own, if err is one.
func (r *records) fail(err error) {
	switch result := r.result; {
	case err == nil:
	case result.Status == record.Failed:
		r.warn(err.Error())
	default:
		result.Status, result.ExitCode, result.Error = record.Failed, ExitFailure, r.redact(err.Error())
		if failed, ok := errors.AsType[*sandbox.StartError](err); ok {
			result.ExitCode = failed.Code
		}
	}
}

func (r *records) note(notes ...string) {
	for _, line := range notes {
		r.report.notes = append(r.report.notes, r.redact(line))
	}
}

func (r *records) warn(warnings ...string) {
	for _, line := range warnings {
		r.report.warnings = append(r.report.warnings, r.redact(line))
	}
}

// hit records that a limit was reached, if one is named.
func (r *records) hit(limit string) {
	if limit != "" && !slices.Contains(r.result.LimitsHit, limit) {
		r.result.LimitsHit = append(r.result.LimitsHit, limit)
		r.run.Audit(record.LimitHit{Limit: limit})
	}
}

// close finishes the records, however far the run got. fault may be nil.
func (r *records) close(fault error) *Report {
	r.fail(fault)
	r.closeLogs()
	_ = r.planSaved() // a run that failed early has yet to wait for it
	r.remotes.settle()
	r.result.Warnings = slices.Concat(r.report.notes, r.report.warnings)
	r.result.DurationMS = time.Since(r.result.Started).Milliseconds()
	r.report.unapplied = r.run.Unapplied()
	if err := errors.Join(r.run.Finish(r.result), r.run.Close()); err != nil {
		r.warn("the run's records are incomplete: " + err.Error())
	}
	if err := history.PruneLater(r.report.writable); err != nil {
		r.note("old runs were not pruned: " + err.Error())
	}
	return r.report
}
