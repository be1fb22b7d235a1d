package review_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/internal/testtree"
	"example.com/crate/pkg/history"
	"example.com/crate/pkg/review"
)

// survivesPruning prunes all that may go, and reports whether the latest run is still there.
func (p *project) survivesPruning() bool {
	home := os.Getenv("CRATE_HOME")
	_, err := history.Prune(home, history.Policy{})
	must(p.t, err)
	_, err = os.Stat(filepath.Join(home, "runs", p.id))
	return err == nil
}

func TestHalfOfAMoveIsNeverApplied(t *testing.T) {
	for name, c := range map[string]struct{ script, stays string }{
		"to an ignored folder":     {"mv raw recordings", "raw/take"},
		"and edited there":         {"mv raw recordings && echo more >> recordings/take", "raw/take"},
		"by a copy and a deletion": {"cp -R raw recordings && rm -r raw", "raw/take"},
		"to a secret's name":       {"mv notes .env", "notes"},
		"to a protected name":      {"mv notes .envrc", "notes"},
		"there by a copy":          {"cp notes .envrc && rm notes", "notes"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, ".crateignore", "recordings/", "raw/take", "sound", "notes", "words", "junk", "trash")
			want := p.read(c.stays)
			p.run(replica, func(root string) { testtree.Sh(t, root, "rm junk && "+c.script) })
			must(t, p.apply())
			contains(t, p.said.String(), "not deleted, since they were moved", c.stays)
			equal(t, p.read(c.stays), want)
			if _, there := p.state()["junk"]; there {
				t.Error("a deletion that was no part of the move was not applied")
			}
			equal(t, p.survivesPruning(), true)
		})
	}
}

func TestPruningSparesAHeldFileUntilItIsFetched(t *testing.T) {
	p := newProject(t, ".crateignore", "src/out/", "gone", "old", "src/bulk", "large")
	p.run(replica, func(root string) { testtree.Sh(t, root, "rm gone; mkdir -p src/out/a; echo new > src/out/a/b") })
	must(t, p.apply())
	equal(t, len(p.state()), 3)
	equal(t, p.survivesPruning(), true)
	equal(t, testtree.Read(p.replica, "src/out/a/b"), "new\n")
	equal(t, len(testtree.Describe(t, p.replica)), 4) // the file and its folders
	must(t, p.undo())
	contains(t, p.said.String(), "nothing to undo")
	p.write("src/out/a/b", "other\n")
	equal(t, p.survivesPruning(), true)
	p.write("src/out/a/b", "new\n")
	equal(t, p.survivesPruning(), false)
}

func TestCommitsOfARepositoryMadeInAReplicaAreSpared(t *testing.T) {
	p := newProject(t)
	p.run(replica, func(root string) {
		testtree.Write(t, root, "lib/file", "content")
		testtree.Commit(t, root+"/lib")
	})
	must(t, p.apply())
	equal(t, p.survivesPruning(), true)

	_, advice, _ := strings.Cut(p.said.String(), "to get them: ")
	advice, _, _ = strings.Cut(advice, "\n")
	testtree.Sh(t, p.root, advice)
	contains(t, testtree.Git(t, p.root+"/lib", "show", "refs/crate/"+p.id+"/HEAD:file"), "content")

	upstream := p.replica + "/lib"
	p.run(replica, func(root string) { testtree.Git(t, root, "clone", "-q", upstream, "dependency") })
	must(t, p.apply())
	equal(t, p.survivesPruning(), false)
}

func TestAFileThatLostItsContentToAPowerCutIsPutAgain(t *testing.T) {
	p := newProject(t, "edited", "old")
	p.run(replica, p.writing("edited", "new", "made", "new"))
	must(t, p.apply())
	p.write("edited", "", "made", "")
	p.refuses(p.undo, "later work")

	journal := filepath.Join(os.Getenv("CRATE_HOME"), "runs", p.id, "journal.json")
	data, err := os.ReadFile(journal)
	must(t, err)
	must(t, os.WriteFile(journal, []byte(strings.Replace(string(data), `"aa"`, `"mm"`, 1)), 0o600))
	contains(t, p.show(review.ShowOptions{Summary: true}), "cut short")
	must(t, p.apply())
	equal(t, p.read("edited")+p.read("made"), "newnew")
}

func TestPruningSparesWhatUndoTookOut(t *testing.T) {
	p := newProject(t, "gone", "old")
	p.run(undoable, p.writing("typed-meanwhile", "words"))
	must(t, p.undo())
	equal(t, p.survivesPruning(), true)

	p.run(undoable, func(string) { p.remove("gone") })
	must(t, p.undo())
	equal(t, p.survivesPruning(), false)
}
