package sandbox_test

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// jobs are everyday work that must go on as if there were no sandbox.
var jobs = map[string]act{
	"own tcp":           func(world) error { return roundTrip("tcp", "127.0.0.1:0", "") },
	"own tcp, ipv6":     func(world) error { return ifIPv6(func() error { return roundTrip("tcp", "[::1]:0", "") }) },
	"own tcp, wildcard": func(world) error { return roundTrip("tcp", ":0", "127.0.0.1") },
	"own tcp, by any":   func(world) error { return roundTrip("tcp4", ":0", "0.0.0.0") },
	"own unix socket":   func(world) error { return roundTrip("unix", os.TempDir()+"/own.sock", "") },
	"own relative unix": func(world) error { return roundTrip("unix", "own.sock", "") },
	"own tcp, blocking": func(world) error {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer l.Close()
		fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM, 0)
		return cmp.Or(err, retry(func() error { return unix.Connect(fd, inet(l.Addr().String())) }))
	},
	"own tcp, many threads": func(world) error {
		errs := make([]error, 32)
		var wg sync.WaitGroup
		for i := range errs {
			wg.Go(func() { errs[i] = roundTrip("tcp", "127.0.0.1:0", "") })
		}
		wg.Wait()
		return errors.Join(errs...)
	},
	"closed socket refuses": func(world) error {
		l, err := net.ListenUnix("unix", &net.UnixAddr{Name: "stale.sock"})
		if err != nil {
			return err
		}
		l.SetUnlinkOnClose(false)
		_ = l.Close()
		defer os.Remove("stale.sock")
		return errors.Join(wants(dial("unix", "stale.sock"), syscall.ECONNREFUSED), wants(dial("unix", "none.sock"), syscall.ENOENT))
	},
	"rename across folders": func(world) error {
		defer os.RemoveAll("a")
		return errors.Join(os.MkdirAll("a/b", 0o755), write("a/b/f"), os.Rename("a/b/f", "a/f"), os.Link("a/f", "a/b/g"))
	},
	"change metadata": func(world) error {
		when := time.Unix(1_000_000_000, 123_456_000)
		defer os.Remove("meta")
		err := errors.Join(write("meta"), os.Truncate("meta", 3), os.Chmod("meta", 0o751), os.Chown("meta", os.Getuid(), -1),
			unix.Setxattr("meta", "user.mark", []byte("x"), 0), unix.Removexattr("meta", "user.mark"), os.Chtimes("meta", when, when))
		if info, _ := os.Stat("meta"); err == nil && (info.Mode() != 0o751 || !info.ModTime().Equal(when) || info.Size() != 3) {
			return fmt.Errorf("the file has mode %v, time %v and size %d", info.Mode(), info.ModTime(), info.Size())
		}
		return errors.Join(err, wants(os.Chmod("missing", 0o600), syscall.ENOENT))
	},
	"change a link, not its target": func(w world) error {
		defer os.Remove("out")
		return errors.Join(os.Symlink(w.Home+"/notes", "out"), os.Lchown("out", os.Getuid(), -1), unix.Lutimes("out", make([]unix.Timeval, 2)))
	},
	"new terminal": func(world) error {
		_, slave, err := pty.Open()
		return cmp.Or(err, pty.Setsize(slave, &pty.Winsize{Rows: 1, Cols: 1}))
	},
	"list interfaces": func(world) error { _, err := net.Interfaces(); return err },
	"socket pair":     func(world) error { _, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0); return err },
}

// roundTrip serves and reaches a listener, by another host name if one is given.
func roundTrip(network, address, host string) error {
	l, err := net.Listen(network, address)
	if err != nil {
		return err
	}
	defer l.Close()
	address = l.Addr().String()
	if host != "" {
		_, port, _ := net.SplitHostPort(address)
		address = net.JoinHostPort(host, port)
	}
	if err := dial(network, address); err != nil {
		return err
	}
	conn, err := l.Accept()
	if err != nil {
		return err
	}
	return conn.Close()
}

func ifIPv6(try func() error) error {
	if err := try(); !errors.Is(err, syscall.EADDRNOTAVAIL) && !errors.Is(err, syscall.EAFNOSUPPORT) {
		return err
	}
	return nil
}

// retry repeats a raw call that one of the Go runtime's signals interrupted.
func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func wants(err error, errno syscall.Errno) error {
	if errors.Is(err, errno) {
		return nil
	}
	return fmt.Errorf("got %v, want %v", err, errno) //nolint:errorlint // err may be nil
}

func TestJobs(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.confined(names(jobs, systemJobs)).allWork(t, "in the sandbox")
	})
}

func TestArgumentsAndEnvironmentArriveUnchanged(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		const odd = "caf\xe9 'q' \"d\" $(x) `y` \\ \n--profile"
		s.Setenv("ODD", odd)
		r := s.Run("crate", s.crate([]string{"sh", "-c", `printf '%s|%s|%s' "$1" "$2" "$ODD"`, "sh", odd, ""})...).OK()
		if r.Stdout != odd+"||"+odd {
			t.Errorf("the command got %q", r.Stdout)
		}
	})
}
