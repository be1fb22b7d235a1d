package snapshot

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"pgregory.net/rapid"

	"example.com/crate/internal/testtree"
	"example.com/crate/internal/tree"
)

func TestMain(m *testing.M) {
	testtree.Seed(100)
	os.Exit(m.Run())
}

var must = testtree.Must

func take(t testtree.T, root string, o Options) *Snapshot {
	t.Helper()
	s, err := Take(root, o)
	must(t, err)
	return s
}

func since(t testtree.T, before *Snapshot) *Diff {
	t.Helper()
	after, err := before.Again()
	must(t, err)
	return Compare(before, after)
}

func expect(t *testing.T, d *Diff, want ...string) {
	t.Helper()
	var got []string
	for _, c := range d.Changes {
		got = append(got, string(c.Kind)+" "+c.Path)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func TestKindsOfChange(t *testing.T) {
	root, outside := testtree.Dir(t), testtree.Dir(t)
	testtree.Write(t, root, "same", "", "edited", "1", "mode", "", "gone/file", "", "link", "-> a", "dir/", "", "swap/x", "", "out", "-> "+outside)
	before := take(t, root, Options{})

	must(t, os.Chmod(root+"/mode", 0o755))
	must(t, os.Chmod(root+"/dir", 0o700))
	for _, path := range []string{"gone", "link", "swap"} {
		must(t, os.RemoveAll(root+"/"+path))
	}
	testtree.Write(t, root, "edited", "2", "link", "-> b", "new/empty/", "", "swap", "-> dir")
	testtree.Write(t, outside, "unseen", "")
	must(t, unix.Mkfifo(root+"/fifo", 0o600))

	expect(t, since(t, before), "modified dir", "modified edited", "created fifo", "deleted gone", "deleted gone/file",
		"modified link", "modified mode", "created new", "created new/empty", "modified swap", "deleted swap/x")
}

func TestAgainFoldersSeesNamesButNotWritesInPlace(t *testing.T) {
	root := testtree.Dir(t)
	dir, err := tree.Open(root)
	must(t, err)
	defer dir.Close()
	if !isLocal(int(dir)) {
		t.Skip("the temp folder's file system is always walked whole")
	}
	testtree.Write(t, root, "a/b/edited", "1", "a/c/empty/", "", "d/e/file", "")
	outwait(time.Now().UnixNano())
	before := take(t, root, Options{})
	before.started = before.started.Add(time.Minute) // lets it trust unchanged folders

	testtree.Write(t, root, "a/b/edited", "22", "d/e/new/", "")
	must(t, os.Remove(root+"/a/c/empty"))
	after, err := before.AgainFolders()
	must(t, err)
	expect(t, Compare(before, after), "deleted a/c/empty", "created d/e/new")
	expect(t, since(t, after), "modified a/b/edited")
}

func TestEveryRealChangeIsSeen(t *testing.T) {
	dir := testtree.Dir(t)
	rapid.Check(t, func(t *rapid.T) {
		root, err := os.MkdirTemp(dir, "")
		must(t, err)
		testtree.Edit(t, root, 20, false)
		was, before := testtree.Describe(t, root), take(t, root, Options{})
		before.started = before.started.Add(time.Minute) // lets Again trust unchanged folders
		outwait(time.Now().UnixNano())
		testtree.Edit(t, root, 8, false)
		now, diff := testtree.Describe(t, root), since(t, before)

		if fresh := Compare(before, take(t, root, Options{})); !slices.Equal(diff.Changes, fresh.Changes) {
			t.Fatalf("Again gives %v, Take %v", diff.Changes, fresh.Changes)
		}
		for _, path := range was.Differs(now) {
			if !slices.ContainsFunc(diff.Changes, func(c Change) bool { return c.Path == path }) {
				t.Fatalf("the change to %q was missed", path)
			}
		}
		for _, c := range diff.Changes {
			if (c.Kind == Created) != (was[c.Path] == "") || (c.Kind == Deleted) != (now[c.Path] == "") {
				t.Fatalf("%q is not %s", c.Path, c.Kind)
			}
		}
	})
}

func TestRewriteRightAfterASnapshot(t *testing.T) {
	root := testtree.Dir(t)
	stamp := time.Unix(1e9, 0)
	write := func(content string) {
		testtree.Write(t, root, "f", content)
		must(t, os.Chtimes(root+"/f", stamp, stamp))
	}
	for range 50 {
		write("a")
		before := take(t, root, Options{})
		// What keeps this true on a kernel with coarse stamps:
		if ctime := before.Lookup("f").Ctime; fileClock() <= ctime && time.Since(time.Unix(0, ctime)) < tick(ctime) {
			t.Fatal("Take returned within the tick of the latest change")
		}
		write("b")
		expect(t, since(t, before), "modified f")
	}
}

func TestDeepTrees(t *testing.T) {
	root := testtree.Dir(t)
	top, err := tree.Open(root)
	must(t, err)
	defer top.Close()
	deep := strings.Repeat("folder/", 900) + "last" // longer than PATH_MAX
	bottom, err := top.MakeSub(deep)
	must(t, err)
	defer bottom.Close()
	before := take(t, root, Options{})
	must(t, unix.Symlinkat("x", int(bottom), "new"))
	expect(t, since(t, before), "created "+deep+"/new")

	tooDeep, err := top.MakeSub(strings.Repeat("d/", MaxDepth+1) + "d")
	must(t, err)
	tooDeep.Close()
	if got := since(t, before).Unreadable; len(got) != 1 || strings.Count(got[0], "/") != MaxDepth {
		t.Fatalf("%d folders are reported as too deep", len(got))
	}
	tooLong, err := top.MakeSub(strings.Repeat(strings.Repeat("x", 255)+"/", MaxPath/256+1) + "x")
	must(t, err)
	tooLong.Close()
	if got := since(t, before).Unreadable; len(got) != 2 || len(got[1]) > MaxPath+256 {
		t.Fatalf("%d folders are reported as too deep or too long", len(got))
	}
}

func TestUnreadableFolders(t *testing.T) {
	if !testtree.Ordinary(t) {
		return
	}
	root := testtree.Dir(t)
	testtree.Write(t, root, "shut/a", "", "listed/a", "")
	before := take(t, root, Options{})
	must(t, os.Chmod(root+"/shut", 0))
	must(t, os.Chmod(root+"/listed", 0o400))
	diff := since(t, before)
	expect(t, diff, "modified listed", "modified shut")
	if !slices.Equal(diff.Unreadable, []string{"listed", "shut"}) {
		t.Fatalf("unreadable: %q", diff.Unreadable)
	}
	must(t, os.Chmod(root, 0))
	diff = since(t, before)
	if len(diff.Changes) > 0 || !slices.Equal(diff.Unreadable, []string{"."}) {
		t.Fatalf("with the root shut: %+v", diff)
	}
}

func TestTreeThatVanishes(t *testing.T) {
	root := testtree.Dir(t) + "/tree"
	testtree.Write(t, root, "a/b", "")
	before := take(t, root, Options{})
	must(t, os.RemoveAll(root))
	expect(t, since(t, before), "deleted a", "deleted a/b")
	if _, err := Take(root, Options{}); err == nil || !strings.Contains(err.Error(), root) {
		t.Fatalf("Take of a missing folder: %v", err)
	}
}

func TestTreeThatChangesDuringTheWalk(t *testing.T) {
	root, outside := testtree.Dir(t), testtree.Dir(t)
	testtree.Write(t, outside, "canary", "")
	testtree.Write(t, root, "z/stable", "")
	stop := make(chan struct{})
	var churn sync.WaitGroup
	defer churn.Wait()
	defer close(stop)
	churn.Go(func() {
		for i := 0; ; i++ {
			select {
			case <-stop:
				return
			default:
			}
			dir := filepath.Join(root, strconv.Itoa(i%7))
			_ = os.RemoveAll(dir)
			if i%2 == 0 {
				_ = os.Symlink(outside, dir)
			} else {
				_ = os.MkdirAll(dir+"/a/b", 0o755)
			}
		}
	})
	s := take(t, root, Options{})
	for range 500 {
		var err error
		s, err = s.Again()
		must(t, err)
		for e := range s.Named(func(name string) bool { return name == "canary" }) {
			t.Fatalf("a link was followed to %s", e.Path)
		}
		if !s.Lookup("z/stable").Exists || s.Unreadable() != nil {
			t.Fatalf("stable file lost, or unreadable: %q", s.Unreadable())
		}
	}
}

func TestOptions(t *testing.T) {
	for _, c := range []struct {
		name    string
		options Options
		want    string
	}{
		{"default", Options{}, ".claude/new a/build/new a/gen/new a/new build/new cache/new"},
		{"git", Options{EnterGit: true}, ".claude/new .git/new a/build/new a/gen/new a/new build/new cache/new"},
		{"ignored", Options{SkipIgnored: true}, "a/build/new a/new"},
		{"enter", Options{SkipIgnored: true, Enter: func(name string) bool { return name == ".claude" }}, ".claude/new a/build/new a/new"},
		{"skip", Options{Skip: func(path string) bool { return path == "a" }}, ".claude/new build/new cache/new"},
		{"only", Options{Only: func(name string) bool { return name == "other" }}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := testtree.Dir(t)
			testtree.Write(t, root, ".gitignore", "\ufeffbuild/\r\n.claude\r\nnew\r\n", "a/.gitignore", "!build\n/gen\n", ".git/info/exclude", "cache\n",
				"build/", "", "a/build/", "", "a/gen/", "", "cache/", "", ".claude/", "")
			before := take(t, root, c.options)
			for dir := range strings.FieldsSeq(".claude .git a a/build a/gen build cache") {
				testtree.Write(t, root, dir+"/new", "")
			}
			var want []string
			for path := range strings.FieldsSeq(c.want) {
				want = append(want, "created "+path)
			}
			expect(t, since(t, before), want...)
		})
	}
}

func TestRetakeIsTake(t *testing.T) {
	root := testtree.Dir(t)
	testtree.Write(t, root, ".gitignore", "build\n", ".git/HEAD", "", "a/.git", "", "a/x", "", "a/y", "", "a/b/x", "", "build/x", "", "c/y", "")
	time.Sleep(2 * tick(1)) // only then are the folders' listings used again
	options := []Options{
		{}, {EnterGit: true}, {SkipIgnored: true},
		{Skip: func(path string) bool { return path == "a" }},
		{Only: func(name string) bool { return name == "x" }},
		{Only: func(name string) bool { return name == "y" }},
	}
	var earlier []*Snapshot
	for _, o := range options {
		earlier = append(earlier, take(t, root, o))
	}
	testtree.Write(t, root, "a/x", "rewritten", "c/x", "")
	for i, old := range earlier {
		for j, o := range options {
			s, err := old.Retake(o)
			testtree.Must(t, err)
			if got, want := slices.Collect(s.All()), slices.Collect(take(t, root, o).All()); !slices.Equal(got, want) {
				t.Errorf("options %d after %d: got %v, want %v", j, i, got, want)
			}
		}
	}
}

func TestEditingGitignoreHidesNothing(t *testing.T) {
	root := testtree.Dir(t)
	testtree.Write(t, root, ".gitignore", "old\n", "old/a", "", "src/a", "")
	before := take(t, root, Options{SkipIgnored: true})
	testtree.Write(t, root, ".gitignore", "src\n", "src/b", "")
	expect(t, since(t, before), "modified .gitignore", "created src/b")
}

func fill(t testtree.T, root string, folders, files int) {
	for i := range folders * files {
		testtree.Write(t, root, fmt.Sprintf("pkg%d/dir%d/file%d.go", i/files/20, i/files, i%files), "")
	}
}

func TestLargeFolders(t *testing.T) {
	root := testtree.Dir(t)
	fill(t, root, 1, largeFolder+1)
	fill(t, root+"/wide", 100, 2)
	before := take(t, root, Options{})
	if n, want := len(slices.Collect(before.All())), len(testtree.Describe(t, root)); n != want {
		t.Fatalf("%d entries, want %d", n, want)
	}
	testtree.Write(t, root, "pkg0/dir0/file999.go", "x")
	expect(t, since(t, before), "modified pkg0/dir0/file999.go")
}

func BenchmarkTwoWalksOf50000Files(b *testing.B) {
	root := testtree.Dir(b)
	fill(b, root, 2000, 25)
	b.ReportAllocs()
	for b.Loop() {
		since(b, take(b, root, Options{}))
	}
}
