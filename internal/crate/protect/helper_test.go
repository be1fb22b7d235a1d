package protect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/internal/git"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// prelude is what every script can use. The word "evil" marks what must not stay.
const prelude = `
hook() { put "$1" "#!/bin/sh
: $2"; chmod +x "$1"; }
is() { test "$(cat "$1")" = "$2"; }
gone() { for f; do test ! -e "$f"; test ! -L "$f"; done; }
clean() { if grep -rs evil "$@"; then return 1; fi; }
unset_() { if git "$@"; then return 1; fi; }
mode() { test "$(ls -ld "$1" | cut -c2-10)" = "$2"; }
tidy() { test -z "$(git status --porcelain)"; }
`

// A project is a repository with one commit, in a home of its own.
type project struct {
	t    testing.TB
	root string
}

func newProject(t testing.TB, setup string) *project {
	p := &project{t, testtree.NewRepo(t, "")}
	t.Setenv("CRATE_HOME", os.Getenv("HOME")+"/state")
	p.sh(setup)
	return p
}

func (p *project) sh(script string) {
	p.t.Helper()
	testtree.Sh(p.t, p.root, prelude+script)
}

// plan lets the command write the project, its git folder and the given relative paths.
func (p *project) plan(write ...string) *plan.Plan {
	pl := &plan.Plan{Workspace: p.root, Git: (*plan.Git)(git.At(p.root)), Filesystem: plan.Filesystem{Write: []string{p.root}}}
	if pl.Git != nil && !paths.Within(pl.Git.CommonDir, p.root) {
		pl.Filesystem.Write = append(pl.Filesystem.Write, pl.Git.CommonDir)
	}
	for _, rel := range write {
		pl.Filesystem.Write = append(pl.Filesystem.Write, filepath.Join(p.root, rel))
	}
	return pl
}

type running struct {
	*Guard
	t   testing.TB
	run *record.Run
}

func (p *project) begin(pl *plan.Plan) running {
	p.t.Helper()
	before, err := snapshot.Take(p.root, snapshot.Options{Only: MayBe})
	if err != nil {
		p.t.Fatal(err)
	}
	run, err := record.Start(p.root, "")
	if err != nil {
		p.t.Fatal(err)
	}
	g, err := Begin(pl, p.root, before)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { g.Close(); run.Close() })
	return running{g, p.t, run}
}

// end restores, and sums up what was put back: +created, ~modified, -deleted.
func (r running) end() string {
	r.t.Helper()
	after, _ := r.snapshot.Again()
	done, err := r.Restore(after, r.run)
	if err != nil {
		r.t.Fatal(err)
	}
	return sumUp(done)
}

func sumUp(done []record.PutBack) string {
	var words []string
	for _, d := range done {
		words = append(words, map[string]string{"created": "+", "modified": "~", "deleted": "-"}[d.Change]+d.Path)
	}
	return strings.Join(words, " ")
}

// A story is one command between a set-up and a check, all shell scripts.
type story struct {
	name, setup, command string
	putBack, check       string
	// in is the workspace, relative to the project, and write holds further grants.
	in    string
	write []string
}

func tell(t *testing.T, stories []story) {
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			p := newProject(t, s.setup)
			p.root = filepath.Join(p.root, s.in)
			r := p.begin(p.plan(s.write...))
			p.sh(s.command)
			if got := strings.ReplaceAll(r.end(), os.Getenv("HOME"), "HOME"); got != s.putBack {
				t.Errorf("put back %q, want %q", got, s.putBack)
			}
			p.sh(s.check)
		})
	}
}
