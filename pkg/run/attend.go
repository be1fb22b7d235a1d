package run

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"

	"example.com/crate/internal/crate/console"
	"example.com/crate/internal/crate/denial"
	"example.com/crate/internal/crate/grant"
	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/internal/crate/session"
	"example.com/crate/internal/crate/track"
	"example.com/crate/pkg/record"
)

// An ending says how far a command got. The zero value is one that was never tried.
type ending struct {
	// tried says that the sandbox was asked to run it. applied has a PID if it did.
	tried    bool
	applied  sandbox.Applied
	earned   grant.Earned
	outcome  sandbox.Outcome
	signal   syscall.Signal
	timedOut bool
	// noView says why there was no mount view, where that cost the masks.
	noView string
}

// attend starts the session's services and the command, passes on output and
// signals, and returns when all of them have ended.
func attend(box *sandbox.Sandbox, g *grant.Grant, files *track.Tracker, o Options, stdin io.Reader, signals *signals, rec *records) (e ending, err error) {
	policy := g.Policy
	policy.Argv, policy.Strict, policy.Watch = o.Command, o.Strict, o.Learn != nil
	if policy.MaxABI, err = maxABI(); err != nil {
		return e, err
	}
	if gap := g.RecordsGap(nil); o.Strict && gap != "" {
		return e, sandbox.Shortfall(map[record.Guarantee]string{record.Records: gap})
	}
	if err := rec.remotes.noted(); err != nil {
		return e, unrecorded(err)
	}
	defer func() { go rec.remotes.settle() }() // beside the look at the files
	defer rec.warnOfRefusedUses()
	var started atomic.Pointer[ending]
	scene := func() (denial.Input, bool) {
		if now := started.Load(); now != nil {
			return rec.scene(g, files.Excluded, *now), true
		}
		return denial.Input{}, false
	}
	services := o.Session.Services
	if services == nil {
		services = []session.Service{session.Proxy}
	}
	for _, start := range services {
		stop, err := start(session.Run{
			Plan: rec.plan, Records: rec.run, Policy: &policy, Decided: rec.decided, Used: rec.used, Warn: rec.warn, PutBack: files.PutBackNow,
			Recorder: files.Recorder, Redact: rec.redact, SetPorts: box.SetPorts, Refused: rec.takeRefused, Scene: scene,
		})
		if err != nil {
			return e, err
		}
		defer stop()
	}
	if err := rec.planSaved(); err != nil {
		return e, unrecorded(err)
	}
	if e.signal = signals.early(); e.signal != 0 {
		return e, nil
	}
	streams, err := console.Open(console.Options{
		Rest: stdin, Stdout: o.Stdout, Stderr: o.Stderr, StdoutLog: rec.stdout, StderrLog: rec.stderr, KeepOrder: o.Session.Unattended,
	})
	if err != nil {
		return e, err
	}
	policy.Terminal = streams.Terminal
	hooks := sandbox.Hooks{
		Started: func(applied sandbox.Applied) {
			streams.Release()
			go json.Marshal(record.Result{}) //nolint:errcheck // the first encoding of a type is slow, and now we only wait
			signals.forward(box, streams, rec.report.timeout)
			e.applied, e.earned = applied, g.Assess(applied)
			started.Store(&ending{applied: applied, earned: e.earned})
			rec.run.Audit(record.SandboxApplied{Mechanisms: applied.Mechanisms, Guarantees: e.earned.Levels})
			rec.run.Audit(record.ProcessStarted{PID: applied.PID})
		},
		Seen:    rec.seen,
		Stopped: func() { suspendWithCommand(streams) },
	}
	files.Watch(&policy, &hooks)
	e.outcome, err = box.Run(policy, streams.Child, hooks)
	e.tried, e.timedOut = true, signals.timedOut.Load()
	if err := streams.Close(signals.killed); err != nil {
		rec.warn("the command's output could not be passed on: " + err.Error())
	}
	g.LostMasks(&e.earned, e.outcome.Unmasked)
	if e.outcome.Status.Signaled() {
		e.signal = e.outcome.Status.Signal()
	}
	if e.applied.PID != 0 && !e.applied.Masks {
		e.noView = box.NoView()
	}
	return e, err
}

// maxABI lets a person see how a run would fare on an older kernel.
func maxABI() (int, error) {
	text := os.Getenv("CRATE_MAX_LANDLOCK_ABI")
	if text == "" {
		return 0, nil
	}
	abi, err := strconv.Atoi(text)
	if err != nil || abi < 1 {
		return 0, errors.New("CRATE_MAX_LANDLOCK_ABI must be 1 or more, since nothing runs without Landlock; unset it to use all that the kernel has")
	}
	return abi, nil
}
