package review_test

import (
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/review"
)

// forRandomProjects checks a property on random trees, as an ordinary user too.
func forRandomProjects(t *testing.T, property func(*rapid.T, *project)) {
	testtree.Ordinary(t)
	t.Setenv("CRATE_HOME", testtree.Dir(t))
	dir := testtree.Dir(t)
	rapid.Check(t, func(t *rapid.T) {
		p := projectIn(t, dir)
		testtree.Edit(t, p.root, 20, false)
		property(t, p)
	})
}

func (p *project) editing(t *rapid.T, shut bool) func(string) {
	return func(root string) { testtree.Edit(t, root, 12, shut) }
}

func TestApplyMakesTheWorkspaceTheReplicaAndUndoRestoresIt(t *testing.T) {
	forRandomProjects(t, func(t *rapid.T, p *project) {
		before := p.state()
		p.run(replica, func(root string) {
			before.Check(t, root, "a fresh replica")
			p.editing(t, false)(root)
		})
		before.Check(t, p.root, "after the run")
		after := testtree.Describe(t, p.replica)
		equal(t, p.unapplied(), len(before.Differs(after)) > 0)
		for range 2 {
			must(t, p.apply())
			after.Check(t, p.root, "after apply")
			equal(t, p.unapplied(), false)
			must(t, p.undo())
			before.Check(t, p.root, "after undo")
		}
	})
}

func TestUndoReversesDirectRunsOneAfterAnother(t *testing.T) {
	forRandomProjects(t, func(t *rapid.T, p *project) {
		first := p.state()
		p.run(undoable, p.editing(t, false))
		firstID, second := p.id, p.state()
		p.run(undoable, p.editing(t, true))
		third := p.state()

		must(t, p.undo())
		second.Check(t, p.root, "after undo")
		must(t, p.apply())
		third.Check(t, p.root, "after redo")
		must(t, p.undo())
		p.id = firstID
		must(t, p.undo())
		first.Check(t, p.root, "after undoing both")
	})
}

func TestApplyInPartsEqualsApplyAtOnce(t *testing.T) {
	forRandomProjects(t, func(t *rapid.T, p *project) {
		before := p.state()
		p.run(replica, p.editing(t, false))
		after := testtree.Describe(t, p.replica)
		changed := before.Differs(after)
		if len(changed) == 0 {
			return
		}
		part := rapid.SampledFrom(changed).Draw(t, "part")
		must(t, p.apply(part))
		now := p.state()
		equal(t, now[part], after[part])
		for _, path := range before.Differs(now) {
			if !strings.HasPrefix(path+"/", part+"/") && !strings.HasPrefix(part, path+"/") {
				t.Fatalf("applying %q changed %q", part, path)
			}
		}
		if rapid.Bool().Draw(t, "rest") {
			must(t, p.apply())
			after.Check(t, p.root, "after the rest")
		}
		must(t, p.undo())
		before.Check(t, p.root, "after undo")
	})
}

func TestLaterWorkIsNeverOverwritten(t *testing.T) {
	forRandomProjects(t, func(t *rapid.T, p *project) {
		how, step := replica, (*review.Review).Apply
		if rapid.Bool().Draw(t, "undo") {
			how, step = undoable, (*review.Review).Undo
		}
		p.run(how, p.editing(t, false))
		ended := p.state()
		testtree.Edit(t, p.root, 3, false)
		later := p.state()
		o := review.MoveOptions{Yes: true, SkipConflicts: rapid.Bool().Draw(t, "skip")}
		if err := p.do(nil, func(r *review.Review) error { return step(r, o) }); err != nil {
			p.refuses(func(...string) error { return err }, "conflict")
			later.Check(t, p.root, "after a refusal")
			equal(t, o.SkipConflicts, false)
		}
		now := p.state()
		for _, path := range ended.Differs(later) {
			if now[path] != later[path] && !strings.HasPrefix(later[path], "d") {
				t.Fatalf("%q was %q and is now %q", path, later[path], now[path])
			}
		}
	})
}

func TestGitAppliesWhatShowPrints(t *testing.T) {
	// Git knows neither folders nor any permission but the owner's to execute.
	asGitSees := func(t *rapid.T, root string) testtree.State {
		state := testtree.Describe(t, root)
		for _, path := range slices.Collect(maps.Keys(state)) {
			if entry := state[path]; entry[0] == 'd' {
				delete(state, path)
			} else if !strings.HasPrefix(entry, "->") {
				state[path] = entry[3:4] + entry[10:]
			}
		}
		return state
	}
	t.Setenv("CRATE_HOME", testtree.Dir(t))
	dir := testtree.Dir(t)
	rapid.Check(t, func(t *rapid.T) {
		p := projectIn(t, dir)
		testtree.Edit(t, p.root, 20, false)
		p.run(replica, p.editing(t, false))
		shown := p.show(review.ShowOptions{})
		if strings.Contains(shown, "diff --git") {
			for path, entry := range p.state() {
				if entry[0] == 'd' {
					must(t, os.Chmod(p.root+"/"+path, 0o755))
				}
			}
			for _, path := range slices.Backward(slices.Sorted(maps.Keys(p.state()))) {
				_ = syscall.Rmdir(p.root + "/" + path) // an empty folder would be in git's way
			}
			testtree.Write(t, dir, "patch", shown)
			testtree.Git(t, p.root, "apply", dir+"/patch")
		}
		if differ := asGitSees(t, p.root).Differs(asGitSees(t, p.replica)); len(differ) > 0 {
			t.Fatalf("%q differ after this patch:\n%s", differ, shown)
		}
	})
}
