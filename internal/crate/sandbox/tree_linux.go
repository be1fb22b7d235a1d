package sandbox

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process the parent of every descendant that loses its own.
func adoptOrphans() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// procNumber reads a "key: number" line of a file in /proc/pid. A process that is gone gives 0.
func procNumber(pid int, name, key string) uint64 {
	text, _ := os.ReadFile(procPath(pid, name))
	_, rest, _ := bytes.Cut(text, []byte("\n"+key+":"))
	for field := range bytes.FieldsSeq(rest) {
		n, _ := strconv.ParseUint(string(field), 10, 64)
		return n
	}
	return 0
}

// listIDs lists the entries of a /proc folder that are process or thread ids.
func listIDs(dir string) (ids []int) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if id, err := strconv.Atoi(e.Name()); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// childLister returns a function that lists the children of a process.
func childLister() func(pid int) []int {
	if unix.Access("/proc/thread-self/children", unix.F_OK) != nil {
		// Without CONFIG_PROC_CHILDREN, ask every process for its parent.
		byParent := map[int][]int{}
		for _, pid := range listIDs("/proc") {
			parent := int(procNumber(pid, "status", "PPid"))
			byParent[parent] = append(byParent[parent], pid)
		}
		return func(pid int) []int { return byParent[pid] }
	}
	return func(pid int) (children []int) {
		for _, tid := range listIDs(procPath(pid, "task")) {
			text, _ := os.ReadFile(procPath(pid, "task/"+strconv.Itoa(tid)+"/children"))
			for field := range bytes.FieldsSeq(text) {
				if child, err := strconv.Atoi(string(field)); err == nil {
					children = append(children, child)
				}
			}
		}
		return children
	}
}

// walkTree visits our descendants, parents first, and enters those for which visit is true.
func walkTree(visit func(pid int) bool) {
	children := childLister()
	for queue := children(os.Getpid()); len(queue) > 0; queue = queue[1:] {
		if visit(queue[0]) {
			queue = append(queue, children(queue[0])...)
		}
	}
}

// runProcesses lists the processes of the run.
func runProcesses() (pids []int) {
	walkTree(func(pid int) bool {
		pids = append(pids, pid)
		return true
	})
	return pids
}

// stopTracing lets go of a stopped child that asked its parent to trace it, and
// reports whether it was one. It would otherwise wait for us for ever.
func stopTracing(pid int, sig syscall.Signal) bool {
	if sig == unix.SIGTRAP {
		sig = 0 // sent only because it was traced
	}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_DETACH, uintptr(pid), 0, uintptr(sig), 0, 0)
	return errno == 0
}

// killWhere kills the chosen descendants until no new one appears, and counts
// them. It reaps none: the dead keep their ids and their place under
// RLIMIT_NPROC, which starves a fork bomb.
func killWhere(chosen func(pid int) bool) int {
	killed := map[int]bool{}
	for before := -1; before != len(killed); {
		before = len(killed)
		walkTree(func(pid int) bool {
			if !killed[pid] && chosen(pid) {
				killed[pid] = true
				_ = unix.Kill(pid, unix.SIGKILL)
			}
			return killed[pid]
		})
	}
	return len(killed)
}

// killTree kills every process of the run.
func killTree(int) int { return killWhere(func(int) bool { return true }) }

// anyLeft reaps the dead and reports whether a process of the run remains.
func anyLeft(int) bool {
	for {
		pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG|syscall.WALL, nil)
		if pid <= 0 {
			return !errors.Is(err, syscall.ECHILD)
		}
	}
}

// endOrphans is crate-exec's second line, for when the supervisor dies. It may
// have inherited children from a shell's exec, so it picks those with our filter.
func endOrphans() int {
	filters := func(pid int) uint64 { return procNumber(pid, "status", "Seccomp_filters") }
	ours := filters(os.Getpid())
	return killWhere(func(pid int) bool { return filters(pid) > ours })
}

// exceededLimit names the limit that the run as a whole is over, if any.
func (s *supervisor) exceededLimit() string {
	pids := runProcesses()
	var tasks uint64
	for _, pid := range pids {
		tasks += procNumber(pid, "status", "Threads")
	}
	if tasks > s.policy.Limits.Processes {
		return LimitProcesses
	}
	limitKB := min(s.policy.Limits.MemoryMB, 1<<40) << 10
	if limitKB == 0 {
		var machine unix.Sysinfo_t
		_ = unix.Sysinfo(&machine)
		limitKB = (machine.Totalram + machine.Totalswap) * uint64(machine.Unit) >> 10 * 9 / 10
	}
	over := func(file, private, shared string) bool {
		var kb uint64
		for _, pid := range pids {
			kb += procNumber(pid, file, private) + procNumber(pid, file, shared)
		}
		return kb > limitKB
	}
	// The cheap figure counts pages that forks share once for each; the exact one confirms it.
	if over("status", "RssAnon", "RssShmem") && over("smaps_rollup", "Pss_Anon", "Pss_Shmem") {
		return LimitMemory
	}
	return ""
}
