package git

import (
	"errors"
	"os"
	"strings"
	"testing"

	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/testtree"
)

func TestAtAgreesWithGit(t *testing.T) {
	for _, script := range []string{
		"pwd",
		"git worktree add -q ../linked; cd ../linked; pwd",
		"git init -q --separate-git-dir ../store; pwd",
		"mv .git ../store; ln -s ../store .git; pwd",
		"git submodule -q add ./ sub; cd sub; pwd",
	} {
		root := testtree.Sh(t, testtree.NewRepo(t, ""), script)
		want := testtree.Sh(t, root, `for o in --git-dir --git-common-dir; do (cd "$(git rev-parse $o)"; pwd -P); done`)
		if r := At(root); r == nil || r.Dir+"\n"+r.CommonDir != want {
			t.Errorf("%s: got %+v, want %q", script, r, want)
		}
	}
	if r := At(os.Getenv("HOME")); r != nil {
		t.Errorf("a plain folder has %+v", r)
	}
}

func TestConfig(t *testing.T) {
	root := testtree.NewRepo(t, "--object-format=sha256")
	testtree.Sh(t, root, "git config extensions.worktreeConfig true; git config a.b shared; git config --worktree a.b own")
	r := At(root)
	if entries, err := r.Config(); err != nil || gitconfig.Last(entries, "a.b") != "own" || r.Format() != SHA256 {
		t.Errorf("%v, %s, %v", entries, r.Format(), err)
	}
	testtree.Sh(t, root, "put .git/config.worktree '[broken'")
	if entries, err := r.Config(); gitconfig.Last(entries, "a.b") != "shared" || err == nil || !strings.Contains(err.Error(), "config.worktree: line 1") {
		t.Errorf("%v, %v", entries, err)
	}
}

func TestLookup(t *testing.T) {
	root := testtree.NewRepo(t, "")
	ids := strings.Fields(testtree.Sh(t, root, "put 'a b/run' x; chmod +x 'a b/run'; commit; git rev-parse HEAD 'HEAD:a b/run' :README"))
	o := open(t, root)
	for path, want := range map[string]TreeEntry{
		"a b/run": {"100755", ids[1]}, "README": {"100644", ids[2]}, "a": {}, "a b/none": {}, "README/x": {},
	} {
		if got, err := o.Lookup(ids[0], path); got != want || err != nil {
			t.Errorf("%s: %v, %v", path, got, err)
		}
	}
	if _, err := o.Lookup(o.Format.ID("commit", nil), "README"); !errors.Is(err, ErrMissing) {
		t.Errorf("a missing commit: %v", err)
	}
}

func TestHistoryEndsWhereItsTipsWereRead(t *testing.T) {
	root := testtree.NewRepo(t, "")
	commit := func(script string) string { return testtree.Sh(t, root, script+"; commit; git rev-parse HEAD") }
	first := testtree.Sh(t, root, "git rev-parse HEAD")
	commit("put f old")
	tip := commit("put f current")
	tips := At(root).Refs(100).Tips()
	later, removed := commit("put f later"), commit("rm f")
	onFirst := commit("git switch -q --detach " + first + "; put g g")

	h := open(t, root).History(tips)
	file := func(text string) []TreeEntry { return []TreeEntry{{"100644", h.Format.ID("blob", []byte(text+"\n"))}} }
	for text, want := range map[string]bool{"old": true, "current": true, "later": false, "never": false} {
		if h.Holds("f", file(text), later) != want || h.Holds("other", file(text), tip) {
			t.Errorf("holds %q: want %v", text, want)
		}
	}
	for to, want := range map[string]bool{first: true, onFirst: true, removed: false, later: false, "": false} {
		if h.Drops("f", file("current"), tip, to) != want {
			t.Errorf("drops on the way to %q: want %v", to, want)
		}
	}
	if h.Err != nil {
		t.Error(h.Err)
	}
}
