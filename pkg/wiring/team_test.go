package wiring

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/internal/client"
	"example.com/crate/internal/client/settings"
	"example.com/crate/pkg/hook"
)

const sharedFile, localFile = ".claude/settings.json", ".claude/settings.local.json"

// withSandbox adds the tools that --sandbox looks for.
func (s *site) withSandbox() *site {
	s.put("../my tools/crate-plan", "")
	s.put("../my tools/crate-exec", "")
	return s
}

func (s *site) track(name string) {
	s.t.Helper()
	cmd := exec.Command("sh", "-c", `git init -q && git add "$0"`, name)
	cmd.Dir = s.project
	s.must(cmd.Run())
}

func TestInitLeavesTrackedHooksToTheTeam(t *testing.T) {
	const released = `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "/opt/jo/quellis-stop", "args": []}]}]}}`
	for team, ownStop := range map[string]bool{"": false, released: true} {
		for _, o := range []Options{{Local: true}, {Sandbox: true}} {
			s := newSite(t).withSandbox()
			if team == "" {
				s.init(Options{})
			} else {
				s.put(sharedFile, team)
			}
			s.track(sharedFile)
			before := s.read(sharedFile)
			s.init(o)
			out := s.init(o)
			if s.read(sharedFile) != before || !strings.Contains(out, "git tracks it") {
				t.Errorf("%+v: the team's file is now %q:\n%s", o, s.read(sharedFile), out)
			}
			if strings.Contains(s.read(localFile), stop) != ownStop {
				t.Errorf("%+v: the hook must run once, but the local file is %s", o, s.read(localFile))
			}
			if s.read(localFile) != "" {
				s.uninstall()
			}
			if s.read(sharedFile) != before || s.read(localFile) != "" {
				t.Errorf("%+v: uninstall left %q and %q", o, s.read(sharedFile), s.read(localFile))
			}
		}
	}
}

func TestLocalSettingsLinkedToTheSharedOnes(t *testing.T) {
	s := newSite(t).withSandbox()
	s.put(sharedFile, `{"model": "a"}`)
	s.must(os.Symlink("settings.json", filepath.Join(s.project, localFile)))
	for range 3 {
		s.init(Options{Sandbox: true})
		if got := s.read(localFile); strings.Count(got, `/`+stop+`"`) != 1 || !strings.Contains(got, prefixVar) {
			t.Fatalf("got %s", got)
		}
	}
	s.track(sharedFile)
	err := Init(new(strings.Builder), Options{Project: s.project, Sandbox: true})
	if err == nil || !strings.Contains(err.Error(), "remove the link") {
		t.Errorf("a tracked file takes the prefix: %v", err)
	}
}

func TestCommittedHooksOnAnotherMachine(t *testing.T) {
	for _, c := range client.Guarded() {
		s := newSite(t)
		s.init(Options{Clients: []string{c.Name}})
		f, err := settings.Load(filepath.Join(s.project, c.Hooks.File))
		s.must(err)
		hooks := ourHooksIn(f)
		run := func(moment hook.Event, path string) (string, int) {
			for i, n := range needs(c, false) {
				if n.moment == moment {
					cmd := exec.Command("/bin/sh", "-c", hooks[i].command)
					cmd.Env, cmd.Stdin = []string{"PATH=/usr/bin:/bin:" + path}, strings.NewReader("reset --hard")
					out, _ := cmd.CombinedOutput()
					return string(out), cmd.ProcessState.ExitCode()
				}
			}
			return "", -1
		}
		moved := s.tools + " elsewhere"
		s.must(os.Rename(s.tools, moved))
		if out, code := run(hook.BeforeTool, moved); code != hook.ExitBlock {
			t.Errorf("%s with the tools on PATH: %d %s", c.Name, code, out)
		}
		if out, code := run(hook.BeforeTool, "/nowhere"); code != 0 || out != "" {
			t.Errorf("%s with no tools is held up: %d %s", c.Name, code, out)
		}
		if out, code := run(hook.SessionStart, "/nowhere"); code != 0 || !strings.Contains(out, "[quellis:not-installed]") || !json.Valid([]byte(out)) {
			t.Errorf("%s with no tools is not warned: %d %s", c.Name, code, out)
		}
	}
}

func TestCopilotGetsEachHookOnce(t *testing.T) {
	own := client.Named("copilot").Hooks.File
	for _, steps := range [][][]string{{{"claude"}, {"copilot"}}, {{"copilot"}, {"claude"}}, {{"copilot", "claude"}}} {
		s := newSite(t)
		out := ""
		for _, names := range steps {
			out = s.init(Options{Clients: names})
		}
		report, _ := s.doctor("copilot")
		if s.read(own) != "" || !strings.Contains(out, "it runs the hooks of Claude Code") || strings.Count(report, "blocks a canary") != 2 {
			t.Errorf("%v: its own file is %q:\n%s%s", steps, s.read(own), out, report)
		}
	}
}

func TestAChangedCommandNeedsNewTrust(t *testing.T) {
	s := newSite(t)
	s.put(".codex/hooks.json", `{"hooks": {"Stop": [{"hooks": [{"command": "/old/quellis-stop"}]}]}}`)
	var trust strings.Builder
	for _, event := range []string{"session_start", "pre_tool_use", "stop"} {
		fmt.Fprintf(&trust, "[hooks.state.'%s/.codex/hooks.json:%s:0:0']\ntrusted_hash = 'a'\n", s.project, event)
	}
	s.put("../home/.codex/config.toml", trust.String())
	for _, want := range []bool{true, false} {
		if out := s.init(Options{Clients: []string{"codex"}}); strings.Contains(out, "trust the hooks") != want {
			t.Errorf("want the step %v:\n%s", want, out)
		}
	}
}
