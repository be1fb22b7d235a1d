// Package broker answers the system calls that Landlock can't judge.
//
// The command can change its memory and its descriptors while a call waits.
// So the broker copies the arguments, takes hold of the socket or file, checks
// that the call is still waiting, and then makes the call itself on its copies.
// It lets a call continue only where Landlock still stands behind it.
//
// A program can tell the broker from the kernel in these ways:
//
//   - A signal whose handler lacks SA_RESTART can fail a call with EINTR before the
//     broker has taken it up. Linux 7.4 has a flag against that, which is set but untried.
//   - A blocked unix connect goes on after a signal, so a retry may get EISCONN.
//   - A UDP connect gets EACCES unless one of the run's sockets is bound to that port,
//     and always on a kernel that lets anyone set a source route.
//   - SO_PEERCRED gives the supervisor's process id for a unix listener, for the client
//     of an allowed socket, and before Landlock 9 for any client.
//   - PR_SET_DUMPABLE to 0 does nothing, since the broker must read the caller. A program
//     that may be run but not read gets EPERM from brokered calls.
//   - Unless the network is open, only loopback addresses reach the command's listeners,
//     and no multicast group can be joined.
//   - Without tcp_diag, or before Landlock 9 unix_diag, the command can't reach its own
//     listeners of that kind.
//   - In /proc, a call follows only the caller's own fd and cwd links, and only at the
//     start of a path. prlimit sets limits only for the caller.
package broker

import (
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/sandbox/filter"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// Config is the part of a policy that the broker enforces.
type Config struct {
	// Writable holds paths, with no symlink, beneath which metadata may change.
	Writable []string
	// Hidden holds the paths beneath those that Landlock leaves out.
	Hidden []string
	// Stdin is the command's standard input, which was opened outside its view.
	Stdin   int
	Network plan.NetworkMode
	Ports   *Ports
	// Redirects leads a TCP connection to one loopback port to another.
	Redirects map[uint16]uint16
	Sockets   []HostSocket
	// Peers, if set, is the folder through which runs share their listeners.
	Peers string
	// LandlockSockets says that Landlock keeps the host's unix sockets out of reach.
	LandlockSockets bool
	// LandlockTruncate says that Landlock judges truncate. Otherwise the broker makes that call.
	LandlockTruncate bool
	// OwnDatagrams lets UDP pass between the run's sockets. Landlock must refuse all other UDP.
	OwnDatagrams bool
	// Moves has the broker make the renames and links that Landlock 1 refuses.
	Moves bool
	Watch bool
	// Writing, if set, is told when the command comes to rest and when it is about to change files again.
	Writing func(writing bool)
	// Report gets each refused or watched access once, before the call returns.
	Report func(record.Denial)
	// ReportEvery, if not zero, is how long it takes to forget what was reported.
	ReportEvery time.Duration
}

type broker struct {
	Config
	listener int
	stdin    unix.Stat_t
	owned    owners
	// ownUDP is kept apart, since every name look-up makes a UDP socket.
	ownUDP owners
	// udp is held from tying a UDP socket to loopback until it is used, since a disconnect unties it.
	udp sync.Mutex
	// witness is nil unless Writing is set.
	witness *witness
	// idle counts the workers that wait for a call.
	idle atomic.Int32

	mu       sync.Mutex
	reported map[record.Denial]bool
	// since is when reported was last emptied.
	since time.Time
}

// Serve answers notifications in the background for the life of the process. It returns
// a function that reports whether the command is known to have made no call that changes a file.
func Serve(listener int, c Config) (onlyRead func() bool) {
	b := &broker{Config: c, listener: listener, owned: owners{dir: c.Peers}, reported: map[record.Denial]bool{}}
	_ = unix.Fstat(c.Stdin, &b.stdin)
	if c.Writing != nil {
		b.witness = newWitness(c.Writing)
	}
	// From Linux 6.6 this halves the cost of a call.
	_ = unix.IoctlSetInt(listener, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	b.addWorker()
	return func() bool { return b.witness != nil && b.witness.sawNothing() }
}

func (b *broker) addWorker() {
	b.idle.Add(1)
	go b.work()
}

// work answers calls on a thread of its own, which has no more rights than the
// command. One worker always waits, so that a slow call holds up no other.
func (b *broker) work() {
	runtime.LockOSThread() // never unlocked: the thread ends with the worker
	dropFailed := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &new([2]unix.CapUserData)[0])
	var c call
	for passed := 0; ; {
		c = call{listener: b.listener}
		if err := ioctl(b.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&c.notification)); err != nil {
			if b.allCallersGone() {
				return
			}
			continue // the caller was interrupted or killed
		}
		if dropFailed == nil && b.passes(&c) {
			c.reply(errContinue)
			passed++
			if passed > passesAlone && b.retire() {
				return
			}
			continue
		}
		passed = 0
		if b.idle.Add(-1) == 0 {
			b.addWorker()
		}
		err := dropFailed
		if err == nil {
			err = b.answer(&c)
		}
		c.release()
		// Counted before the reply, or the caller's next call would find no one idle and start a thread.
		const spareWorkers = 2
		stay := b.idle.Load() < spareWorkers
		if stay {
			b.idle.Add(1)
		}
		c.reply(err)
		if !stay {
			return
		}
	}
}

