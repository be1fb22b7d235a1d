package git

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/crate/internal/testtree"
)

// askGit prints what describe does.
const askGit = `git for-each-ref --format='%(objectname) %(refname)'; git rev-parse HEAD
git log -g --format='%H %gs' HEAD | sed '1!G;h;$!d'; git stash list --format=%H`

// describe lists the refs, HEAD, its log, and the stash's entries among the tips.
func describe(r *Repo) string {
	var lines []string
	refs := r.Refs(1000)
	values := refs.Values()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if strings.HasPrefix(name, "refs/") {
			lines = append(lines, values[name]+" "+name)
		}
	}
	lines = append(lines, refs.Head())
	log, _ := r.HeadLog()
	for _, e := range log {
		lines = append(lines, e.New+" "+e.Message)
	}
	return strings.Join(append(lines, refs.Tips()[:2]...), "\n")
}

func TestRefsAgreeWithGit(t *testing.T) {
	const common = "git branch a/b; git tag -am v1 v1; for i in 1 2 3; do put README $i; git stash -q; done; git stash drop -q stash@{1}; "
	for _, options := range []string{"", "--object-format=sha256", "--ref-format=reftable"} {
		for name, script := range map[string]string{
			"loose":            "put a a; commit; pwd",
			"packed and moved": "git pack-refs --all; git switch -q a/b; put a a; commit; pwd",
			"detached":         "git switch -q --detach; put a a; commit; pwd",
			"linked":           "git worktree add -qb topic ../linked; cd ../linked; put a a; commit; git reflog expire --expire=all HEAD; put b b; commit; pwd",
		} {
			if options != "" && name != "linked" {
				continue
			}
			t.Run(name+options, func(t *testing.T) {
				if strings.Contains(options, "reftable") && testtree.Sh(t, t.TempDir(), "git init -q "+options+" || echo old") == "old" {
					t.Skip("this git writes no reftable; TestStoredReftables reads some")
				}
				root := testtree.Sh(t, testtree.NewRepo(t, options), common+script)
				if got, want := At(root).Branch(), testtree.Sh(t, root, "git branch --show-current"); got != want {
					t.Errorf("the branch is %q, want %q", got, want)
				}
				if got, want := describe(At(root)), testtree.Sh(t, root, askGit); got != want {
					t.Errorf("got\n%s\nwant\n%s", got, want)
				}
			})
		}
	}
}

// The tables were written by git 2.56 with small blocks, and expected.txt by
// askGit. The later tables drop a stash entry, delete a branch and move another.
func TestStoredReftables(t *testing.T) {
	for _, dir := range []string{"testdata/sha1", "testdata/sha256"} {
		if got, want := describe(&Repo{dir, dir})+"\n", testtree.Read(dir, "expected.txt"); got != want {
			t.Errorf("%s: got\n%swant\n%s", dir, got, want)
		}
	}
}

func TestRefsOfAHostileFolder(t *testing.T) {
	root := testtree.NewRepo(t, "")
	head := testtree.Sh(t, root, `git rev-parse HEAD; for i in 1 2 3 4 5 6; do git tag t$i; done
		put ../outside canary; ln -s ~/outside .git/refs/heads/link; ln -s ~ .git/refs/folder; mkfifo .git/packed-refs .git/refs/heads/fifo`)
	refs := At(root).Refs(4)
	if got := fmt.Sprint(refs.Values()); refs.Head() != head || strings.Contains(got, "canary") || len(refs.Values()) != 4 {
		t.Errorf("HEAD is %q among %s", refs.Head(), got)
	}
}

func TestIncoming(t *testing.T) {
	for _, command := range []string{"merge", "merge --squash", "cherry-pick"} {
		root := testtree.NewRepo(t, "")
		want := testtree.Sh(t, root, "git switch -qc topic; put README a; commit; git switch -q main; put README b; commit; git rev-parse topic")
		before := At(root).Refs(100)
		testtree.Sh(t, root, "! git "+command+" topic")
		if got := At(root).Refs(100).Incoming(); !slices.Equal(got, []string{want}) || len(before.Incoming()) > 0 {
			t.Errorf("%s: %q, and before it %q", command, got, before.Incoming())
		}
	}
}

func FuzzRefs(f *testing.F) {
	tables, _ := filepath.Glob("testdata/*/reftable/*.ref")
	for _, path := range tables {
		data, _ := os.ReadFile(path)
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, text string) {
		refs := Refs{shared: map[string]string{tableList: "a", "reftable/a": text, "packed-refs": text, stashLog: text}}
		findEntry(text, "a", 20)
		for _, id := range refs.Tips() {
			if len(id) != 40 && len(id) != 64 {
				t.Fatalf("%q is no id", id)
			}
		}
	})
}
