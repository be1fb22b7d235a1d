package sandbox_test

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/crate/e2e/internal/harness"
)

// udpEcho sends on a connected socket, and answers once by sendto and once by sendmsg.
func udpEcho(address, host string) error {
	listener, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	defer listener.Close()
	server := listener.(*net.UDPConn)
	_, port, _ := net.SplitHostPort(server.LocalAddr().String())
	client, err := net.Dial("udp", net.JoinHostPort(host, port))
	if err != nil {
		return err
	}
	defer client.Close()
	deadline := time.Now().Add(time.Minute)
	_, _ = server.SetDeadline(deadline), client.SetDeadline(deadline)
	if _, err := client.Write([]byte("ping")); err != nil {
		return err
	}
	buffer := make([]byte, 16)
	_, from, err := server.ReadFromUDP(buffer)
	if err != nil {
		return err
	}
	_, first := server.WriteToUDP([]byte("one"), from)
	_, _, second := server.WriteMsgUDP([]byte("two"), nil, from)
	if err := cmp.Or(first, second); err != nil {
		return err
	}
	for _, want := range []string{"one", "two"} {
		if n, err := client.Read(buffer); string(buffer[:n]) != want {
			return errors.Join(fmt.Errorf("got %q, want %q", buffer[:n], want), err)
		}
	}
	return nil
}

func TestUDPBetweenTheRunsOwnSockets(t *testing.T) {
	harness.Need(t, harness.LandlockABI() >= 10, "Landlock 10")
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.confined([]string{"own udp", "own udp, wildcard", "own udp, ipv6"}).allWork(t, "in the sandbox")
		s.confined([]string{"own udp"}, "--profile", "safe").allFail(t)
		s.Setenv("CRATE_MAX_LANDLOCK_ABI", "9")
		s.confined([]string{"own udp"}).allFail(t)
	})
}

func TestAShellsPipesAreInherited(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		run := func(script string) harness.Result {
			return s.Run("bash", append([]string{"-c", script, "bash", "crate"}, s.crate(nil)...)...)
		}
		run(`"$@" cat <(echo pear) <(echo fig)`).OK().Says("pear\nfig")
		run(`"$@" sh -c 'cat <&3; echo plum >&4' 3< <(echo lime) 4>&1 | cat`).OK().Says("lime", "plum")
		const stray = `bash -c 'cat <&40' 40< <(echo ` + canary + `)`
		run(stray).OK().Says(canary)
		if r := run(`"$@" ` + stray); strings.Contains(r.Stdout, canary) {
			t.Errorf("a pipe that nothing names got in: %s", r)
		}
	})
}

func TestZshKeepsHereDocumentsInThePrivateFolder(t *testing.T) {
	harness.NeedProgram(t, "zsh")
	eachSetting(t, func(_ *testing.T, s *stage, _ bool) {
		s.Run("crate", s.crate([]string{"zsh", "-fc", "cat <<END\nspelled out\nEND"})...).OK().Says("spelled out")
	})
}

func TestVarTmpIsPrivate(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.HasMountView(), "the mount view")
	harness.EachUser(t, func(t *testing.T, a *harness.Account) {
		// The account may lie in /var/tmp, and a grant there keeps the host's.
		a.Cwd = harness.DirIn(t, "/tmp")
		a.Own(a.Cwd)
		hosts := harness.DirIn(t, "/var/tmp")
		plan := fmt.Sprintf(`{"schema": "plan.v1", "profile": "test", "workspace": %q, "filesystem": {"read": ["/usr", "/bin", "/lib"], "write": [%[1]q]}}`, a.Cwd)
		const script = `mkdir "$0" && echo staged >"$0/file" && chmod 600 "$0/file" && cat "$0/file"`
		a.Sh(`echo "$1" | crate-exec -- /bin/sh -c "$2" "$3"`, plan, script, hosts).OK().Says("staged")
		if a.Exists(hosts + "/file") {
			t.Error("the file is in the host's /var/tmp")
		}
	})
}

func TestALeftoverProcessCanClearUp(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.Write("housekeeping", "#!/bin/sh\ntrap ': >held; exit' TERM; sleep 60 & echo locked >held; wait\n")
		s.sh(`setsid ./housekeeping >/dev/null 2>&1 & until [ -s held ]; do sleep 0.01; done`).OK()
		if s.Read("held") != "" {
			t.Error("the process had no chance to clear up")
		}
	})
}

