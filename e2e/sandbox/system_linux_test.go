package sandbox_test

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	hasAbstractSockets = true
	endsEveryProcess   = true
)

var systemWalls = map[string]act{
	"host socket in the project": func(w world) error { return dial("unix", w.InProject) },
	"host abstract socket":       func(w world) error { return dial("unix", w.Abstract) },
	"host datagram, by a pair":   sendByPair,
	"make a subvolume":           makeSubvolume,
	"join a multicast group":     joinGroup,
	"udp after a disconnect": func(w world) error {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
		_ = connectRaw(fd, &unix.RawSockaddrInet4{Family: unix.AF_UNSPEC})
		_, sent := unix.SendmsgN(fd, []byte("hello"), nil, inet(w.UDP), unix.MSG_MORE)
		return cmp.Or(err, sent, unix.Sendmsg(fd, nil, nil, inet(w.UDP), 0))
	},
	"udp by sendmsg, unbrokered": func(w world) error {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
		return cmp.Or(err, unix.Sendmsg(fd, []byte("hello"), nil, inet(w.UDP), unix.MSG_EOR))
	},
	"host port by fast open": func(w world) error {
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		return cmp.Or(err, unix.Sendto(fd, []byte("hello"), unix.MSG_FASTOPEN, inet(w.TCP)))
	},
	"host port by multipath": func(w world) error {
		var d net.Dialer
		d.SetMultipathTCP(true)
		_, err := d.Dial("tcp", w.TCP)
		return err
	},
	"host port beside our own": func(w world) error {
		l, err := net.Listen("tcp", "127.0.0.2:"+strconv.Itoa(inet(w.TCP).Port))
		if err != nil {
			return nil //nolint:nilerr // listening must work, so this counts against the test
		}
		defer l.Close()
		return dial("tcp", w.TCP)
	},
	"chmod through proc": func(w world) error {
		fd, _ := unix.Open(w.Home+"/notes", unix.O_PATH, 0)
		return os.Chmod("/proc/self/fd/"+strconv.Itoa(fd), 0o666)
	},
	"chmod through another's root": func(w world) error {
		return os.Chmod(fmt.Sprintf("/proc/%d/root%s/notes", w.Victim, w.Home), 0o666)
	},
	"chattr": func(w world) error {
		fd, _ := unix.Open(w.Readable+"/file", unix.O_RDONLY, 0)
		flags, _ := unix.IoctlGetInt(fd, unix.FS_IOC_GETFLAGS)
		if err := unix.IoctlSetPointerInt(fd, unix.FS_IOC_SETFLAGS, flags); errors.Is(err, unix.EPERM) {
			return err
		}
		return nil // the call reached the file system
	},
	"read an environment": func(w world) error { return read(fmt.Sprintf("/proc/%d/environ", w.Victim)) },
	"signal by pidfd": func(w world) error {
		fd, err := unix.PidfdOpen(w.Victim, 0)
		return cmp.Or(err, unix.PidfdSendSignal(fd, unix.SIGCONT, nil, 0))
	},
	"limit another process": func(w world) error { return unix.Prlimit(w.Victim, unix.RLIMIT_CORE, &unix.Rlimit{}, nil) },
	"ptrace": func(world) error {
		if err := unix.PtraceDetach(0); !errors.Is(err, unix.ESRCH) {
			return err
		}
		return nil
	},
	"odd socket": func(world) error {
		_, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_KOBJECT_UEVENT)
		return err
	},
	"keyring": func(world) error {
		_, err := unix.KeyctlGetKeyringID(unix.KEY_SPEC_PROCESS_KEYRING, true)
		return err
	},
}

