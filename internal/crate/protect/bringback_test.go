package protect

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/crate/internal/testtree"
)

func TestBringBack(t *testing.T) {
	p := newProject(t, "put .envrc old; put .mcp.json old; put .claude/settings.json old")
	r := p.begin(p.plan())
	if _, err := ListKept(r.run, nil); !errors.Is(err, ErrNothingKept) || HasKept(r.run) {
		t.Error(err)
	}
	p.sh("put .envrc new; rm .mcp.json; put .claude/settings.json new; hook .git/hooks/update new; git config core.pager new")
	r.end()
	bring := func(rel ...string) string {
		for i := range rel {
			rel[i] = p.root + "/" + rel[i]
		}
		kept, err := ListKept(r.run, rel)
		if err == nil {
			err = BringBack(kept)
		}
		return fmt.Sprint(len(kept), err)
	}
	p.sh("put .claude/settings.json later")
	for _, c := range []struct{ got, want string }{
		{bring(), "cannot bring back .claude/settings.json: it has changed since the run; merge "},
		{bring("README"), "did not put back"},
		{bring(".envrc", ".mcp.json", ".git"), "4 <nil>"},
		{bring(".envrc"), "0 <nil>"},
	} {
		if !strings.Contains(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
	p.sh("is .envrc new; gone .mcp.json; is .claude/settings.json later; test -x .git/hooks/update; git config core.pager")
}

// Whatever a command does, a tool that opens a protected file by name finds what it found before.
func TestRandomEditsAreUndone(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.shrinktime", "2s")
	p := newProject(t, `put .envrc 1; put .claude/settings.json 2; hook .claude/hooks/a 3; hook .git/hooks/update 4; put other/settings.json 5
		rm -r .git/hooks/*.sample .git/objects/?? .git/logs; cp -Rp . ../pristine`)
	const view = `for f in .envrc .mcp.json .claude/settings.json .claude/hooks/a .claude/hooks/b .git/hooks/update .git/hooks/pre-push; do
		if test -f $f; then test ! -x $f || echo runs; read -r a <$f; echo $f $a; fi; done; grep -s evil .git/hooks/* .claude/hooks/* || true`
	want := testtree.Sh(t, p.root, view)
	path := rapid.SampledFrom(strings.Fields(`.envrc .mcp.json .claude .claude/settings.json .claude/hooks .claude/hooks/a .claude/hooks/b
		.git/hooks .git/hooks/update .git/hooks/pre-push other other/settings.json`))
	edit := rapid.SampledFrom([]string{
		`put $a evil`, `rm -r $a`, `mv $a $b`, `rm -r $a; ln -s $PWD/$b $a`, `ln -f $b $a`, `chmod 707 $a`,
		`rm -r $a; mkdir $a`, `rm -r $a; put $a evil`, `rm -r $a; cp -R $b $a`,
	})
	rapid.Check(t, func(rt *rapid.T) {
		var lines []string
		for range rapid.IntRange(1, 5).Draw(rt, "edits") {
			lines = append(lines, fmt.Sprintf("a=%s b=%s; %s\n", path.Draw(rt, "a"), path.Draw(rt, "b"), edit.Draw(rt, "edit")))
		}
		script := "set +e\n" + strings.Join(lines, "")
		testtree.Sh(t, p.root+"/..", "rm -rf app; cp -Rp pristine app")
		r := p.begin(p.plan())
		p.sh(script + "true")
		if done, got := r.end(), testtree.Sh(t, p.root, view); got != want {
			rt.Fatalf("%sput back %s, leaving\n%s\nwant\n%s", script, done, got, want)
		}
	})
}
