package run

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/console"
	"example.com/crate/internal/crate/proxy"
	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// command runs the command in root and records how it ended.
func (j *job) command(root string, secrets, readOnly []string) error {
	p := &j.policy
	*p = sandbox.Policy{
		Argv: j.Command, Root: root, Links: j.plan.Filesystem.Links, ReadOnly: readOnly,
		Network: j.plan.Network.Mode, Ports: j.plan.Network.Ports,
		Limits: j.report.limits, Strict: j.Strict, Watch: j.Learn != nil,
	}
	var err error
	if p.MaxABI, err = maxABI(); err != nil {
		return err
	}
	defer j.tidyFolders()
	if err := j.makeFolders(); err != nil {
		return err
	}
	if err := j.grant(secrets); err != nil {
		return err
	}
	if gap := j.recordsGap(nil); j.Strict && gap != "" {
		return sandbox.Shortfall(map[record.Guarantee]string{record.Records: gap})
	}
	if err := j.makeTemp(); err != nil {
		return err
	}
	defer j.removeTemp()
	p.Env = j.environment()
	if p.Network == plan.Filtered {
		px, err := proxy.Start(proxy.Config{Hosts: j.plan.Network.Hosts, Environ: os.Environ(), Decided: j.decided})
		if err != nil {
			return err
		}
		defer px.Close()
		p.Env, p.Ports = px.Env(p.Env), append(p.Ports[:len(p.Ports):len(p.Ports)], px.Port())
	}
	if err := j.planSaved(); err != nil {
		return unrecorded(err)
	}
	if sig := j.signals.early(); sig != 0 {
		j.signaled(sig)
		return nil
	}
	err = j.supervise(secrets)
	j.closeLogs()
	if err != nil {
		j.fail(err)
	}
	return j.explain()
}

// supervise waits for the command, and meanwhile passes on output and signals.
func (j *job) supervise(secrets []string) error {
	streams, err := console.Open(console.Options{
		Rest: j.rest, Stdout: j.Stdout, Stderr: j.Stderr, StdoutLog: j.stdout, StderrLog: j.stderr, KeepOrder: j.Agent,
	})
	if err != nil {
		return err
	}
	j.policy.Terminal = streams.Terminal
	outcome, err := j.box.Run(j.policy, streams.Child, sandbox.Hooks{
		Started: func(applied sandbox.Applied) {
			streams.Release()
			go json.Marshal(record.Result{}) //nolint:errcheck // the first encoding of a type is slow, and now we only wait
			j.signals.forward(j.box, streams, j.report.timeout)
			j.applied = applied
			if j.moved {
				j.warn("the command was started in " + j.result.Cwd + ", since the plan doesn't grant the current folder")
			}
			j.assess(secrets)
			j.run.Audit(record.SandboxApplied{Mechanisms: applied.Mechanisms, Guarantees: j.result.Guarantees})
			j.run.Audit(record.ProcessStarted{PID: applied.PID})
		},
		Seen:    j.seen,
		Stopped: func() { suspendWithCommand(streams) },
	})
	timedOut := j.signals.timedOut.Load()
	if err := streams.Close(j.signals.killed); err != nil {
		j.warn("the command's output could not be passed on: " + err.Error())
	}
	j.result.Ended = outcome.Ended
	if outcome.Ended > 0 {
		j.run.Audit(record.ProcessesEnded{Count: outcome.Ended})
	}
	if err != nil {
		return err
	}
	j.lostMasks(outcome.Unmasked, secrets)
	switch {
	case timedOut:
		j.result.Status, j.result.ExitCode = record.TimedOut, exitTimeout
		j.hit(sandbox.LimitWall)
	case outcome.Status.Signaled():
		j.signaled(outcome.Status.Signal())
	default:
		j.result.Status, j.result.ExitCode = record.Exited, outcome.Status.ExitStatus()
	}
	j.hit(outcome.Limit)
	return nil
}

func (j *job) signaled(sig syscall.Signal) {
	j.result.Status, j.result.ExitCode = record.Signaled, 128+int(sig)
	j.result.Signal = unix.SignalName(sig)
	if j.result.Signal == "" {
		j.result.Signal = fmt.Sprintf("signal %d", sig)
	}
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