// passesAlone is how many calls in a row must pass before a spare worker is given up.
// The kernel wakes every waiting worker for each call, but a new thread costs many calls.
const passesAlone = 64

// passes reports whether a call was only for the witness to see, and it has. That never waits, so it needs no spare worker.
func (b *broker) passes(c *call) bool {
	name := c.name()
	needsWork := b.Watch || b.Moves && slices.Contains(moveCalls, name) || name == "truncate" && !b.LandlockTruncate
	return b.witness != nil && !needsWork && slices.Contains(filter.Witnessed, name) && b.witness.pass(c)
}

// retire takes a worker off the count of those that wait, unless it is the last.
func (b *broker) retire() bool {
	idle := b.idle.Load()
	return idle > 1 && b.idle.CompareAndSwap(idle, idle-1)
}

// allCallersGone reports whether the last confined process has gone.
func (b *broker) allCallersGone() bool {
	fds := []unix.PollFd{{Fd: int32(b.listener)}}
	n, _ := unix.Poll(fds, 0)
	return n > 0 && fds[0].Revents&(unix.POLLHUP|unix.POLLNVAL) != 0
}

func (c *call) name() string { return filter.Name(runtime.GOARCH, int(c.number)) }

func (b *broker) answer(c *call) error {
	switch name := c.name(); name {
	case "socket":
		return b.udpSocket(c)
	case "socketpair":
		return c.datagramPair()
	case "listen":
		return b.listen(c)
	case "connect":
		return b.connect(c)
	case "sendto":
		return b.sendTo(c)
	case "sendmsg":
		return b.sendMessage(c, c.int(2))
	case "sendmmsg":
		return b.sendMessages(c)
	default:
		if b.witness != nil {
			b.witness.enter(c)
			defer b.witness.leave()
		}
		if name == "truncate" && b.LandlockTruncate {
			return errContinue
		}
		if target, change, ok := metadataCall(name, c); ok {
			return b.changeMetadata(c, target, change)
		}
		watched := b.Watch && b.watch(name, c)
		if b.Moves && slices.Contains(moveCalls, name) {
			return b.move(name, c)
		}
		if watched || b.witness != nil && slices.Contains(filter.Witnessed, name) {
			return errContinue
		}
		return unix.ENOSYS
	}
}

func (b *broker) report(access record.Access, target string) {
	b.reportOnce(record.Denial{Access: access, Target: target})
}

// refuseConnect gives a reason only if the listener may have been the command's own.
func (b *broker) refuseConnect(target string, cause error) error {
	d := record.Denial{Access: record.Connect, Target: target}
	if errors.Is(cause, errNoDiagnostics) {
		d.Reason = "the kernel doesn't say who listens there; load its tcp_diag and unix_diag modules"
	}
	b.reportOnce(d)
	return unix.EACCES
}

func (b *broker) reportOnce(d record.Denial) {
	most := 1000 // so that a scan can't fill the disk
	if b.Watch {
		most = 500_000
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ReportEvery > 0 && time.Since(b.since) >= b.ReportEvery {
		clear(b.reported)
		b.since = time.Now()
	}
	if !b.reported[d] && len(b.reported) < most {
		b.reported[d] = true
		b.Report(d)
	}
}

// CanReadMemory reports whether this process may use process_vm_readv. A container's filter may forbid it.
func CanReadMemory() bool {
	_, _, errno := unix.Syscall6(unix.SYS_PROCESS_VM_READV, uintptr(os.Getpid()), 0, 0, 0, 0, 0)
	return errno == 0 && !ptraceForbidden()
}

// CanTakeSockets reports whether this process may use pidfd_getfd.
func CanTakeSockets() bool {
	_, err := unix.PidfdGetfd(-1, 0, 0)
	return errors.Is(err, unix.EBADF)
}

// ptraceForbidden reports whether Yama keeps even a parent from its children.
func ptraceForbidden() bool {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	return len(scope) > 0 && scope[0] >= '2'
}