// Git detaches its housekeeping, which here is still in a hook when the commit returns.
func TestGitLeavesNoLock(t *testing.T) {
	t.Parallel()
	harness.NeedProgram(t, "git")
	s := newStage(t, harness.NewOrdinary(t))
	if !strings.Contains(s.Run("git", "help", "--config").Stdout, "maintenance.autoDetach") {
		t.Skip("maintenance detaches itself only from git 2.47")
	}
	s.Sh(`git init -q && for i in 1 2 3; do git commit -q --allow-empty -m $i && git repack -q; done &&
		git config gc.autoPackLimit 1 && git config maintenance.strategy gc && git config gc.recentObjectsHook 'touch busy; sleep 60' &&
		echo unreachable | git hash-object -w --stdin && touch -d '1 year ago' .git/objects/??/*`).OK()
	s.sh(`git commit -q --allow-empty -m due && for i in $(seq 600); do [ -e busy ] && exit; sleep 0.1; done; exit 1`).OK()
	for _, pattern := range []string{".git/*.lock", ".git/objects/*.lock", ".git/gc.pid", ".git/gc.log*"} {
		if left, _ := filepath.Glob(s.Path(pattern)); len(left) > 0 {
			t.Errorf("git left %q", left)
		}
	}
}

// An uncached 9p mount is what WSL's /mnt/c is. `make qemu` has one.
func TestGrantsHoldOnASharedFolder(t *testing.T) {
	t.Parallel()
	shared := os.Getenv("CRATE_TEST_9P")
	if shared == "" {
		t.Skip("CRATE_TEST_9P names no folder on 9p")
	}
	s := newStage(t, harness.New(t), "--no-mounts")
	dir := harness.DirIn(t, shared)
	for _, name := range []string{"project/own", "granted/file", "other/file"} {
		s.Write(dir+"/"+name, name)
	}
	s.Cwd = dir + "/project"
	s.sh("echo new >new && cat own new ../granted/file", "--read", dir+"/granted").OK().Says("granted/file", "shared with another system")
	s.sh("cat ../other/file").Exits(1)
	s.Sh("cat ../other/file").OK()
}

// One sandbox may hold an interactive session for a whole day.
func TestJobControlInsideOneRun(t *testing.T) {
	harness.NeedProgram(t, "less")
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.Write("page", strings.Repeat("line\n", 100)+"the last\n")
		s.Write("job", "#!/bin/sh\necho started; read -r word; echo \"got $word\"\n")
		s.Write("rc", "PS1='in> '")
		term := s.Terminal(s.Command("crate", s.crate([]string{"bash", "--noprofile", "--rcfile", "rc", "-i"})...))
		step := func(keys string, want ...string) {
			t.Helper()
			term.Type(keys)
			for _, text := range want {
				term.Expect(text)
			}
		}
		step("", "in> ")
		step("./job & wait; kill %1; while kill -0 $!; do sleep 0.1; done 2>/dev/null; echo ended $((1+1))\n", "ended 2", "in> ")
		step("./job\n", "started")
		step("\x1a", "Stopped", "in> ")
		step("fg\n", "./job")
		step("more\n", "got more", "in> ")
		step("./job\n", "started")
		step("\x03", "in> ")
		step("echo status $?\n", "status 130", "in> ")
		step("less page\n", "\x1b[?1049h", "page")
		step("G", "the last")
		// less notices a signal that comes just before it reads only at the next key.
		step("\x1a ", "\x1b[?1049l", "Stopped", "in> ")
		step("fg\n", "\x1b[?1049h", "the last")
		step("q", "\x1b[?1049l", "in> ")
		term.Resize(30, 100)
		step("until [ \"$(stty size)\" = '30 100' ]; do sleep 0.1; done; echo sized $((1+1))\n", "sized 2", "in> ")
		step("exit 0\n")
		term.Wait().OK()
	})
}

func TestKillingTheLauncherEndsAnInteractiveSession(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.Write("detach", "#!/bin/sh\nexec '"+strings.Join(s.line("detach"), "' '")+"'\n")
		cmd := s.Command("crate", s.crate([]string{"bash", "--noprofile", "--norc", "-i"})...)
		term := s.Terminal(cmd)
		term.Type("./detach; echo left $((1+1))\n")
		term.Expect("left 2")
		if !s.survivor() {
			t.Fatal("the scene has no detached process")
		}
		must(t, cmd.Process.Signal(syscall.SIGKILL))
		if !eventually(func() bool { return !s.survivor() }) {
			t.Error("a process survived")
		}
		if _, killed := errors.AsType[*exec.ExitError](cmd.Wait()); !killed {
			t.Error("crate was not killed")
		}
	})
}
