package tree_test

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/testtree"
	"example.com/crate/internal/tree"
)

var must = testtree.Must

// hostileTree makes a tree full of traps, beside a folder that they lead to.
func hostileTree(t *testing.T) (top, outside string) {
	dir := testtree.Dir(t)
	top, outside = dir+"/top", dir+"/outside"
	testtree.Write(t, outside, "file", "private")
	testtree.Write(t, top, "sub/file", "text", "out", "-> "+outside, "in", "-> sub", "link", "-> "+outside+"/file")
	must(t, unix.Mkfifo(top+"/fifo", 0o600))
	before := testtree.Describe(t, outside)
	t.Cleanup(func() { before.Check(t, outside, "outside the tree") })
	return top, outside
}

// traps are the paths in a hostileTree at which no file may be read.
var traps = []string{"out/file", "in/file", "link", "fifo", "sub", "../outside/file", "sub/../../outside/file", "sub/file/x"}

func openDir(t *testing.T, path string) tree.Dir {
	dir, err := tree.Open(path)
	must(t, err)
	t.Cleanup(dir.Close)
	return dir
}

func TestDirReadsOnlyRealFiles(t *testing.T) {
	top, _ := hostileTree(t)
	dir := openDir(t, top)
	if data, err := dir.ReadFile("sub/file", 4); string(data) != "text" {
		t.Errorf("got %q, %v", data, err)
	}
	if _, err := dir.ReadFile("sub/file", 3); err == nil || !strings.Contains(err.Error(), "limit of 3") {
		t.Errorf("past the limit: %v", err)
	}
	for _, path := range traps {
		if data, err := dir.ReadFile(path, 100); err == nil {
			t.Errorf("read %q from %s", data, path)
		}
	}
}

func TestDirWritesThroughNoLink(t *testing.T) {
	top, _ := hostileTree(t)
	dir := openDir(t, top)
	if _, err := dir.MakeSub("out/new"); !tree.Absent(err) {
		t.Errorf("MakeSub through a link: %v", err)
	}
	if _, err := dir.Create("link", 0o600); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Create on a link: %v", err)
	}
	_ = dir.Chmod("link", 0) // macOS changes the link, and Linux refuses
	made, err := dir.MakeSub("sub/a/b")
	must(t, err)
	made.Close()
	if st, err := dir.Stat("sub/a/b"); err != nil || tree.Mode(&st) != fs.ModeDir|0o700 {
		t.Errorf("made %v, %v", tree.Mode(&st), err)
	}
}

func TestDirListsEveryName(t *testing.T) {
	top := testtree.Dir(t)
	var want, got []string
	for i := range 250 { // more than one buffer
		want = append(want, strings.Repeat("n", i+1))
		testtree.Write(t, top, want[i], "")
	}
	must(t, openDir(t, top).List(func(name []byte, _ bool) { got = append(got, string(name)) }))
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("listed %d of %d names", len(got), len(want))
	}
}

func TestRemoveAllTakesLockedFoldersAndSparesLinkTargets(t *testing.T) {
	if !testtree.Ordinary(t) {
		return
	}
	top, _ := hostileTree(t)
	must(t, os.Chmod(top+"/sub", 0))
	must(t, tree.RemoveAll(top))
	if _, err := os.Lstat(top); err == nil {
		t.Error("the tree is still there")
	}
}
