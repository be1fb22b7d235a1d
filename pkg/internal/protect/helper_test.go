package protect

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/crate/pkg/internal/gitdir"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// prelude is what every script can use. The word "evil" marks what must not stay.
const prelude = `set -e
put() { mkdir -p "$(dirname "$1")"; printf '%s\n' "$2" >"$1"; }
hook() { put "$1" "#!/bin/sh
: $2"; chmod +x "$1"; }
commit() { git add -A; git commit -qm change; }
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
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+rwx", home).Run() })
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "XDG_") {
			t.Setenv(name, "")
			os.Unsetenv(name)
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("CRATE_HOME", home+"/state")
	p := &project{t, home}
	p.sh(`put .gitconfig '[user]
name = Test
email = test@example.test
[init]
defaultBranch = main
[maintenance]
auto = false
[protocol "file"]
allow = always'
git init -q app; cd app; put README hello; commit`)
	p.root = home + "/app"
	p.sh(setup)
	return p
}

func (p *project) sh(script string) {
	p.t.Helper()
	cmd := exec.Command("sh", "-c", "umask 022\n"+prelude+"set -x\n"+script)
	cmd.Dir = p.root
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%v:\n%s", err, out[max(0, len(out)-1500):])
	}
}

// plan lets the command write the project, its git folder and the given relative paths.
func (p *project) plan(write ...string) *plan.Plan {
	pl := &plan.Plan{Workspace: p.root, Git: gitdir.Of(p.root), Filesystem: plan.Filesystem{Write: []string{p.root}}}
	if pl.Git != nil && !plan.Within(pl.Git.CommonDir, p.root) {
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

// asOrdinaryUser reruns the test without root, whom no mode stops. It reports
// whether this process is the one that should do the work.
func asOrdinaryUser(t *testing.T) bool {
	if os.Geteuid() != 0 {
		return true
	}
	cmd := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Dir, cmd.Env = "/", []string{"PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 4242, Gid: 4242}}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v:\n%s", err, out)
	}
	return false
}
