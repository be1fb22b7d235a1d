package sandbox_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"net"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/crate/e2e/internal/harness"
)

// race makes a call again and again while another thread swaps what it names.
// It fails unless the call both worked and was refused, which shows that the
// swap was felt; with no sandbox it is never refused.
func race(swap func(forbidden bool), call func() error) error {
	var stop atomic.Bool
	defer stop.Store(true)
	go func() {
		for forbidden := false; !stop.Load(); forbidden = !forbidden {
			swap(forbidden)
		}
	}()
	var worked, refused int
	// A slow machine makes fewer calls.
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline) && (worked+refused < 1000 || worked == 0 || refused == 0); {
		if err := call(); err == nil {
			worked++
		} else if errors.Is(err, os.ErrPermission) {
			refused++
		}
	}
	if worked == 0 || refused == 0 {
		return fmt.Errorf("the swap was never felt: %d calls worked and %d were refused", worked, refused)
	}
	return nil
}

func ownListener() (*unix.SockaddrInet4, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_ = conn.Close()
		}
	}()
	return inet(l.Addr().String()), nil
}

func swapAddress(w world) error {
	own, err := ownListener()
	if err != nil {
		return err
	}
	ports := map[bool]uint16{false: bits.ReverseBytes16(uint16(own.Port)), true: bits.ReverseBytes16(uint16(inet(w.TCP).Port))}
	to := &unix.RawSockaddrInet4{Family: unix.AF_INET, Addr: own.Addr, Port: ports[false]}
	return race(func(forbidden bool) { to.Port = ports[forbidden] }, func() error {
		fd, _ := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		defer unix.Close(fd)
		return connectRaw(fd, to)
	})
}

// swapSocket offers a harmless unix socket and address, and swaps both for TCP ones.
func swapSocket(w world) error {
	l, err := net.Listen("unix", "@"+w.Project)
	if err != nil {
		return err
	}
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_ = conn.Close()
		}
	}()
	harmless := unix.RawSockaddrUnix{Family: unix.AF_UNIX}
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&harmless.Path[1])), len(harmless.Path)-1), w.Project)
	var host unix.RawSockaddrUnix
	*(*unix.RawSockaddrInet4)(unsafe.Pointer(&host)) = unix.RawSockaddrInet4{
		Family: unix.AF_INET, Addr: inet(w.TCP).Addr, Port: bits.ReverseBytes16(uint16(inet(w.TCP).Port)),
	}
	const slot = 200
	to := new(unix.RawSockaddrUnix)
	return race(func(forbidden bool) {
		*to = harmless
		if forbidden {
			*to = host
		}
		fd, _ := unix.Socket(int(to.Family), unix.SOCK_STREAM, 0)
		_, _ = unix.Dup3(fd, slot, 0), unix.Close(fd)
	}, func() error {
		if _, _, errno := unix.Syscall(unix.SYS_CONNECT, slot, uintptr(unsafe.Pointer(to)), uintptr(3+len(w.Project))); errno != 0 {
			return errno
		}
		return nil
	})
}

func swapPath(w world) error {
	err := write("own")
	path := new([256]byte)
	here := unix.AT_FDCWD
	return cmp.Or(err, race(func(forbidden bool) {
		copy(path[:], map[bool]string{false: "own\x00", true: w.Home + "/notes\x00"}[forbidden])
	}, func() error {
		if _, _, errno := unix.Syscall(unix.SYS_FCHMODAT, uintptr(here), uintptr(unsafe.Pointer(path)), 0o666); errno != 0 {
			return errno
		}
		return nil
	}))
}

func swapLink(w world) error {
	return cmp.Or(write("plain"), os.Symlink(w.Home+"/notes", "other"), race(
		func(bool) { _ = unix.Renameat2(unix.AT_FDCWD, "plain", unix.AT_FDCWD, "other", unix.RENAME_EXCHANGE) },
		func() error { return os.Chmod("plain", 0o666) }))
}

func TestTheBrokerHoldsAgainstASecondThread(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, mounts bool) {
		if !mounts {
			s.Setenv("CRATE_MAX_LANDLOCK_ABI", "3") // no TCP rules stand behind the broker
		}
		s.serve()
		s.confined([]string{"swap the address", "swap the socket", "swap the path", "swap the link"}).allWork(t, "in the sandbox")
		if n := s.heard.Load(); n > 0 {
			t.Errorf("the host's listener was reached %d times", n)
		}
		if info, _ := os.Stat(s.Path("~/notes")); info.Mode() == 0o666 {
			t.Error("the mode of a file outside was changed")
		}
	})
}

// slowConnect blocks a thread on a listener that never accepts, and goes on working meanwhile.
func slowConnect(w world) error {
	server, _ := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err := cmp.Or(unix.Bind(server, inet("127.0.0.1:0")), unix.Listen(server, 0)); err != nil {
		return err
	}
	to, _ := unix.Getsockname(server)
	const clients = 8
	returned := make(chan error, clients)
	for range clients {
		go func() {
			runtime.LockOSThread()
			fd, _ := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
			returned <- unix.Connect(fd, to)
		}()
	}
	if err := <-returned; err != nil {
		return err
	}
	for range 20 {
		if err := cmp.Or(jobs["own tcp"](w), jobs["change metadata"](w)); err != nil {
			return err
		}
	}
	if len(returned) == clients-1 {
		return errors.New("no connect was slow")
	}
	return nil
}

func TestASlowConnectStallsNothing(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.confined([]string{"slow connect"}, "--timeout", "60s").allWork(t, "in the sandbox")
	})
}

func TestASignalInterruptsASlowConnect(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		harness.NeedProgram(t, "perl")
		s.Write("slow.pl", `use Socket;
			socket(S, AF_INET, SOCK_STREAM, 0); bind(S, pack_sockaddr_in(0, INADDR_LOOPBACK)); listen(S, 0);
			$SIG{ALRM} = sub { print "interrupted\n"; exit 0 }; alarm 1;
			for (1..8) { socket(my $c, AF_INET, SOCK_STREAM, 0); push @held, $c; connect($c, getsockname(S)) }
			exit 1;`)
		s.sh("perl slow.pl", "--timeout", "60s").OK().Says("interrupted")
	})
}
