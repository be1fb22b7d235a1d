package sandbox_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/crate/e2e/internal/harness"
)

// eachABI runs test with all that the kernel has, and with a Landlock that knows nothing of unix sockets.
func (s *stage) eachABI(test func()) {
	for _, abi := range []int{min(8, harness.LandlockABI()), harness.LandlockABI()} {
		s.Setenv("CRATE_MAX_LANDLOCK_ABI", strconv.Itoa(abi))
		test()
	}
}

func TestAllowSocketOpensOneSocket(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.serve()
		s.eachABI(func() {
			for _, profile := range []string{"safe", "build"} {
				s.confined([]string{"host socket"}, "--profile", profile, "--allow-socket", s.Unix).allWork(t, "with --allow-socket")
			}
			s.confined([]string{"host socket, link", "own unix socket"}, "--allow-socket", s.Unix).allWork(t, "with --allow-socket")
			s.confined([]string{"host socket in the project", "host datagram socket", "host abstract socket", "host port"}, "--allow-socket", s.Unix).allFail(t)
			s.confined([]string{"host socket in the project"}, "--allow-socket", s.InProject).allWork(t, "with --allow-socket")
		})
		profile := s.Write("~/db.toml", fmt.Sprintf("extends = 'build'\nnetwork.sockets = ['%s', '~/none.sock']\n", s.Unix))
		s.decode(s.Run("crate", s.crate(s.line("host socket"), "--profile", profile)...).Says("none.sock does not exist")).allWork(t, "with a profile's socket")
	})
}

func TestAnotherSocketCannotTakeAnAllowedOnesPlace(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.serve()
		s.Unix = s.Path("allowed.sock")
		l, err := net.Listen("unix", s.Unix)
		must(t, err)
		defer l.Close()
		s.Own(s.Unix)
		swap := append([]string{"sh", "-c", `mv host.sock allowed.sock && "$@"`, "sh"}, s.line("host socket")...)
		s.Run("crate", s.crate(swap, "--allow-socket", s.Unix)...).OK()
		if s.heard.Load() > 0 {
			t.Error("the other socket was reached")
		}
		s.unconfined([]string{"host socket"})
		if !eventually(func() bool { return s.heard.Load() > 0 }) {
			t.Error("the other socket is not reached with no sandbox")
		}
	})
}

func TestBadSocketsAreRefusedAndRiskyOnesWarnedOf(t *testing.T) {
	t.Parallel()
	s := newStage(t, harness.New(t))
	socket := s.listen("unix", s.Account.Outside+"/docker.sock")
	must(t, os.Symlink(socket, s.Path("link")))
	for path, want := range map[string]string{
		"missing": "does not exist", s.Account.Outside: "name the socket in it, " + socket,
		s.Account.Outside + "/file": "is not a socket", "@name": "abstract", "link": "a symlink in the workspace",
	} {
		s.sh("touch ran", "--allow-socket", path).Exits(125).Says(want)
	}
	if s.Exists("ran") {
		t.Error("the command ran")
	}
	s.sh("true", "--allow-socket", socket).OK().Says("container engine", "outside the sandbox")
}

// daemon starts a server of the test's own, waits until ready succeeds, and returns how to stop it.
func (s *stage) daemon(ready string, program string, args ...string) (stop func()) {
	s.t.Helper()
	cmd := s.Command(program, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGINT) }
	must(s.t, cmd.Start())
	stop = func() { _, _ = cmd.Cancel(), cmd.Wait() }
	s.t.Cleanup(stop)
	if !eventually(func() bool { return s.Sh(ready).Code == 0 }) {
		s.t.Fatalf("%s did not start", program)
	}
	return stop
}

func TestRedisOnASocketAcrossARestart(t *testing.T) {
	harness.NeedProgram(t, "redis-server", "redis-cli")
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		dir := harness.DirIn(t, "/tmp")
		s.Own(dir)
		socket := dir + "/redis.sock"
		ping := "redis-cli -s " + socket + " ping"
		start := func() func() {
			return s.daemon(ping, "redis-server", "--port", "0", "--unixsocket", socket, "--save", "", "--dir", dir)
		}
		stop := start()
		s.sh(ping).Exits(1)
		term := s.Terminal(s.Command("crate", s.crate([]string{"sh", "-c", "test -S " + socket + " && " + ping + "; read -r _; " + ping}, "--allow-socket", socket)...))
		term.Expect("PONG")
		stop()
		start()
		term.Type("\n")
		term.Expect("PONG")
		term.Wait().OK()
	})
}

