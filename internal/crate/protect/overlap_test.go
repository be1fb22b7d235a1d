package protect

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	layout "example.com/crate/internal/crate/state"
	"example.com/crate/pkg/record"
)

func TestOverlappingRuns(t *testing.T) {
	// A step is a run's letter, to begin or end it, or a script.
	for name, steps := range map[string][]string{
		"the earlier run ends first":           {"a", "put .envrc evil; put sub/.mcp.json evil; hook .git/hooks/update evil", "b", "a", "b"},
		"the later run ends first":             {"a", "put .envrc evil", "b", "b", "a"},
		"the earlier run covers its tracks":    {"a", "put .envrc evil; put sub/.envrc evil", "b", "put .envrc mine; rm sub/.envrc", "a", "b"},
		"the same again after the earlier run": {"a", "put .envrc evil", "b", "a", "put .envrc evil", "b"},
		"three":                                {"a", "put .envrc evil", "b", "c", "a", "d", "c", "put .envrc evil", "b", "d"},
		"a hooks folder of the earlier run's":  {"a", "git config core.hooksPath src", "b", "a", "put src/a new", "b", "is src/a new; unset_ config core.hooksPath"},
		"the person's edit between runs":       {"a", "a", "put .mcp.json new", "b", "b", "is .mcp.json new"},
		"an edit during a server's run":        {"a", "put .mcp.json new", "b", "b", "is .mcp.json new", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, `put .envrc mine; printf '\377"%%\n' >.git/hooks/odd; cp .git/hooks/odd ../odd`)
			runs := map[string]running{}
			for _, step := range steps {
				if r, begun := runs[step]; begun {
					r.end()
				} else if len(step) == 1 {
					runs[step] = p.begin(p.plan())
				} else {
					p.sh(step)
				}
			}
			p.sh(`is .envrc mine; clean .; cmp .git/hooks/odd ../odd; test -z "$(ls ~/state/workspaces/*/guards)"`)
		})
	}
}

func TestAnEarlierRunsGrantDoesNotLiftALaterOnes(t *testing.T) {
	p := newProject(t, "put .envrc mine")
	earlier, later := p.begin(p.plan(".envrc")), p.begin(p.plan())
	p.sh("put .envrc evil")
	if got := earlier.end() + "," + later.end(); got != ",~.envrc" {
		t.Errorf("put back %q", got)
	}
}

func TestRunsInTwoWorktrees(t *testing.T) {
	for _, order := range []string{"ab", "ba"} {
		p := newProject(t, "git worktree add -q ../other")
		other := &project{t, filepath.Dir(p.root) + "/other"}
		a := p.begin(p.plan())
		p.sh("git config core.fsmonitor evil; hook .git/hooks/update evil")
		runs := map[rune]running{'a': a, 'b': other.begin(other.plan())}
		for _, name := range order {
			runs[name].end()
		}
		p.sh("clean .git")
	}
}

func TestARunInsideAnother(t *testing.T) {
	p := newProject(t, "git init -q inner")
	inner := &project{t, p.root + "/inner"}
	a := p.begin(p.plan())
	p.sh("put inner/.envrc evil")
	b := inner.begin(inner.plan())
	a.end()
	b.end()
	p.sh("gone inner/.envrc")
}

// kill leaves a run as SIGKILL would.
func (r running) kill() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.heart.Stop()
	layout.Lock(r.self.file, unix.LOCK_UN)
	r.self.file.Close()
	r.journal.close()
	r.journal = nil
}

func (p *project) finishKilled() (putBack, warnings string) {
	p.t.Helper()
	run, err := record.Start(p.root, "")
	if err != nil {
		p.t.Fatal(err)
	}
	defer run.Close()
	done, said, err := FinishKilled(p.plan(), run)
	if err != nil {
		p.t.Fatal(err)
	}
	return sumUp(done), strings.Join(said, "\n")
}

func TestTheNextRunFinishesForAKilledOne(t *testing.T) {
	p := newProject(t, "put .envrc mine; put .mcp.json mine")
	killed := p.begin(p.plan())
	p.sh("put .envrc evil; rm .mcp.json; put a/.envrc evil; git config user.name A; git config core.pager evil")
	killed.kill()
	for _, want := range []string{"~.envrc ~.git/config -.mcp.json +a/.envrc", ""} {
		if got, warnings := p.finishKilled(); got != want || (want == "") != (warnings == "") {
			t.Errorf("put back %q, want %q; warnings: %s", got, want, warnings)
		}
	}
	p.sh(`clean .; is .mcp.json mine; git config --local user.name; test -z "$(ls ~/state/workspaces/*/guards)"`)
}

func TestWorkLongAfterAKillStays(t *testing.T) {
	p := newProject(t, "put .envrc old")
	killed := p.begin(p.plan())
	killed.self.mark(false, time.Now().Add(-time.Hour))
	killed.kill()
	p.sh("put .envrc new")
	if got, warnings := p.finishKilled(); got != "" || !strings.HasSuffix(warnings, "since: .envrc") {
		t.Errorf("put back %q; warnings: %s", got, warnings)
	}
}

func TestTheMarkOfAnEarlierReleasesKilledRun(t *testing.T) {
	p := newProject(t, "")
	p.begin(p.plan()).end()
	p.sh("cd ~/state/workspaces/*/guards; : >1000; cd -; put .envrc evil; git config user.name A")
	for _, want := range []string{"since: .envrc", ""} {
		r := p.begin(p.plan())
		r.end()
		if got := strings.Join(r.Warnings(), "\n"); !strings.HasSuffix(got, want) || want == "" && got != "" {
			t.Errorf("warnings: %q, want %q", got, want)
		}
	}
}
