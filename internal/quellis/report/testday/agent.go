// Package testday writes real records and checkpoints, as crate agent does, with
// no client and no sandbox. It is for tests and benchmarks of the report.
package testday

import (
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/pkg/pack"
	"example.com/crate/pkg/record"
)

// An Agent works in one workspace. Its records go where the environment says.
type Agent struct {
	Place checkpoint.Place
	Run   *record.Run
	// Tree is that of the latest checkpoint.
	Tree string
	// Pause precedes each call. The trail counts in milliseconds, so it takes one to keep calls in order.
	Pause time.Duration

	check    func(error)
	recorder *checkpoint.Recorder
	rules    *ledger.Rules
	started  time.Time
}

// Files maps a path to its content. A path with none is deleted.
type Files map[string]string

// New makes a repository with some files. check is given every error, and nil.
func New(root string, files Files, check func(error)) *Agent {
	check(exec.Command("git", "init", "-q", root).Run())
	place, err := checkpoint.Locate(root)
	check(err)
	a := &Agent{Place: place, check: check, rules: ledger.NewRules(pack.Load(root))}
	a.Write(files)
	return a
}

// Close releases what a run that has not ended holds.
func (a *Agent) Close() {
	if a.Run != nil {
		_, _ = a.recorder.Close()
		_ = a.Run.Close()
	}
}

// Start begins a run.
func (a *Agent) Start(e record.AgentStarted) *Agent {
	var err error
	a.started = time.Now()
	a.Run, err = record.Start(a.Place.Workspace, "")
	a.check(err)
	a.Run.Audit(record.RunStarted{Command: []string{"/opt/bin/aider"}, Workspace: a.Place.Workspace})
	a.recorder, err = checkpoint.Watch(a.Place, a.Run.ID, nil)
	a.check(err)
	e.Checkpoint = a.at(a.recorder.Began)
	a.check(a.Run.MarkAgent(e))
	return a
}

func (a *Agent) at(p checkpoint.Point) record.Checkpoint {
	a.Tree = p.Tree
	return record.Checkpoint{Tree: p.Tree, Seq: p.Seq, Step: p.Step}
}

// Checkpoint takes one, and writes no event.
func (a *Agent) Checkpoint(label string) record.Checkpoint {
	point, err := a.recorder.Step(label)
	a.check(err)
	return a.at(point)
}

// Write changes files with no checkpoint.
func (a *Agent) Write(changes Files) {
	for name, content := range changes {
		path := filepath.Join(a.Place.Workspace, name)
		if content == "" {
			a.check(os.RemoveAll(path))
			continue
		}
		a.check(os.MkdirAll(filepath.Dir(path), 0o755))
		a.check(os.WriteFile(path, []byte(content), 0o644))
	}
}

func (a *Agent) call(label string, claim record.CallClaim, changes Files) {
	time.Sleep(a.Pause)
	before := a.Tree
	a.Write(changes)
	a.Run.Audit(record.ToolCall{Claimed: claim, TreeBefore: before, After: a.Checkpoint(label)})
}

// Edit is a call of an editing tool.
func (a *Agent) Edit(name, content string) {
	a.call("Edit "+name, record.CallClaim{Tool: "Edit", Paths: []string{name}}, Files{name: content})
}

// Shell is a call that printed output, ended with exit and made changes.
func (a *Agent) Shell(script, output string, exit int, changes Files) {
	claim := record.CallClaim{Tool: "Bash", Command: script, Cwd: a.Place.Workspace, Failed: exit != 0}
	for _, r := range a.rules.Classify(script, claim.Cwd, output, exit) {
		claim.Checks = append(claim.Checks, record.Check{Kind: r.Kind, Command: r.Command, Outcome: string(r.Outcome), Narrow: r.Narrow, Sign: r.Sign})
	}
	a.call(script, claim, changes)
}

// What go test prints.
const (
	GoPassed = "ok  \tshop\t0.01s\n"
	GoFailed = "--- FAIL: TestTotal (0.00s)\nFAIL\tshop\t0.01s\n"
)

// Pass runs Go tests that pass.
func (a *Agent) Pass(script string) { a.Shell(script, GoPassed, 0, nil) }

// Fail runs Go tests that fail.
func (a *Agent) Fail(script string) { a.Shell(script, GoFailed, 1, nil) }

// Claim says something that the guard stops.
func (a *Agent) Claim(words string) {
	a.Run.Audit(record.GuardNote{Claimed: record.GuardClaim{Action: "fire", Hook: "Stop", Trigger: "evidence.completion-without-test-run", Match: words}})
}

// Block is a call that the guard stops.
func (a *Agent) Block(rule, match string) {
	a.Run.Audit(record.GuardNote{Claimed: record.GuardClaim{Action: "fire", Hook: "PreToolUse", Trigger: rule, Match: match}})
}

// Refuse is a connection that the sandbox refuses.
func (a *Agent) Refuse(host string) {
	a.Run.Audit(record.Denial{Access: record.Connect, Target: host + ":443", Reason: "not an allowed host", Flag: "--allow-host " + host})
}

// End finishes the run.
func (a *Agent) End() {
	_, err := a.recorder.Close()
	a.check(err)
	a.check(a.Run.Finish(&record.Result{Status: record.Exited, Started: a.started, DurationMS: time.Since(a.started).Milliseconds()}))
	_ = a.Run.Close()
}
