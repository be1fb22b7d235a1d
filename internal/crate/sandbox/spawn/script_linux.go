package spawn

import (
	"cmp"
	"fmt"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const sigsetSize = 8

// A script is the list of system calls that the child makes.
type script struct {
	steps []step
	// report is the socket on which the child sends a failure.
	report  int
	failure failure
	// held keeps what the steps point to alive, and on the heap, where it doesn't move.
	held []unsafe.Pointer
	err  error
}

type step struct {
	name string
	call uintptr
	args [4]uintptr
	// result, if set, receives what the call returns.
	result *int32
	// tolerate is an error after which the script goes on.
	tolerate syscall.Errno
}

type failure struct {
	step  int
	errno syscall.Errno
}

func (s *script) add(name string, call uintptr, args ...uintptr) *step {
	next := step{name: name, call: call}
	copy(next.args[:], args)
	s.steps = append(s.steps, next)
	return &s.steps[len(s.steps)-1]
}

func ref[T any](s *script, p *T) uintptr {
	s.held = append(s.held, unsafe.Pointer(p))
	return uintptr(unsafe.Pointer(p))
}

func (s *script) text(value string) uintptr {
	p, err := syscall.BytePtrFromString(value)
	s.err = cmp.Or(s.err, err)
	return ref(s, p)
}

func (s *script) texts(values []string) uintptr {
	list := make([]uintptr, len(values)+1)
	for i, v := range values {
		list[i] = s.text(v)
	}
	return ref(s, &list[0])
}

// start forks a child that plays the script. If the child will wait for us, it needs memory of its own.
func (s *script) start(waitsForUs bool) (int, error) {
	// No signal may reach the child while it still has the runtime's handlers.
	all, before := unix.Sigset_t{}, unix.Sigset_t{}
	all.Val[0] = ^all.Val[0]
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before); err != nil {
		return 0, err
	}
	pid := s.forkAndPlay(waitsForUs)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
	if pid < 0 {
		return 0, fmt.Errorf("cannot fork: %w", syscall.Errno(-pid))
	}
	return pid, nil
}

// fork returns a negative error number on failure.
//
//go:nosplit
//go:norace
func fork() int {
	pid, _, errno := syscall.RawSyscall6(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	if errno != 0 {
		return -int(errno)
	}
	return int(pid)
}

// forkAndPlay returns only in the parent. The child has one thread and no
// working runtime: it may not allocate, grow its stack or write a pointer.
//
//go:nosplit
//go:norace
//go:nocheckptr
//go:noinline
func (s *script) forkAndPlay(ownMemory bool) int {
	var pid int
	if ownMemory {
		pid = fork()
	} else {
		pid = vfork()
	}
	if pid != 0 {
		return pid // at once, since the child may have used this frame
	}
	for i := range s.steps {
		next := &s.steps[i]
		result, _, errno := syscall.RawSyscall6(next.call, next.args[0], next.args[1], next.args[2], next.args[3], 0, 0)
		if errno != 0 && errno != next.tolerate {
			s.failure = failure{i, errno}
			break
		}
		if next.result != nil {
			*next.result = int32(result)
		}
	}
	_, _, _ = syscall.RawSyscall6(unix.SYS_WRITE, uintptr(s.report), uintptr(unsafe.Pointer(&s.failure)), unsafe.Sizeof(s.failure), 0, 0, 0)
	for {
		_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 125, 0, 0, 0, 0, 0)
	}
}
