package report

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/pkg/pack"
	"example.com/crate/pkg/record"
)

// An agent writes real records and checkpoints, as crate agent does.
type agent struct {
	testing.TB
	place    checkpoint.Place
	run      *record.Run
	recorder *checkpoint.Recorder
	rules    *ledger.Rules
	tree     string
	started  time.Time
}

// files maps a path to its content. A path with none is deleted.
type files map[string]string

const cartTest = "package shop\n\nfunc TestTotal(t *testing.T) {\n\tif Total() != 3 {\n\t\tt.Fatal(\"wrong\")\n\t}\n}\n"

var project = files{"go.mod": "module shop\n", "cart.go": "package shop\n", "cart_test.go": cartTest, "README.md": "# shop\n", ".gitignore": ".env\n*.log\n"}

func newProject(t testing.TB, more files) *agent {
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("HOME", home)
	for _, name := range []string{"CRATE_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, "")
	}
	root := filepath.Join(home, "shop")
	must(t, exec.Command("git", "init", "-q", root).Run())
	a := &agent{TB: t, rules: ledger.NewRules(pack.Load(root))}
	a.place, err = checkpoint.Locate(root)
	must(t, err)
	a.write(project)
	a.write(more)
	return a
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startAgent(t testing.TB, more files) *agent {
	return newProject(t, more).start(record.AgentStarted{Client: "claude", Hooks: true})
}

func (a *agent) start(e record.AgentStarted) *agent {
	var err error
	a.started = time.Now()
	a.run, err = record.Start(a.place.Workspace, "")
	must(a, err)
	a.run.Audit(record.RunStarted{Command: []string{"/opt/bin/aider"}, Workspace: a.place.Workspace})
	a.recorder, err = checkpoint.Watch(a.place, a.run.ID, nil)
	must(a, err)
	e.Checkpoint = a.at(a.recorder.Began)
	must(a, a.run.MarkAgent(e))
	run, recorder := a.run, a.recorder
	a.Cleanup(func() {
		_, _ = recorder.Close()
		_ = run.Close()
	})
	return a
}

func (a *agent) at(p checkpoint.Point) record.Checkpoint {
	a.tree = p.Tree
	return record.Checkpoint{Tree: p.Tree, Seq: p.Seq, Step: p.Step}
}

func (a *agent) checkpoint(label string) record.Checkpoint {
	point, err := a.recorder.Step(label)
	must(a, err)
	return a.at(point)
}

func (a *agent) write(changes files) {
	for name, content := range changes {
		path := filepath.Join(a.place.Workspace, name)
		if content == "" {
			must(a, os.RemoveAll(path))
			continue
		}
		must(a, os.MkdirAll(filepath.Dir(path), 0o755))
		must(a, os.WriteFile(path, []byte(content), 0o644))
	}
}

func (a *agent) call(label string, claim record.CallClaim, changes files) {
	before := a.tree
	a.write(changes)
	a.run.Audit(record.ToolCall{Claimed: claim, TreeBefore: before, After: a.checkpoint(label)})
}

func (a *agent) edit(name, content string) {
	a.call("Edit "+name, record.CallClaim{Tool: "Edit", Paths: []string{name}}, files{name: content})
}

func (a *agent) shell(script, output string, exit int, changes files) {
	claim := record.CallClaim{Tool: "Bash", Command: script, Cwd: a.place.Workspace, Failed: exit != 0}
	for _, r := range a.rules.Classify(script, claim.Cwd, output, exit) {
		claim.Checks = append(claim.Checks, record.Check{Kind: r.Kind, Command: r.Command, Outcome: string(r.Outcome), Narrow: r.Narrow, Sign: r.Sign})
	}
	a.call(script, claim, changes)
}

const (
	goPassed = "ok  \tshop\t0.01s\n"
	goFailed = "--- FAIL: TestTotal (0.00s)\nFAIL\tshop\t0.01s\n"
)

func (a *agent) pass(script string) { a.shell(script, goPassed, 0, nil) }
func (a *agent) fail(script string) { a.shell(script, goFailed, 1, nil) }

func (a *agent) claim(words string) {
	a.run.Audit(record.GuardNote{Claimed: record.GuardClaim{Action: "fire", Hook: "Stop", Trigger: "evidence.completion-without-test-run", Match: words}})
}

func (a *agent) block(rule, match string) {
	a.run.Audit(record.GuardNote{Claimed: record.GuardClaim{Action: "fire", Hook: "PreToolUse", Trigger: rule, Match: match}})
}

func (a *agent) refuse(host string) {
	a.run.Audit(record.Denial{Access: record.Connect, Target: host + ":443", Reason: "not an allowed host", Flag: "--allow-host " + host})
}

func (a *agent) end() {
	_, err := a.recorder.Close()
	must(a, err)
	must(a, a.run.Finish(&record.Result{Status: record.Exited, Started: a.started, DurationMS: time.Since(a.started).Milliseconds()}))
	_ = a.run.Close()
}

func (a *agent) open() *Day {
	a.Helper()
	d, err := Open(a.place)
	must(a, err)
	a.Cleanup(d.Close)
	return d
}

func textOf(t testing.TB, d *Day, o TextOptions) string {
	var b bytes.Buffer
	must(t, d.WriteText(&b, o))
	return b.String()
}

// says fails unless the report on a terminal has each phrase, however it is wrapped.
func says(t testing.TB, d *Day, phrases ...string) {
	t.Helper()
	out := textOf(t, d, TextOptions{})
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(out), " "), phrase) {
			t.Errorf("no %q in:\n%s", phrase, out)
		}
	}
}
