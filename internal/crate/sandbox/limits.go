package sandbox

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/pkg/plan"
)

const (
	firstLimitCheck    = 50 * time.Millisecond
	limitCheckInterval = 250 * time.Millisecond
)

// An rlimit is one resource limit for the command.
type rlimit struct {
	resource int
	unix.Rlimit
}

// rlimits turns limits into those that the kernel keeps for each process,
// never above what we have ourselves. The kernel counts all of a user's tasks
// against RLIMIT_NPROC, so otherTasks are added to it.
func rlimits(l plan.Limits, otherTasks uint64) []rlimit {
	list := []rlimit{
		// SIGXCPU comes at the soft limit; SIGKILL at the hard one, for those who ignore it.
		{unix.RLIMIT_CPU, unix.Rlimit{Cur: l.CPUSeconds, Max: max(l.CPUSeconds, l.CPUSeconds+1)}},
		{unix.RLIMIT_NOFILE, unix.Rlimit{Cur: l.OpenFiles, Max: l.OpenFiles}},
		// A dump goes to a handler outside the sandbox. Linux pipes one to it under every limit but 1.
		{unix.RLIMIT_CORE, unix.Rlimit{Cur: 1, Max: 1}},
	}
	tasks := max(l.Processes, l.Processes+otherTasks)
	list = append(list, rlimit{unix.RLIMIT_NPROC, unix.Rlimit{Cur: tasks, Max: tasks}})
	// RLIMIT_DATA counts the terabytes that sanitizers reserve, so it is set only on request.
	if l.MemoryMB != 0 {
		bytes := min(l.MemoryMB, 1<<40) << 20
		list = append(list, rlimit{unix.RLIMIT_DATA, unix.Rlimit{Cur: bytes, Max: bytes}})
	}
	for i := range list {
		var ours unix.Rlimit
		if unix.Getrlimit(list[i].resource, &ours) == nil {
			list[i].Cur, list[i].Max = min(list[i].Cur, ours.Max), min(list[i].Max, ours.Max)
		}
	}
	return list
}

// outOfCPU reports whether RLIMIT_CPU ended the command or, under a shell, its child.
func outOfCPU(status syscall.WaitStatus, usage syscall.Rusage, seconds uint64) bool {
	sig := status.Signal()
	if status.Exited() {
		sig = syscall.Signal(status.ExitStatus() - 128)
	}
	// The limit is counted in ticks, which on a busy machine stray far from the usage.
	used := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	return sig == syscall.SIGXCPU && used.Seconds() > float64(seconds)/10 || sig == syscall.SIGKILL && used.Seconds() > float64(seconds)*0.9
}

// monitor ends a run that passes a limit on the whole of it. Resource limits
// can't do that: they hold for one process, and root is exempt from RLIMIT_NPROC.
func (s *supervisor) monitor() {
	for ; ; time.Sleep(limitCheckInterval) {
		if limit := s.exceededLimit(); limit != "" {
			s.signal(syscall.SIGKILL, limit)
			return
		}
	}
}
