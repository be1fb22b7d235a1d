// Package spawn forks a command and confines it before its first instruction.
//
// os/exec can't run code between fork and exec, and a second start of the Go
// runtime would cost more than all the rest. So the parent writes down the
// system calls to make, and the child, which must not touch the runtime, makes them.
package spawn

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/sandbox/filter"
)

// A Command is a program and its confinement.
type Command struct {
	Path      string
	Argv, Env []string
	Dir       string
	// Stdio holds descriptors above 2.
	Stdio [3]int
	// Inherit holds the other descriptors that stay open, under their own numbers.
	Inherit []int
	// Terminal makes standard output the controlling terminal of our session, with the command in front.
	Terminal bool
	Ignored  []syscall.Signal
	Limits   []Limit
	// Ruleset is a Landlock ruleset's descriptor.
	Ruleset int
	Filter  []bpf.RawInstruction
	// Listen, if set, gets the filter's notification listener.
	Listen func(listener int)
	// BrokeredExec says that the filter sends even the first exec to the listener.
	BrokeredExec bool
}

// A Limit is a resource limit.
type Limit struct {
	Resource int
	unix.Rlimit
}

// ErrListenerTaken says that an earlier seccomp filter has the one listener allowed.
var ErrListenerTaken = errors.New("the seccomp listener is taken")

// An ExecError says that the command was confined, but its program could not be run.
type ExecError struct{ Errno syscall.Errno }

func (e *ExecError) Error() string { return e.Errno.Error() }

const (
	stepFilter = "install the seccomp filter"
	stepExec   = "run the command"
)

// Start starts c. If any step of its confinement fails, the program is not run.
// The calling goroutine must stay locked to its thread while the command lives.
func Start(c *Command) (pid int, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer func() { _ = unix.Close(pair[0]) }()
	s := &script{report: pair[1]}
	if err = s.write(c); err == nil {
		pid, err = s.start(c.BrokeredExec)
	}
	_ = unix.Close(pair[1])
	if err != nil {
		return 0, err
	}
	if err = s.await(pair[0], c.Listen); err != nil {
		_ = unix.Kill(pid, unix.SIGKILL)
		_, _ = unix.Wait4(pid, nil, 0, nil)
	}
	return pid, err
}

// write lists the child's steps. The order matters: the filter forbids some of
// them, and no brokered call may come before the listener has been passed.
func (s *script) write(c *Command) error {
	s.resetSignals(c.Ignored)
	s.add("tie the command to its supervisor", unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL))
	s.add("start a process group", unix.SYS_SETPGID)
	for target, fd := range c.Stdio {
		s.add("pass the standard files", unix.SYS_DUP3, uintptr(fd), uintptr(target))
	}
	if c.Terminal {
		if err := unix.IoctlSetInt(c.Stdio[1], unix.TIOCSCTTY, 0); err != nil {
			return fmt.Errorf("cannot take the terminal: %w", err)
		}
		group := new(int32)
		s.add("read the process id", unix.SYS_GETPID).result = group
		s.add("come to the front", unix.SYS_IOCTL, 1, unix.TIOCSPGRP, ref(s, group))
	}
	s.add("close inherited files", unix.SYS_CLOSE_RANGE, 3, uintptr(^uint32(0)), unix.CLOSE_RANGE_CLOEXEC)
	for _, fd := range c.Inherit {
		s.add("pass a pipe", unix.SYS_FCNTL, uintptr(fd), unix.F_SETFD, 0)
	}

	// With no_new_privs, not even root regains capabilities at exec.
	s.add("give up new privileges", unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1)
	s.add("drop capabilities", unix.SYS_CAPSET,
		ref(s, &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}), ref(s, new([2]unix.CapUserData)))
	s.add("enter "+c.Dir+" (the command has no capabilities, even as root)", unix.SYS_CHDIR, s.text(c.Dir))
	s.add("apply Landlock", unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(c.Ruleset))
	s.installFilter(c)
	// Only now, since the listener needs a descriptor that a low limit would deny it.
	for _, l := range c.Limits {
		s.add("set a resource limit", unix.SYS_PRLIMIT64, 0, uintptr(l.Resource), ref(s, &l.Rlimit))
	}

	s.add("unblock signals", unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, ref(s, new(uint64)), 0, sigsetSize)
	env := s.texts(c.Env)
	s.add(stepExec, unix.SYS_EXECVE, s.text(c.Path), s.texts(c.Argv), env).tolerate = unix.ENOEXEC
	// A script with no #! line goes to the shell, as with execvp.
	s.add(stepExec, unix.SYS_EXECVE, s.text("/bin/sh"), s.texts(slices.Concat([]string{"sh", c.Path}, c.Argv[1:])), env)
	return s.err
}

// resetSignals removes the Go runtime's handlers, which can't run in the child.
func (s *script) resetSignals(ignored []syscall.Signal) {
	byDefault := ref(s, new([4]uint64)) // a struct sigaction with SIG_DFL
	for sig := syscall.Signal(1); sig <= 8*sigsetSize; sig++ {
		if sig != unix.SIGKILL && sig != unix.SIGSTOP && !slices.Contains(ignored, sig) {
			s.add("reset signals", unix.SYS_RT_SIGACTION, uintptr(sig), byDefault, 0, sigsetSize)
		}
	}
}

func (s *script) installFilter(c *Command) {
	program := ref(s, &unix.SockFprog{Len: uint16(len(c.Filter)), Filter: (*unix.SockFilter)(unsafe.Pointer(&c.Filter[0]))})
	// Before Linux 5.16 a filter also turned on mitigations that slow a build.
	flags := uintptr(unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW)
	if c.Listen == nil {
		s.add(stepFilter, unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, program)
		return
	}
	flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	// From Linux 5.19, a signal no longer restarts a call that the broker has
	// already made. From 7.4, it no longer fails one that the broker has yet to take up.
	const restartBeforeReceive = 1 << 6
	for _, flag := range []uintptr{unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, restartBeforeReceive} {
		// A known flag gets as far as the missing program.
		_, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags|flag, 0)
		if errno == unix.EFAULT {
			flags |= flag
		}
	}
	rights := unix.UnixRights(0)
	s.add(stepFilter, unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, program).result = (*int32)(unsafe.Pointer(&rights[unix.CmsgLen(0)]))
	message := &unix.Msghdr{Iov: &unix.Iovec{Base: new(byte), Len: 1}, Iovlen: 1, Control: &rights[0]}
	message.SetControllen(len(rights))
	s.add("pass the listener", unix.SYS_SENDMSG, uintptr(s.report), ref(s, message), filter.UnbrokeredSend)
}

// await reads the child's reports until exec closes the socket.
func (s *script) await(socket int, listen func(int)) error {
	defer runtime.KeepAlive(s)
	for {
		var f failure
		control := make([]byte, unix.CmsgSpace(4))
		n, controlLen, _, _, err := unix.Recvmsg(socket, (*[unsafe.Sizeof(f)]byte)(unsafe.Pointer(&f))[:], control, unix.MSG_CMSG_CLOEXEC)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil || n == 0:
			return err
		case controlLen > 0:
			listen(int(*(*int32)(unsafe.Pointer(&control[unix.CmsgLen(0)]))))
		case n != int(unsafe.Sizeof(f)):
			return errors.New("cannot receive the seccomp listener")
		case s.steps[f.step].name == stepExec:
			return &ExecError{f.errno}
		case s.steps[f.step].name == stepFilter && f.errno == unix.EBUSY:
			return ErrListenerTaken
		default:
			return fmt.Errorf("cannot %s: %w; nothing was run", s.steps[f.step].name, f.errno)
		}
	}
}
