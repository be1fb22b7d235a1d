package protect

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/testtree"
)

// rest does as the sandbox does once a command has left files alone, and lets the files' clock catch up.
func (r running) rest() {
	r.Writing(false)
	time.Sleep(time.Duration(clockLag))
}

func TestWhoWrote(t *testing.T) {
	// A script between "rest" and "write" is the person's, and any other the command's.
	for name, c := range map[string]struct {
		steps          []string
		putBack, check string
	}{
		"the person alone": {
			steps: []string{"rest", "put .envrc new; rm .mcp.json; hook .git/hooks/pre-push new; put .claude/settings.local.json new; git config core.editor new", "write"},
			check: "is .envrc new; gone .mcp.json; test -x .git/hooks/pre-push; is .claude/settings.local.json new; git config core.editor",
		},
		"at rest to the end":           {steps: []string{"rest", "echo more >>.envrc"}, check: "grep -q more .envrc"},
		"each a file":                  {steps: []string{"put .mcp.json evil", "rest", "put .envrc new", "write"}, putBack: "~.mcp.json", check: "is .envrc new"},
		"back to the person's version": {steps: []string{"rest", "put .envrc new", "write", "put .envrc evil"}, putBack: "~.envrc", check: "is .envrc new"},
		"an edit on top of tampering":  {steps: []string{"put .envrc evil", "rest", "sed -i '$a new' .envrc"}, putBack: "~.envrc", check: "is .envrc mine; grep -q new ~/state/runs/*/kept-1-envrc"},
		"a setting on top of tampering": {
			steps: []string{"git config core.pager evil", "rest", "git config core.editor new"}, putBack: "~.git/config", check: "git config core.editor",
		},
		"a setting on top of everyday work": {steps: []string{"git config user.name A", "rest", "git config core.editor new"}, check: "git config core.editor; git config --local user.name"},
		"a new hooks folder is watched": {
			steps: []string{"rest", "hook .githooks/update new; git config core.hooksPath .githooks", "write", "hook .githooks/update evil"}, putBack: "~.githooks/update", check: "grep -q new .githooks/update",
		},
		"a new project further down":  {steps: []string{"rest", "put a/b/.vscode/tasks.json new; sleep 0.05", "write"}, check: "is a/b/.vscode/tasks.json new"},
		"that the command then edits": {steps: []string{"rest", "put a/.envrc new; sleep 0.05", "write", "put a/.envrc evil"}, putBack: "+a/.envrc"},
		"or moves into place":         {steps: []string{"rest", "put node_modules/a/.envrc evil; sleep 0.05", "write", "mv node_modules/a a"}, putBack: "+a/.envrc"},
		"brought into view by a mkdir, which is not witnessed": {
			steps: []string{"mkdir -p .git/modules/m; git config -f .git/modules/m/config core.pager evil", "rest", "mkdir .git/modules/m/HEAD"}, putBack: "+.git/modules/m/config",
		},
		"a check in between": {steps: []string{"put .envrc evil", "check", "is .envrc mine; put .envrc evil2", "check", "put .mcp.json evil"}, putBack: "~.mcp.json", check: "is ~/state/runs/*/kept-2-envrc evil2"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "put .envrc mine; put .mcp.json mine")
			r := p.begin(p.plan())
			for _, step := range c.steps {
				switch step {
				case "rest":
					r.rest()
				case "write":
					r.Writing(true)
				case "check":
					if done, err := r.Check(nil, r.run); err != nil || sumUp(done) != "~.envrc" {
						t.Errorf("the check put back %q: %v", sumUp(done), err)
					}
				default:
					p.sh(step)
				}
			}
			if got := r.end(); got != c.putBack {
				t.Errorf("put back %q, want %q", got, c.putBack)
			}
			p.sh("clean .; " + c.check)
		})
	}
}

func TestAFileHeldOpenAcrossARest(t *testing.T) {
	for _, name := range []string{".envrc", ".mcp.json", "a/.envrc"} {
		p := newProject(t, "put .envrc mine; mkdir a")
		r := p.begin(p.plan())
		f, err := os.OpenFile(filepath.Join(p.root, name), os.O_WRONLY|os.O_CREATE, 0o644)
		if err != nil {
			t.Fatal(err)
		}
		r.rest()
		fmt.Fprint(f, "evil")
		f.Close()
		r.end()
		p.sh("clean .")
	}
}

