package review_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/history"
)

// undone gives the folder that the latest rewind or undo named, or "".
func (p *project) undone() string {
	_, rest, _ := strings.Cut(p.said.String(), "took out is in ")
	dir, _, _ := strings.Cut(rest, ",")
	return dir
}

func (p *project) pruneAll() string {
	report, err := history.Prune(os.Getenv("CRATE_HOME"), history.Policy{})
	must(p.t, err)
	return strings.Join(report.Lines(), "\n")
}

func TestWhatWasTakenOutOutlastsTheCheckpoints(t *testing.T) {
	for _, back := range []func(p *project) error{
		func(p *project) error { return p.undo() },
		func(p *project) error { return p.rewind("1") },
	} {
		p := newRepository(t, "echo old >edited")
		p.step("echo mine >edited; mkdir d; echo typed >d/new; ln -s edited link")
		must(t, back(p))
		kept := p.undone() + "/files"
		contains(t, p.pruneAll(), "kept 1 folder", filepath.Dir(p.undone()))
		equal(t, p.place().HasStore(), false)
		equal(t, testtree.Sh(t, kept, "cat edited d/new link"), "mine\ntyped\nmine")

		p.sh("cp -RP " + kept + "/. .")
		contains(t, p.pruneAll(), "1 folder of undone files")
		_, err := os.Lstat(kept)
		equal(t, os.IsNotExist(err), true)
	}
}

func TestNothingIsKeptOfARewindThatOnlyBringsBack(t *testing.T) {
	p := newRepository(t, "echo precious >a")
	must(t, p.rewind(p.step("rm a; touch -t 200101010101 README; git status")))
	equal(t, p.undone(), "")
}

func TestRewoundCommitsAndStashesOutlastGitsPruning(t *testing.T) {
	for _, linked := range []bool{false, true} {
		p := newRepository(t, "")
		part, gitFolder := "/files/.git", p.root+"/.git"
		work := "echo committed >a; git add a; git commit -qm a; echo stashed >a; git stash -q"
		look, want := "git show HEAD:a stash:a", "committed\nstashed"
		if linked {
			p.sh("git worktree add -q ../other")
			p.root, part = filepath.Join(p.root, "../other"), "/repository"
			t.Chdir(p.root)
		}
		step := p.step("echo >b")
		p.sh(work)
		must(t, p.rewind(step))
		p.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
		p.pruneAll()
		p.sh("cp -Rf " + p.undone() + part + "/. " + gitFolder)
		equal(t, p.sh(look), want)
	}
}
