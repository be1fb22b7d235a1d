package sandbox_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/crate/e2e/internal/harness"
	"example.com/crate/pkg/record"
)

// scenes are acts that a test watches while they run.
var scenes = map[string]act{
	// detach leaves a grandchild in a session of its own, which holds a lock while it lives.
	"detach": func(world) error {
		lock, err := os.Create("lock")
		if err != nil {
			return err
		}
		cmd := exec.Command("sh", "-c", `exec 3<&0; (trap '' TERM HUP INT; exec sleep 120) <&3 & echo $! >pid`)
		cmd.Stdin, cmd.SysProcAttr = lock, &syscall.SysProcAttr{Setsid: true}
		return errors.Join(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX), cmd.Run(), lock.Close())
	},
	"ignore SIGTERM": func(world) error { signal.Ignore(syscall.SIGTERM); return nil },
	"wait": func(world) error {
		fmt.Println("ready")
		time.Sleep(2 * time.Minute)
		return nil
	},
	"serve": func(world) error {
		l, err := net.Listen("tcp", ":0")
		if err != nil {
			return err
		}
		_, port, _ := net.SplitHostPort(l.Addr().String())
		fmt.Println(port)
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			_, _ = conn.Write([]byte("served"))
			_ = conn.Close()
		}
		return nil
	},
}

// start runs crate in the background, and returns once the command has printed a line.
func (s *stage) start(args []string) (*exec.Cmd, string) {
	s.t.Helper()
	cmd := s.Command("crate", args...)
	out, err := cmd.StdoutPipe()
	must(s.t, err)
	must(s.t, cmd.Start())
	s.t.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	line, err := bufio.NewReader(out).ReadString('\n')
	must(s.t, err)
	return cmd, strings.TrimSpace(line)
}

// survivor reports whether the detached process still holds its lock.
func (s *stage) survivor() bool {
	f, err := os.Open(s.Path("lock"))
	must(s.t, err)
	defer f.Close()
	return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
}

func eventually(done func() bool) bool {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func (s *stage) checkRecords(dir string) {
	s.t.Helper()
	for _, name := range []string{record.PlanFile, record.ResultFile, record.StdoutFile, record.StderrFile, record.AuditFile, record.DiffFile} {
		if !s.Exists(filepath.Join(dir, name)) {
			s.t.Errorf("the run left no %s", name)
		}
	}
}

func TestADetachedProcessSurvivesWithNoSandbox(t *testing.T) {
	t.Parallel()
	s := newStage(t, harness.New(t))
	s.unconfined([]string{"detach"}).allWork(t, "with no sandbox")
	if !s.survivor() {
		t.Error("the scene leaves no survivor, so the other tests prove nothing")
	}
	s.Sh(`kill -KILL "$(cat pid)"`).OK()
}

func TestNoSurvivors(t *testing.T) {
	harness.Need(t, endsEveryProcess, "a subreaper")
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		out := s.Account.Outside + "/out"
		s.Run("crate", s.crate(s.line("detach"))...).OK().Says("ended 1 background process")
		if s.survivor() {
			t.Error("a process survived a normal end")
		}
		for sig, code := range map[syscall.Signal]int{syscall.SIGTERM: 143, syscall.SIGINT: 130, syscall.SIGHUP: 129, syscall.SIGKILL: 137} {
			if signal.Ignored(sig) {
				continue // as under nohup, or in a shell's background job
			}
			cmd, _ := s.start(s.crate(s.line("detach", "wait"), "--out", out))
			if !s.survivor() {
				t.Fatal("the scene has no detached process")
			}
			must(t, cmd.Process.Signal(sig))
			if got, _ := harness.ExitCode(cmd.Wait()); got != code {
				t.Errorf("after %v the exit code is %d, want %d", sig, got, code)
			}
			if sig != syscall.SIGKILL {
				s.checkRecords(out)
			} else {
				eventually(func() bool { return !s.survivor() })
			}
			if s.survivor() {
				t.Errorf("a process survived %v", sig)
			}
		}
		if !eventually(func() bool { left, _ := os.ReadDir(s.Getenv("TMPDIR")); return len(left) == 0 }) {
			t.Error("a temp folder was left behind")
		}
	})
}

func TestTimeoutEndsACommandThatIgnoresIt(t *testing.T) {
	harness.Need(t, endsEveryProcess, "a subreaper")
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		out := s.Account.Outside + "/out"
		s.Write("lock", "")
		s.Run("crate", s.crate(s.line("ignore SIGTERM", "detach", "wait"), "--timeout", "1s", "--out", out)...).Exits(124).Says("timed out after 1s")
		if s.survivor() {
			t.Error("a process survived a timeout")
		}
		s.checkRecords(out)
	})
}

func TestTheHostReachesADevServer(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		_, port := s.start(s.crate(s.line("serve")))
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		must(t, err)
		defer conn.Close()
		if got, _ := io.ReadAll(conn); string(got) != "served" {
			t.Errorf("the server said %q", got)
		}
	})
}

func TestAgentRunsShareListenersAndTemp(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		_, port := s.start(s.crate(s.line("serve"), "--agent"))
		s.TCP = "127.0.0.1:" + port
		s.confined([]string{"host port"}, "--agent").allWork(t, "beside another agent run")
		s.confined([]string{"host port"}).allFail(t)
		s.TCP = s.listen("tcp", "127.0.0.1:0")
		s.confined([]string{"host port"}, "--agent").allFail(t)

		if r := s.sh(`echo kept >"$TMPDIR/shared"`, "--agent").OK(); r.Stderr != "" {
			t.Errorf("an agent's run added text: %s", r.Stderr)
		}
		s.sh(`cat "$TMPDIR/shared"`, "--agent").OK().Says("kept")
		s.sh(`cat "$TMPDIR/shared"`).Exits(1)
	})
}