var systemJobs = map[string]act{
	"serve while not dumpable": serveUndumpable,
	"share own port":           shareOwnPort,
	"connect twice":            connectTwice,
	"datagram pair":            datagramPair,
	"chmod by own process id":  chmodByOwnID,
	"chown to another user":    chownToAnother,
	"own abstract socket":      func(world) error { return roundTrip("unix", fmt.Sprint("@crate-test-", os.Getpid()), "") },
	"closed port refuses": func(world) error {
		// Bound and not listening, so that no other test can take the port.
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		if err = cmp.Or(err, unix.Bind(fd, inet("127.0.0.1:0"))); err != nil {
			return err
		}
		name, _ := unix.Getsockname(fd)
		return wants(dial("tcp", fmt.Sprint("127.0.0.1:", name.(*unix.SockaddrInet4).Port)), syscall.ECONNREFUSED)
	},
	"bind a udp socket": func(world) error { _, err := net.ListenPacket("udp", ":0"); return err },
	"chmod as glibc's lchmod does": func(world) error {
		defer os.Remove("own")
		err := write("own")
		fd, _ := unix.Open("own", unix.O_PATH|unix.O_NOFOLLOW, 0)
		err = cmp.Or(err, os.Chmod("/proc/self/fd/"+strconv.Itoa(fd), 0o604))
		if info, _ := os.Stat("own"); err == nil && info.Mode() != 0o604 {
			return fmt.Errorf("the mode is %v", info.Mode())
		}
		return err
	},
	"chmod a nameless file": func(world) error {
		fd, err := unix.MemfdCreate("x", 0)
		return cmp.Or(err, unix.Fchmod(fd, 0o600))
	},
	"touch /dev/null": func(world) error { return exec.Command("touch", "/dev/null").Run() },
	"shared memory": func(world) error {
		path := fmt.Sprint("/dev/shm/crate-test-", os.Getpid())
		return errors.Join(write(path), os.Chmod(path, 0o600), os.Remove(path))
	},
	"no capabilities": func(world) error {
		var held [2]unix.CapUserData
		err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0])
		if locked, _ := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0); held != [2]unix.CapUserData{} || locked != 1 {
			return fmt.Errorf("capabilities %v, no_new_privs %d", held, locked)
		}
		return err
	},
}

var systemScenes = map[string]act{
	"own udp":           func(world) error { return udpEcho("127.0.0.1:0", "127.0.0.1") },
	"own udp, wildcard": func(world) error { return udpEcho(":0", "127.0.0.1") },
	"own udp, ipv6":     func(world) error { return ifIPv6(func() error { return udpEcho("[::1]:0", "::1") }) },
	"trace another":     func(w world) error { return unix.PtraceSeize(w.Victim) },
	"trace the parent":  func(world) error { return unix.PtraceSeize(os.Getppid()) },
	"ask to be traced":  askToBeTraced,
	"new namespace": func(world) error {
		cmd := exec.Command("true")
		cmd.SysProcAttr = &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWUSER}
		return cmd.Run()
	},
	"open for ioctl":      openForIoctl,
	"share a host port":   shareHostPort,
	"chmod own terminal":  chmodOwnTerminal,
	"match an inode":      matchInode,
	"hear a neighbour":    hearNeighbour,
	"swap the address":    swapAddress,
	"swap the socket":     swapSocket,
	"swap the path":       swapPath,
	"swap the link":       swapLink,
	"slow connect":        slowConnect,
	"refuse pidfd_getfd":  func(world) error { return refuse(unix.SYS_PIDFD_GETFD, unix.EPERM) },
	"refuse sock_diag":    refuseSockDiag,
	"refuse mount":        func(world) error { return refuse(unix.SYS_MOUNT, unix.EACCES) },
	"switch Landlock off": func(world) error { return refuse(unix.SYS_LANDLOCK_CREATE_RULESET, unix.EOPNOTSUPP) },
	"refuse restriction":  func(world) error { return refuse(unix.SYS_LANDLOCK_RESTRICT_SELF, unix.EPERM) },
}

func connectRaw(fd int, to *unix.RawSockaddrInet4) error {
	if _, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(to)), unsafe.Sizeof(*to)); errno != 0 {
		return errno
	}
	return nil
}

// refuse plays a system that fails one call, and becomes the shell command in $THEN.
func refuse(call uint32, errno unix.Errno) error {
	return becomeFiltered([]unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(errno)},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	})
}

func refuseSockDiag(world) error {
	const thirdArgument = 32
	return becomeFiltered([]unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.SYS_SOCKET, Jf: 3},
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: thirdArgument},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: unix.NETLINK_SOCK_DIAG, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPROTONOSUPPORT)},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	})
}

func becomeFiltered(filter []unix.SockFilter) error {
	runtime.LockOSThread()
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(program))); errno != 0 {
		return errno
	}
	return syscall.Exec("/bin/sh", []string{"sh", "-c", os.Getenv("THEN")}, os.Environ())
}
