package review_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/internal/crate/track"
	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/review"
	"example.com/crate/pkg/workspace"
)

func TestMain(m *testing.M) {
	testtree.Seed(60)
	os.Exit(m.Run())
}

var must = testtree.Must

// A project is a workspace with a state folder of its own.
type project struct {
	t    testtree.T
	root string
	// id, replica and warnings are those of the latest run.
	id, replica, warnings string
	console               review.Console
	// out and said are what the latest step printed.
	out, said bytes.Buffer
}

func newProject(t *testing.T, files ...string) *project {
	t.Setenv("CRATE_HOME", testtree.Dir(t))
	p := projectIn(t, testtree.Dir(t))
	p.write(files...)
	return p
}

func projectIn(t testtree.T, dir string) *project {
	root, err := os.MkdirTemp(dir, "project")
	must(t, err)
	return &project{t: t, root: root}
}

func (p *project) write(pairs ...string)   { testtree.Write(p.t, p.root, pairs...) }
func (p *project) read(path string) string { return testtree.Read(p.root, path) }
func (p *project) state() testtree.State   { return testtree.Describe(p.t, p.root) }
func (p *project) remove(path string)      { testtree.Remove(filepath.Join(p.root, path)) }

type how int

const (
	direct how = iota
	undoable
	replica
	agent
)

// begin starts a run as crate-exec does.
func (p *project) begin(how how) (*record.Run, *track.Tracker) {
	p.t.Helper()
	w, err := workspace.At(p.root)
	must(p.t, err)
	pl := &plan.Plan{Schema: plan.Schema, Workspace: p.root, Git: w.Git, Mode: plan.Direct}
	pl.Filesystem.Write = []string{p.root}
	if how == replica {
		pl.Mode = plan.Replica
	}
	run, err := record.Start(p.root, "")
	must(p.t, err)
	run.Audit(record.RunStarted{Workspace: p.root, Mode: pl.Mode})
	must(p.t, run.WriteJSON(record.PlanFile, pl))
	tracker, err := track.Begin(run, pl, track.Options{Label: "test", Undoable: how == undoable, Watch: how == agent})
	must(p.t, err)
	p.id, p.replica = run.ID, tracker.Root
	return run, tracker
}

// run records a run in which command stands for the confined program.
func (p *project) run(how how, command func(root string)) {
	p.t.Helper()
	run, tracker := p.begin(how)
	defer run.Close()
	command(tracker.Root)
	changes, err := tracker.Finish(track.Ended{})
	must(p.t, err)
	p.warnings = strings.Join(changes.Warnings, "\n")
	must(p.t, run.Finish(&record.Result{Step: changes.Step, Command: []string{"test"}}))
}

// writing is a command that writes files.
func (p *project) writing(pairs ...string) func(string) {
	return func(root string) { testtree.Write(p.t, root, pairs...) }
}

func (p *project) do(paths []string, step func(*review.Review) error) error {
	p.out.Reset()
	p.said.Reset()
	p.console.Out, p.console.Err = &p.out, &p.said
	args := []string{p.id}
	for _, path := range paths {
		args = append(args, filepath.Join(p.root, path))
	}
	r, err := review.Open(args, p.console)
	if err != nil {
		return err
	}
	defer r.Close()
	return step(r)
}

var yes = review.MoveOptions{Yes: true}

func (p *project) apply(paths ...string) error {
	return p.do(paths, func(r *review.Review) error { return r.Apply(yes) })
}

func (p *project) undo(paths ...string) error {
	return p.do(paths, func(r *review.Review) error { return r.Undo(yes) })
}

func (p *project) show(o review.ShowOptions, paths ...string) string {
	must(p.t, p.do(paths, func(r *review.Review) error { return r.Show(o) }))
	return p.out.String()
}

func (p *project) unapplied() bool {
	run, err := record.Open(p.id, "")
	must(p.t, err)
	defer run.Close()
	return run.Unapplied()
}

// refuses checks that a step is refused, says why and changes nothing.
func (p *project) refuses(step func(...string) error, why string) {
	p.t.Helper()
	before := p.state()
	err := step()
	if !errors.Is(err, review.ErrRefused) {
		p.t.Fatalf("got %v, want a refusal; said %s", err, &p.said)
	}
	contains(p.t, p.said.String()+err.Error(), why)
	before.Check(p.t, p.root, "after the refusal")
}

func contains(t testtree.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Fatalf("%q is missing from:\n%s", want, got)
		}
	}
}

func equal[T comparable](t testtree.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}
