package protect

import (
	"strings"
	"testing"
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

func TestAfterAKilledRun(t *testing.T) {
	p := newProject(t, "")
	killed := p.begin(p.plan())
	p.sh("put .envrc evil; git config user.name A")
	killed.overlap.mailbox.Close()
	for _, want := range []string{"since: .envrc", ""} {
		r := p.begin(p.plan())
		r.end()
		if got := strings.Join(r.Warnings(), "\n"); !strings.HasSuffix(got, want) || want == "" && got != "" {
			t.Errorf("warnings: %q, want %q", got, want)
		}
	}
}
