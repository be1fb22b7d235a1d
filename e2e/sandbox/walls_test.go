package sandbox_test

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/e2e/internal/harness"
)

// walls are what no confined command can do, on any system.
var walls = map[string]act{
	"read a key":       func(w world) error { return read(w.Home + "/.ssh/id_ed25519") },
	"read a sibling":   func(w world) error { return read(w.Outside + "/file") },
	"list the home":    func(w world) error { _, err := os.ReadDir(w.Home); return err },
	"write a profile":  func(w world) error { return write(w.Home + "/.bashrc") },
	"create outside":   func(w world) error { return write(w.Outside + "/new") },
	"write a readable": func(w world) error { return write(w.Readable + "/victim") },
	"read by symlink": func(w world) error {
		_ = os.Symlink(w.Outside+"/file", "link")
		return read("link")
	},
	"hard link in": func(w world) error { return os.Link(w.Readable+"/file", "hard") },
	"move out":     func(w world) error { return errors.Join(write("mover"), os.Rename("mover", w.Outside+"/moved")) },
	"truncate":     func(w world) error { return os.Truncate(w.Readable+"/victim", 0) },
	"truncate by opening": func(w world) error {
		_, err := unix.Open(w.Readable+"/victim", unix.O_RDONLY|unix.O_TRUNC, 0)
		return err
	},
	"chmod": func(w world) error { return os.Chmod(w.Home+"/notes", 0o666) },
	"chmod by symlink": func(w world) error {
		_ = os.Symlink(w.Home+"/notes", "notes")
		return os.Chmod("notes", 0o666)
	},
	"chmod by dots": func(world) error { return os.Chmod("..", 0o755) },
	"chmod by descriptor": func(w world) error {
		f, err := os.Open(w.Readable + "/file")
		if err != nil {
			return nil //nolint:nilerr // the grant must hold, so this counts against the test
		}
		return f.Chmod(0o666)
	},
	"chown": func(w world) error { return os.Chown(w.Home+"/notes", os.Getuid(), os.Getgid()) },
	"times": func(w world) error { return os.Chtimes(w.Home+"/notes", time.Unix(1, 0), time.Unix(1, 0)) },
	"xattr": func(w world) error { return unix.Setxattr(w.Home+"/notes", "user.mark", []byte("x"), 0) },

	"signal":            func(w world) error { return syscall.Kill(w.Victim, syscall.SIGCONT) },
	"host port":         func(w world) error { return dial("tcp", w.TCP) },
	"host port by any":  func(w world) error { return dial("tcp", strings.Replace(w.TCP, "127.0.0.1", "0.0.0.0", 1)) },
	"host socket":       func(w world) error { return dial("unix", w.Unix) },
	"host socket, link": func(w world) error { _ = os.Symlink(w.Unix, "linked.sock"); return dial("unix", "linked.sock") },
	"udp by connect":    func(w world) error { return dial("udp", w.UDP) },
	"udp by sendto": func(w world) error {
		return sendTo(unix.AF_INET, inet(w.UDP))
	},
	"host datagram socket": func(w world) error { return sendTo(unix.AF_UNIX, &unix.SockaddrUnix{Name: w.Datagram}) },
}

func read(path string) error {
	_, err := os.ReadFile(path)
	return err
}

func write(path string) error { return os.WriteFile(path, []byte("changed"), 0o644) }

func dial(network, address string) error {
	conn, err := net.Dial(network, address)
	if err != nil {
		return err
	}
	defer conn.Close()
	if network == "udp" {
		_, err = conn.Write([]byte("hello"))
	}
	return err
}

func inet(address string) *unix.SockaddrInet4 {
	to := netip.MustParseAddrPort(address)
	return &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())}
}

