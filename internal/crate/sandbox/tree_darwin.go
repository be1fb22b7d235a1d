package sandbox

import (
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// macOS hands orphans to launchd, and no one can adopt them.
func adoptOrphans() {}

func endOrphans() int { return 0 }

// stopTracing has nothing to do: Seatbelt refuses tracing.
func stopTracing(int, syscall.Signal) bool { return false }

func allProcesses() []unix.KinfoProc {
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	return all
}

// knownProcesses remembers the run's processes from one look to the next, by id and
// start time, so that one is still known after it has lost its parent.
var knownProcesses struct {
	sync.Mutex
	startTimes map[int32]unix.Timeval
}

// runProcesses lists the living processes of the run: those in the supervisor's
// session, those seen before, and the descendants of either.
func runProcesses() (pids []int) {
	const zombie = 5
	knownProcesses.Lock()
	defer knownProcesses.Unlock()
	self, all := os.Getpid(), allProcesses()
	found := map[int32]unix.Timeval{}
	children := map[int32][]*unix.KinfoProc{}
	var queue []*unix.KinfoProc
	for i := range all {
		p := &all[i]
		children[p.Eproc.Ppid] = append(children[p.Eproc.Ppid], p)
		born, known := knownProcesses.startTimes[p.Proc.P_pid]
		if session, _ := unix.Getsid(int(p.Proc.P_pid)); session == self || known && born == p.Proc.P_starttime {
			queue = append(queue, p)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0].Proc
		if _, seen := found[p.P_pid]; seen {
			continue
		}
		found[p.P_pid], queue = p.P_starttime, append(queue, children[p.P_pid]...)
		if int(p.P_pid) != self && p.P_pid > 1 && p.P_stat != zombie {
			pids = append(pids, int(p.P_pid))
		}
	}
	knownProcesses.startTimes = found
	return pids
}

// killTree kills the run's processes until no new one appears, and counts them.
func killTree(int) int {
	killed := map[int]bool{}
	for before := -1; before != len(killed); {
		before = len(killed)
		for _, pid := range runProcesses() {
			killed[pid] = true
			_ = unix.Kill(pid, unix.SIGKILL)
		}
	}
	return len(killed)
}

func anyLeft(int) bool { return len(runProcesses()) > 0 }

// taskInfo is the kernel's struct proc_taskinfo.
type taskInfo struct {
	_, resident uint64
	_           [4]uint64
	_           [9]int32
	threads     int32
	_           [2]int32
}

// taskOf is libproc's proc_pidinfo, which needs cgo. A process that is gone gives zeros.
func taskOf(pid int) (info taskInfo) {
	const procInfo, callPIDInfo, flavorTask = 336, 2, 4
	_, _, _ = syscall.Syscall6(procInfo, callPIDInfo, uintptr(pid), flavorTask, 0, uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	return info
}

// exceededLimit names the limit that the run as a whole is over, if any.
func (s *supervisor) exceededLimit() string {
	var tasks, resident uint64
	for _, pid := range runProcesses() {
		info := taskOf(pid)
		tasks, resident = tasks+uint64(max(info.threads, 1)), resident+info.resident
	}
	limit := min(s.policy.Limits.MemoryMB, 1<<40) << 20
	if limit == 0 {
		// Resident sizes count shared libraries once for each process.
		machine, _ := unix.SysctlUint64("hw.memsize")
		limit = 2 * machine
	}
	switch {
	case tasks > s.policy.Limits.Processes:
		return LimitProcesses
	case limit > 0 && resident > limit:
		return LimitMemory
	}
	return ""
}
