package sandbox

import (
	"errors"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

const (
	supervisorName = "crate-supervisor"
	viewArgument   = "--mounts"
	// lingerTime lets a process such as the tee in `> >(tee log)` finish after the command.
	lingerTime = 100 * time.Millisecond
	// graceTime is how long what is left then has to clear up after SIGTERM.
	graceTime = 2 * time.Second
)

// A supervisor is the parent of the command and, on Linux, of all its orphans.
type supervisor struct {
	wire   *wire
	policy *Policy
	stdio  []int
	// mounts says that the process has a mount namespace to arrange.
	mounts bool
	// ignored are the signals that crate-exec's caller ignored, as nohup does.
	ignored []syscall.Signal
	// pid is the command's, and also names its process group.
	pid int
	// mu is held while processes are signalled, so that none is reaped and its id reused meanwhile.
	mu    sync.Mutex
	ended bool
	// killed says that the whole run got SIGKILL.
	killed bool
	// limit is the key of the limit for which the run was killed, if it was.
	limit string
	// setPorts changes the allowed ports. It is nil where they are fixed at the start.
	setPorts func([]uint16)
	// onlyRead is for Outcome.OnlyRead. It is nil where there is no broker.
	onlyRead func() bool
	// callerDied says that crate-exec is gone, which leaves the clearing up to us.
	callerDied atomic.Bool
	// looked passes on the answers to Writing events.
	looked chan struct{}
}

// Supervise returns at once, unless Launch started this process: then it does
// the supervisor's work and exits. Call it first in main.
func Supervise() {
	if os.Args[0] != supervisorName {
		return
	}
	// The command's parent-death signal is tied to the thread that forks it.
	runtime.LockOSThread()
	s := &supervisor{wire: newWire(0), mounts: len(os.Args) > 1, looked: make(chan struct{}, 1)}
	s.run()
	os.Exit(0)
}

// run tells crate-exec whether it is ready (an empty line) or why not, receives
// the policy, starts the command, and reports on it until it has ended.
func (s *supervisor) run() {
	for _, sig := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGPIPE} {
		if signal.Ignored(sig) {
			s.ignored = append(s.ignored, sig)
		}
	}
	if err := s.prepare(); err != nil {
		_ = s.wire.sendLine([]byte(err.Error()))
		return
	}
	err := s.wire.sendLine(nil)
	prepareEncoding()
	if err == nil {
		s.policy, s.stdio, err = s.wire.receivePolicy()
	}
	if err != nil {
		return // crate-exec had nothing to run
	}
	applied, err := s.confine()
	if err != nil {
		failed := &StartError{ExitFailure, err.Error()}
		errors.As(err, &failed)
		s.sendEvent(event{Failed: failed})
		return
	}
	s.pid = applied.PID
	for _, fd := range s.stdio {
		_ = syscall.Close(fd)
	}
	s.sendEvent(event{Started: applied})
	go s.followOrders()
	time.AfterFunc(firstLimitCheck, s.monitor)
	outcome := s.wait()
	outcome.Unmasked = s.unmasked()
	outcome.OnlyRead = s.onlyRead != nil && s.onlyRead()
	_ = os.Stderr.Close() // whoever reads it need not wait for our exit
	s.sendEvent(event{Done: &outcome})
	if s.callerDied.Load() && !s.policy.KeepTemp {
		s.removeTemp()
	}
}

// sendEvent fails only when crate-exec is gone, which followOrders notices.
func (s *supervisor) sendEvent(e event) { _ = s.wire.send(e) }

func (s *supervisor) seen(d record.Denial) { s.sendEvent(event{Seen: &d}) }

// followOrders passes signals on, and ends the run if crate-exec dies.
func (s *supervisor) followOrders() {
	for {
		var o order
		if err := s.wire.receive(&o); err != nil {
			s.callerDied.Store(true)
			s.signal(syscall.SIGKILL, "")
			return
		}
		if o.Looked {
			s.looked <- struct{}{}
			continue
		}
		if o.Ports != nil {
			refusal := s.changePorts(*o.Ports)
			s.sendEvent(event{PortsSet: &refusal})
			continue
		}
		s.signal(o.Signal, "")
	}
}

// changePorts returns "", or why the ports stay as they are.
func (s *supervisor) changePorts(ports []uint16) string {
	switch {
	case s.policy.Network == plan.Open: // it has them all
	case s.policy.Network == plan.None:
		return "the command has no network; start it again to allow a port"
	case s.setPorts == nil:
		return "on this machine a run's ports are fixed when it starts; start it again"
	default:
		s.setPorts(ports)
	}
	return ""
}

func (s *supervisor) signal(sig syscall.Signal, limit string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.ended:
	case sig == syscall.SIGKILL:
		s.killed, s.limit = true, limit
		killTree(s.pid)
	default:
		// A command may have left the group that it led.
		if group, err := syscall.Getpgid(s.pid); err == nil && group != s.pid {
			_ = syscall.Kill(s.pid, sig)
		}
		_ = syscall.Kill(-s.pid, sig)
	}
}

// wait reaps orphans until the command ends, then ends what it left.
func (s *supervisor) wait() Outcome {
	var outcome Outcome
	var usage syscall.Rusage
	for {
		pid, err := syscall.Wait4(-1, &outcome.Status, syscall.WUNTRACED, &usage)
		if err == nil && outcome.Status.Stopped() && s.policy.Debug && stopTracing(pid, outcome.Status.StopSignal()) {
			continue
		}
		if err == nil && pid == s.pid && outcome.Status.Stopped() {
			s.sendEvent(event{Stopped: true})
		} else if pid == s.pid || errors.Is(err, syscall.ECHILD) {
			break
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	outcome.Limit = s.limit
	if outcome.Limit == "" && outOfCPU(outcome.Status, usage, s.policy.Limits.CPUSeconds) {
		outcome.Limit = LimitCPU
	}
	if s.allEndWithin(lingerTime) {
		return outcome
	}
	if outcome.Limit == "" && outcome.Status != 0 {
		outcome.Limit = s.exceededLimit()
	}
	// SIGTERM comes first, so that git's housekeeping and its kin can remove their locks.
	if !s.killed {
		outcome.Ended = askToEnd()
		s.allEndWithin(graceTime)
	}
	for ; anyLeft(s.pid); time.Sleep(time.Millisecond) {
		outcome.Ended = max(outcome.Ended, killTree(s.pid))
	}
	return outcome
}

// allEndWithin waits for the run's last process, and reports whether it ended in time.
func (s *supervisor) allEndWithin(patience time.Duration) bool {
	for deadline := time.Now().Add(patience); anyLeft(s.pid); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// askToEnd sends SIGTERM to every process of the run, and counts them.
func askToEnd() int {
	pids := runProcesses()
	for _, pid := range pids {
		_ = syscall.Kill(pid, syscall.SIGTERM)
		_ = syscall.Kill(pid, syscall.SIGCONT) // a stopped one must see it too
	}
	return len(pids)
}