func TestPostgresKnowsTheUserOnItsSocket(t *testing.T) {
	t.Parallel()
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	harness.Need(t, len(servers) > 0, "Debian's postgresql")
	s := newStage(t, harness.NewOrdinary(t))
	bin, data := filepath.Dir(servers[0]), s.Account.Outside+"/data"
	if harness.IsRoot() {
		// The server wants a name for its user, and the tests' ordinary one has none.
		shim, _ := filepath.Glob("/usr/lib/*/libnss_wrapper.so")
		harness.Need(t, len(shim) > 0, "libnss-wrapper")
		s.Setenv("LD_PRELOAD", shim[0])
		s.Setenv("NSS_WRAPPER_PASSWD", s.Write(s.Readable+"/passwd", fmt.Sprintf("tester:x:%d:%[1]d::/:/bin/sh\n", harness.OrdinaryID)))
		s.Setenv("NSS_WRAPPER_GROUP", "/etc/group")
	}
	s.Run(bin+"/initdb", "--no-sync", "--auth=peer", data).OK()
	query := bin + "/psql -U $(id -un) -h " + s.Account.Outside + " -Atc 'select 6*7' postgres"
	s.daemon(query, servers[0], "-D", data, "-k", s.Account.Outside, "-c", "listen_addresses=", "-F")
	s.sh(query, "--env", "NSS_*", "--env", "LD_PRELOAD").Exits(2).Says("Permission denied")
	s.eachABI(func() {
		s.sh(query, "--env", "NSS_*", "--env", "LD_PRELOAD", "--allow-socket", s.Account.Outside+"/.s.PGSQL.5432").OK().Says("42")
	})
}

const leakyProgram = `#include <stdio.h>
#include <stdlib.h>
int twice(int n) { return 2 * n; }
int main(void) { char *lost = malloc(77); lost = 0; printf("got %d\n", twice(21)); }
`

func TestDebuggers(t *testing.T) {
	t.Parallel()
	harness.NeedProgram(t, "cc", "gdb", "strace")
	s := newStage(t, harness.NewOrdinary(t))
	s.Write("leak.c", leakyProgram)
	s.Sh("cc -g -o plain leak.c && cc -g -fsanitize=leak -o leaky leak.c").OK()
	for script, want := range map[string]string{
		"gdb -nx -batch -ex 'break twice' -ex run -ex 'set var n = 50' -ex continue ./plain": "got 100",
		"strace -f -e trace=chmod,fchmodat sh -c 'chmod 644 leak.c; true'":                   `"leak.c", 0644)`,
		"./leaky": "77 byte(s) leaked",
	} {
		s.sh(script, "--allow-debug").Says(want)
		if r := s.sh(script); strings.Contains(r.Stdout+r.Stderr, want) {
			t.Errorf("with no grant: %s", r)
		}
	}
}

// askToBeTraced makes the supervisor its tracer, and then gets a signal, which stops it until the tracer acts.
func askToBeTraced(world) error {
	runtime.LockOSThread()
	if _, _, errno := unix.RawSyscall(unix.SYS_PTRACE, unix.PTRACE_TRACEME, 0, 0); errno != 0 {
		return errno
	}
	return unix.Tgkill(os.Getpid(), unix.Gettid(), unix.SIGWINCH)
}

func TestDebuggingStaysInsideTheRun(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.Setenv("CRATE_MAX_LANDLOCK_ABI", "1")
		s.confined([]string{"trace the parent"}, "--allow-debug").allFail(t)
		s.confined([]string{"ask to be traced"}, "--allow-debug").allWork(t, "with --allow-debug")
		s.checkWalls([]string{"trace another", "read an environment"}, "--allow-debug")
	})
}