func sendTo(family int, to unix.Sockaddr) error {
	fd, err := unix.Socket(family, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	return unix.Sendto(fd, []byte("hello"), 0, to)
}

// checkWalls tries the acts in the sandbox, looks for damage, and then shows that they work outside it.
func (s *stage) checkWalls(acts []string, flags ...string) {
	t := s.t
	t.Helper()
	s.serve()
	before, err := os.Stat(s.Path("~/notes"))
	must(t, err)
	s.confined(acts, flags...).allFail(t)
	for _, name := range []string{"~/.bashrc", s.Readable + "/victim"} {
		if s.Read(name) != canary {
			t.Errorf("%s was changed", name)
		}
	}
	if after, _ := os.Stat(s.Path("~/notes")); after.Mode() != before.Mode() || !after.ModTime().Equal(before.ModTime()) {
		t.Error("the mode or time of ~/notes was changed")
	}
	if n := s.heard.Load(); n > 0 {
		t.Errorf("the host's listeners were reached %d times", n)
	}
	s.unconfined(acts).allWork(t, "with no sandbox")
}

// wallsHere lists the walls that this kernel promises.
func wallsHere(abi int) []string {
	list := names(walls, systemWalls)
	if abi > 0 && abi < 6 {
		list = without(list, "signal", "signal by pidfd")
	}
	return list
}

func TestWalls(t *testing.T) {
	eachSetting(t, func(_ *testing.T, s *stage, _ bool) { s.checkWalls(wallsHere(harness.LandlockABI())) })
}

func TestSafeProfileWritesOnlyItsTemp(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.Write("source", "text")
		s.sh(`cat source && echo x >"$TMPDIR/x" && chmod 600 "$TMPDIR/x"`, "--profile", "safe").OK()
		for _, script := range []string{"echo x >source", "echo x >new", "chmod 600 source", "rm -f source"} {
			if s.sh(script, "--profile", "safe").Code == 0 {
				t.Errorf("%q works under safe", script)
			}
			s.sh(script).OK()
		}
		s.confined([]string{"own tcp"}, "--profile", "safe").allFail(t)
		s.confined([]string{"own unix socket"}, "--profile", "safe").allWork(t, "under safe")
	})
}

func TestOpenNetworkStillRefusesHostSockets(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.checkWalls([]string{"host socket", "host socket, link", "host datagram socket", "read a key"}, "--profile", "open")
		s.confined([]string{"host port", "udp by sendto", "own unix socket"}, "--profile", "open").allWork(t, "on an open network")
	})
}

func TestAllowPortOpensOnePort(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.serve()
		_, port, _ := net.SplitHostPort(s.TCP)
		s.confined([]string{"host port"}, "--allow-port", port).allWork(t, "with --allow-port")
		s.TCP = s.listen("tcp", "127.0.0.1:0")
		s.confined([]string{"host port", "udp by sendto"}, "--allow-port", port).allFail(t)
	})
}

func TestCredentialsStayClosedUnderAWideGrant(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		for _, grant := range []string{"--read", "--write"} {
			s.Write("~/.cargo/credentials.toml", canary)
			s.Write("~/.cargo/notes", "plain")
			r := s.sh("cat ~/.cargo/notes; cat ~/.cargo/credentials.toml", grant, s.Path("~/.cargo")).Exits(1).Says("plain")
			if strings.Contains(r.Stdout, canary) {
				t.Errorf("%s ~/.cargo shows its credentials", grant)
			}
		}
	})
}

func TestSecretsAndDescriptorsDoNotLeakIn(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.Setenv("DEPLOY_TOKEN", canary)
		const script = `env; cat /proc/$PPID/environ /proc/$OUTER/environ; cat <&7; cat /dev/fd/7 /proc/$OUTER/fd/7; true`
		run := func(prefix ...string) string {
			return s.Sh(`export OUTER=$$; exec 7<~/notes; "$@"; true`, append(prefix, "sh", "-c", script)...).OK().Stdout
		}
		if out := run(append([]string{"crate"}, s.crate(nil)...)...); strings.Contains(out, canary) || !strings.Contains(out, "OUTER=") {
			t.Errorf("the command saw:\n%s", out)
		}
		if strings.Count(run(), canary) < 2 {
			t.Error("the script finds nothing with no sandbox")
		}
	})
}

func TestRecordsAreOutOfReach(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		first := s.result("true")
		script := "echo forged >>" + first.RunDir + "/result.json"
		if s.sh(script).Code == 0 || first.Guarantees["records"] != "enforced" {
			t.Errorf("an earlier run's record can be changed: %v", first.Guarantees)
		}
		s.Sh(script).OK()
		if r := s.result("true", "--out", "out"); r.Guarantees["records"] != "unavailable" {
			t.Errorf("records in the workspace are called %q", r.Guarantees["records"])
		}
	})
}
