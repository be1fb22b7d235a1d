package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/crate/pkg/record"
)

// A Sandbox is crate-exec's handle on a supervisor. It runs one command.
type Sandbox struct {
	ready  chan struct{}
	err    error
	pid    int
	wire   *wire
	noView string

	// started closes when the command runs, and over when Run returns.
	started, over chan struct{}
	// asking allows one call of SetPorts at a time, whose answer comes on portsSet.
	asking   sync.Mutex
	portsSet chan string
}

// Launch starts a supervisor and returns at once, so that it can start up
// while the plan is still being made. The program's main must call Supervise.
func Launch(mounts bool) *Sandbox {
	s := &Sandbox{ready: make(chan struct{}), started: make(chan struct{}), over: make(chan struct{}), portsSet: make(chan string, 1)}
	go func() {
		defer close(s.ready)
		adoptOrphans()
		s.noView = "--no-mounts was given"
		if mounts {
			// Some systems refuse the namespace, others the mounts in it.
			err := s.start(true)
			if err == nil {
				s.noView = ""
				return
			}
			s.noView = whyNoView(err)
		}
		if err := s.start(false); err != nil {
			s.err = fmt.Errorf("cannot start the supervisor: %w", err)
		}
	}()
	return s
}

func (s *Sandbox) start(mounts bool) error {
	attr, argv := &syscall.SysProcAttr{}, []string{supervisorName}
	if mounts {
		var err error
		if attr, err = viewAttr(); err != nil {
			return err
		}
		argv = append(argv, viewArgument)
	}
	// In a session of its own, it outlives a kill of crate-exec's process group.
	attr.Setsid = true
	self, err := executable()
	if err != nil {
		return err
	}
	syscall.ForkLock.RLock()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return err
	}
	// It gets no environment, and of our standard files only stderr, for a crash.
	const closed = ^uintptr(0)
	s.pid, err = syscall.ForkExec(self, argv, &syscall.ProcAttr{Sys: attr, Files: []uintptr{uintptr(pair[1]), closed, 2}})
	_ = unix.Close(pair[1])
	s.wire = newWire(pair[0])
	if err == nil {
		prepareEncoding()
		// The first line is empty, or says why the supervisor can't work.
		var complaint string
		complaint, err = s.wire.in.ReadString('\n')
		if err == nil && complaint != "\n" {
			err = errors.New(strings.TrimSpace(complaint))
		}
	}
	if err != nil {
		s.release()
	}
	return err
}

// NoView waits for the supervisor and says why it has no mount view, or "" if it has one.
func (s *Sandbox) NoView() string {
	<-s.ready
	return s.noView
}

// Hooks tell the caller of Run what is happening. They run on its goroutine.
type Hooks struct {
	Started func(Applied)
	// Seen reports something that the broker refused or watched: once, or
	// as often as Policy.ReportEvery says. If it falls far behind, refused calls wait for it.
	Seen func(record.Denial)
	// Stopped reports that the command was suspended, as by Ctrl-Z.
	Stopped func()
	// Writing reports that the command has come to rest, or is about to change files again.
	// Until it returns, no process of the run can name a file in order to change it.
	Writing func(writing bool)
}

// Run runs the policy's command on the given standard files and returns when
// all of its processes have ended. If it never started, the error is a *StartError.
func (s *Sandbox) Run(p Policy, stdio [3]*os.File, hooks Hooks) (Outcome, error) {
	defer close(s.over)
	<-s.ready
	if s.err != nil {
		return Outcome{}, &StartError{ExitFailure, s.err.Error()}
	}
	p.NoView = s.noView
	err := s.wire.sendPolicy(p, stdio)
	for err == nil {
		var e event
		err = s.wire.receive(&e)
		switch {
		case e.Started != nil:
			close(s.started)
			hooks.Started(*e.Started)
		case e.PortsSet != nil:
			s.portsSet <- *e.PortsSet
		case e.Seen != nil:
			hooks.Seen(*e.Seen)
		case e.Writing != nil:
			hooks.Writing(*e.Writing)
			_ = s.wire.send(order{Looked: true}) // fails only once the run is over
		case e.Stopped:
			hooks.Stopped()
		case e.Failed != nil:
			return Outcome{}, e.Failed
		case e.Done != nil:
			return *e.Done, nil
		}
	}
	s.release()
	return Outcome{Ended: endOrphans()}, errors.New("the supervisor was killed, so the command was ended")
}

// Signal sends sig to the command's process group. SIGKILL ends every process of the run.
func (s *Sandbox) Signal(sig syscall.Signal) {
	_ = s.wire.send(order{Signal: sig}) // fails only once the run is over
}

// SetPorts replaces the host's loopback ports that the command may reach, and
// returns once that holds. It waits for Run to start the command, and must not be called from a hook.
func (s *Sandbox) SetPorts(ports []uint16) error {
	errOver := errors.New("the command has ended")
	s.asking.Lock()
	defer s.asking.Unlock()
	select {
	case <-s.started:
	case <-s.over:
		return errOver
	}
	all := append([]uint16{}, ports...) // nil would read as no order at all
	if s.wire.send(order{Ports: &all}) != nil {
		return errOver
	}
	select {
	case refusal := <-s.portsSet:
		if refusal != "" {
			return errors.New(refusal)
		}
		return nil
	case <-s.over:
		return errOver
	}
}

// Close lets the supervisor go. With a mount view it is left for init to reap,
// since the kernel takes a while to dismantle the view.
func (s *Sandbox) Close() {
	<-s.ready
	if s.noView == "" {
		_ = s.wire.file.Close()
		return
	}
	s.release()
}

func (s *Sandbox) release() {
	if s.wire != nil {
		_ = s.wire.file.Close()
	}
	for s.pid > 0 {
		if _, err := syscall.Wait4(s.pid, nil, 0, nil); !errors.Is(err, syscall.EINTR) {
			s.pid = 0
		}
	}
}