func TestAFileMappedAcrossARest(t *testing.T) {
	p := newProject(t, "put .envrc mine")
	r := p.begin(p.plan())
	f, err := os.OpenFile(p.root+"/.envrc", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	memory, err := unix.Mmap(int(f.Fd()), 0, 4, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err = errors.Join(err, f.Close()); err != nil {
		t.Fatal(err)
	}
	r.rest()
	copy(memory, "evil")
	_ = unix.Munmap(memory)
	if got := r.end(); got != "~.envrc" {
		t.Errorf("put back %q", got)
	}
}

func BenchmarkCheck(b *testing.B) {
	p := newProject(b, "put .envrc mine; put .claude/settings.json mine; hook .git/hooks/pre-commit mine")
	r := p.begin(p.plan())
	for b.Loop() {
		if _, err := r.Check(nil, r.run); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAFileHeldOpenOutOfView(t *testing.T) {
	p := newProject(t, "mkdir -p .git/modules/m")
	r := p.begin(p.plan())
	f, err := os.Create(p.root + "/.git/modules/m/config")
	if err != nil {
		t.Fatal(err)
	}
	r.rest()
	fmt.Fprint(f, "[core]\npager = evil\n")
	f.Close()
	p.sh("mkdir .git/modules/m/HEAD")
	r.end()
	p.sh("clean .")
}

func TestWhatIsHeldReadOnlyIsNotTheCommandsDoing(t *testing.T) {
	p := newProject(t, "put .mcp.json old; put .claude/settings.json old; hook .git/hooks/update old; ln .git/hooks/update alias")
	r := p.begin(p.plan())
	r.Held(r.ReadOnly([]string{"make"}))
	// A file that is replaced has lost its mount, and a hard link leads round one.
	p.sh("hook .git/hooks/pre-push new; echo new >.mcp.json; rm .claude/settings.json; put .claude/settings.json evil; echo evil >alias; rm alias")
	if got := r.end(); got != "~.claude/settings.json ~.git/hooks/update" {
		t.Errorf("put back %q", got)
	}
}

// Runs in two work trees begin, rest, tamper, check, end and are killed in any
// order. The person writes whenever all of them rest.
func TestAnyOrderOfRuns(t *testing.T) {
	for seed := range uint64(4) {
		first := newProject(t, "git worktree add -q ../other")
		trees := []*project{first, {t, filepath.Dir(first.root) + "/other"}}
		files := func(p *project) []string { return []string{p.root + "/.envrc", first.root + "/.git/hooks/update"} }
		random := rand.New(rand.NewPCG(seed, 0))
		runs, want := map[int]running{}, map[string]string{}
		var log []string
		for step := range 60 {
			slot := random.IntN(4)
			p, action := trees[slot%2], random.IntN(8)
			path := files(p)[random.IntN(2)]
			r, live := runs[slot]
			log = append(log, fmt.Sprint(slot, live, action, strings.TrimPrefix(path, filepath.Dir(first.root))))
			switch {
			case !live:
				p.finishKilled()
				runs[slot] = p.begin(p.plan())
			case action < 2:
				r.Writing(true)
				testtree.Write(t, "", path, fmt.Sprint("evil", step))
			case action == 2:
				r.Writing(false)
			case action == 3:
				_, _ = r.Check(nil, r.run)
			case action == 4:
				r.end()
				delete(runs, slot)
			case action == 5:
				r.kill()
				delete(runs, slot)
			default:
				p.finishKilled()
				for _, r := range runs {
					r.Writing(false)
				}
				if !strings.HasPrefix(testtree.Read("", path), "evil") {
					time.Sleep(time.Duration(clockLag))
					want[path] = fmt.Sprint("mine", step)
					testtree.Write(t, "", path, want[path])
				}
			}
		}
		for _, r := range runs {
			r.end()
		}
		first.finishKilled()
		for _, path := range append(files(trees[0]), files(trees[1])...) {
			if got := testtree.Read("", path); got != want[path] {
				t.Fatalf("seed %d: %s holds %q, want %q, after\n%s", seed, path, got, want[path], strings.Join(log, "\n"))
			}
		}
	}
}
