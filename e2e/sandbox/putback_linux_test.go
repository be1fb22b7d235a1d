package sandbox_test

import (
	"bufio"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
	"example.com/crate/pkg/record"
)

// A pausedRun has run the first part of a script, and waits for a line before the second.
type pausedRun struct {
	*exec.Cmd
	resume io.Writer
	said   *strings.Builder
}

func (s *stage) pause(first, second string) pausedRun {
	s.t.Helper()
	r := pausedRun{Cmd: s.Command("crate", s.crate([]string{"sh", "-c", first + "; echo ready; read line; " + second})...), said: &strings.Builder{}}
	r.Stderr = r.said
	out, err := r.StdoutPipe()
	must(s.t, err)
	r.resume, err = r.StdinPipe()
	must(s.t, err)
	must(s.t, r.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	must(s.t, err)
	// A run's mark turns read-only once its command is known to rest.
	rests := eventually(func() bool {
		marks, _ := filepath.Glob(s.Path("~/.local/state/crate/workspaces/*/guards/*.run"))
		info, err := os.Stat(strings.Join(marks, ""))
		return err == nil && info.Mode() == fs.FileMode(0o400)
	})
	if !rests {
		s.t.Fatal("the command never came to rest")
	}
	s.Sh("sleep 0.05").OK() // the files' clock ticks coarsely
	return r
}

func (r pausedRun) finish() string {
	_, _ = io.WriteString(r.resume, "\n")
	_ = r.Wait()
	return r.said.String()
}

func TestThePersonsChangesStayAndTheCommandsGo(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.Write(".vscode/tasks.json", "old")
		s.Sh("git init -q").OK()
		r := s.pause("git config core.pager evil; echo evil >.mcp.json; touch built", "touch more; echo evil >>.vscode/tasks.json")
		s.Sh("echo mine >.vscode/tasks.json; echo mine >.git/hooks/pre-push; git config core.editor mine").OK()
		said := strings.Split(strings.TrimSpace(r.finish()), "\n")
		if last := said[len(said)-1]; !strings.Contains(last, "put back") || strings.Contains(last, "pre-push") {
			t.Errorf("the run said %q", said)
		}
		s.Sh(`! grep -r evil . && grep mine .vscode/tasks.json && grep mine .git/hooks/pre-push && git config core.editor`).OK()
	})
}

func TestWritingAtRestIsStillTheCommandsDoing(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.Write(".vscode/tasks.json", "mine")
		s.Sh("mkdir sub").OK()
		s.pause("exec 3>>.vscode/tasks.json 4>.mcp.json 5>sub/.mcp.json", "echo evil >&3; echo evil >&4; echo evil >&5").finish()
		s.Sh("! grep -r evil . && grep -r evil ~/.local/state/crate/runs/*/kept-3-*").OK()
		for _, change := range []string{"chmod +x .vscode/tasks.json", "rm .vscode/tasks.json", "mv .vscode gone", "ln -s evil .envrc", "truncate -s0 .vscode/tasks.json",
			`exec perl -e 'truncate ".vscode/tasks.json", 1'`} {
			if said := s.pause(":", change).finish(); !strings.Contains(said, "put back") {
				t.Errorf("after %s: %s", change, said)
			}
		}
	})
}

func TestTheNextRunFinishesThePutBack(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, _ bool) {
		s.Sh("git init -q").OK()
		r := s.pause("git config core.fsmonitor evil; echo evil >.envrc", ":")
		must(t, r.Process.Kill())
		r.finish()
		s.Sh("echo mine >.mcp.json; grep evil .envrc").OK()
		s.sh("true").OK().Says("was killed", "put back", ".envrc")
		s.Sh("! grep -r evil . && grep mine .mcp.json").OK()
	})
}

func TestATerminalIsAskedAboutWhatWasPutBack(t *testing.T) {
	t.Parallel()
	s := newStage(t, harness.NewOrdinary(t))
	for _, answer := range []string{"", "y"} {
		term := s.Terminal(s.Command("crate", s.crate([]string{"sh", "-c", "echo new >.mcp.json"})...))
		term.Expect("want them back?")
		term.Type(answer + "\n")
		term.Wait().OK()
		if s.Exists(".mcp.json") != (answer == "y") {
			t.Errorf("the answer %q was not followed", answer)
		}
	}
}

func TestATokenInGitsConfig(t *testing.T) {
	eachSetting(t, func(t *testing.T, s *stage, mounts bool) {
		s.Sh(`git init -q && git config http.extraheader "Authorization: $1" && git remote add origin "https://me:$1@example.com/r"`, canary).OK()
		r := s.sh("git status --short && git remote -v && cat .git/config").OK()
		if strings.Contains(r.Stdout, canary) == mounts || !mounts && !strings.Contains(r.Stderr, "credential in .git/config") {
			t.Error(r)
		}
		if level := s.result("true", "--profile", "safe").Guarantees[record.SecretFiles]; mounts != (level == record.Enforced) {
			t.Errorf("secret_files is %s", level)
		}
		if mounts {
			s.sh("git config a.b c").Says("holds a credential", "--read ")
		}
		s.sh("git config a.b c && cat .git/config", "--read", ".git/config").OK().Says(canary)
	})
}

func TestSecretsInBuildOutputUnderAnAgent(t *testing.T) {
	t.Parallel()
	harness.Need(t, harness.HasMountView(), "the mount view")
	s := newStage(t, harness.NewOrdinary(t))
	s.Write("target/classes/.env", canary)
	s.Sh("git init -q && echo target >.gitignore").OK()
	if r := s.result("cat target/classes/.env", "--agent"); r.ExitCode == 0 || r.Guarantees[record.SecretFiles] != record.Enforced {
		t.Errorf("the result is %+v", r)
	}
	s.Write("target/classes/deeper/.env", canary)
	if r := s.result("true", "--agent"); !strings.Contains(r.Gaps[record.SecretFiles], "deep in target") {
		t.Errorf("the result is %+v", r)
	}
}

func TestHusky(t *testing.T) {
	harness.NeedRegistry(t)
	harness.NeedProgram(t, "npm")
	s := newStage(t, harness.NewOrdinary(t))
	s.UseRegistry()
	s.Write("package.json", `{"scripts": {"prepare": "husky"}}`)
	s.Write(".husky/pre-commit", "echo the hook ran")
	s.Sh("git init -q && npm install --save-dev --ignore-scripts husky@9").OK()
	s.sh("npm run prepare", "--profile", "install").OK().Says("crate restore")
	s.Sh("crate apply --yes && crate restore --yes && git -c user.name=A -c user.email=a@example.com commit --allow-empty -m a").OK().Says("the hook ran")
	if r := s.result("npm run prepare >&2"); r.ExitCode != 0 || len(r.PutBack) > 0 {
		t.Errorf("installing it again: %+v", r)
	}
}
