package review_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/review"
)

func TestUndoKeepsWhatItReplacesAndOnlyWhatChanged(t *testing.T) {
	p := newProject(t, "edit", "old", "same/file", "same", ".env", "A=1")
	p.run(undoable, p.writing("edit", "new", "build/out", "new"))
	p.write("build/mine", "later")
	must(t, p.undo())
	contains(t, p.out.String(), "revert    edit", "delete    build/out")
	contains(t, p.said.String(), "hold other files: build")
	equal(t, p.read("edit")+p.read("build/out")+p.read("build/mine"), "oldlater")

	state := os.Getenv("CRATE_HOME") + "/runs/" + p.id
	equal(t, testtree.Read(state, "after/edit")+testtree.Read(state, "after/build/out"), "newnew")
	equal(t, len(testtree.Describe(t, state+"/before")), 1)
	contains(t, testtree.Read(state, "audit.ndjson"), `"event":"undo"`)
}

func TestUndoNeedsACheckpointOrAnUndoableRun(t *testing.T) {
	p := newProject(t)
	p.run(direct, p.writing("a", ""))
	p.forgetCheckpoints()
	p.refuses(p.undo, "was not started with --undoable")
	p.refuses(p.apply, "ran in the workspace itself")
}

func TestUndoReachesIntoAFolderThatTheCommandShut(t *testing.T) {
	if !testtree.Ordinary(t) {
		return
	}
	p := newProject(t, "src/deep/a", "precious")
	before := p.state()
	p.run(undoable, func(root string) {
		p.remove("src/deep/a")
		must(t, os.Chmod(root+"/src/deep", 0))
		must(t, os.Chmod(root+"/src", 0o644))
	})
	must(t, p.undo())
	before.Check(t, p.root, "after undo")
}

// repository has two commits, a staged edit and an unstaged one.
func repository(t *testing.T) *project {
	p := newProject(t, "a", "first", "b", "first")
	testtree.Commit(t, p.root)
	p.write("a", "second")
	testtree.Commit(t, p.root)
	p.write("a", "staged", "b", "unstaged")
	p.git("add a")
	return p
}

func (p *project) git(commands ...string) (out string) {
	for _, command := range commands {
		out += testtree.Git(p.t, p.root, strings.Fields(command)...)
	}
	return out
}

// later lets the file clock pass the end of the run.
func later() { time.Sleep(20 * time.Millisecond) }

func TestUndoBringsGitBack(t *testing.T) {
	for name, command := range map[string]func(*project){
		"rm":     func(p *project) { p.remove(".git") },
		"reset":  func(p *project) { p.git("reset -q --hard HEAD~") },
		"commit": func(p *project) { p.git("commit -qam third") },
		"prune": func(p *project) {
			p.git("reset -q --hard HEAD~", "reflog expire --expire=all --all", "gc -q --prune=now")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := repository(t)
			before := p.state()
			p.run(undoable, func(string) { command(p) })
			equal(t, strings.Contains(p.show(review.ShowOptions{}), ".git/objects"), false)
			contains(t, p.out.String(), " .git/")
			must(t, p.undo())
			before.Check(t, p.root, "after undo")
		})
	}
}

func TestARefreshedIndexIsNotLaterWork(t *testing.T) {
	p := repository(t)
	status := p.git("status -s", "rev-parse HEAD")
	p.run(undoable, func(string) { p.git("reset -q --hard HEAD~") })
	index := p.read(".git/index")
	must(t, os.Chtimes(p.root+"/b", time.Unix(1e9, 0), time.Unix(1e9, 0)))
	p.git("status")
	equal(t, p.read(".git/index") == index, false)
	must(t, p.undo())
	equal(t, p.git("status -s", "rev-parse HEAD"), status)
}

func TestUndoSparesLaterCommits(t *testing.T) {
	p := repository(t)
	p.run(undoable, func(string) { p.write("c", "new"); p.git("commit -qam third") })
	later()
	p.git("commit -q --allow-empty -m fourth")
	p.refuses(p.undo, ".git/refs/heads/main has been changed since")

	git := testtree.Describe(t, p.root+"/.git")
	must(t, p.do(nil, func(r *review.Review) error { return r.Undo(review.MoveOptions{Yes: true, SkipConflicts: true}) }))
	equal(t, p.read("c"), "")
	git.Check(t, p.root+"/.git", "after undoing the rest")
}

func TestUndoKeepsObjectsThatALaterBranchNeeds(t *testing.T) {
	p := repository(t)
	p.run(undoable, func(string) { p.git("commit -qam third") })
	later()
	p.git("branch keep")
	must(t, p.undo())
	equal(t, p.git("log --format=%s main", "log -1 --format=%s keep", "fsck --no-dangling"), "work\nwork\nthird\n")
}

func TestUndoLeavesANewRepositoryThatHasBeenUsed(t *testing.T) {
	p := newProject(t, "a", "")
	p.run(undoable, func(string) { p.git("init -q") })
	later()
	testtree.Commit(t, p.root)
	p.refuses(p.undo, ".git has been used since")
}
