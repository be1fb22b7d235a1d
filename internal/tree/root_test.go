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
	"example.com/crate/internal/tree/treecopy"
)

// bothKinds runs a test on a Root with relative paths, and on one with absolute paths.
func bothKinds(t *testing.T, test func(r *tree.Root, top, prefix string)) {
	top, _ := hostileTree(t)
	test(openRoot(t, top), top, "")
	top, _ = hostileTree(t)
	r := &tree.Root{Hostile: []string{top + "/sub", top}}
	defer r.Close()
	test(r, top, top+"/")
}

func openRoot(t *testing.T, top string) *tree.Root {
	r, err := tree.OpenRoot(top)
	must(t, err)
	t.Cleanup(r.Close)
	return r
}

func write(r *tree.Root, path, content string) error {
	return r.Replace(path, ".temp", func(in tree.Dir, temp string) error {
		return treecopy.WriteFile([]byte(content), in, temp, treecopy.Attrs{Perm: 0o644, Mtime: treecopy.Now})
	})
}

func wantMode(t *testing.T, path string, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	if info.Mode().Perm() != want {
		t.Errorf("%s has mode %v, want %v", path, info.Mode().Perm(), want)
	}
}

func TestRootFollowsNoLink(t *testing.T) {
	bothKinds(t, func(r *tree.Root, top, prefix string) {
		before := testtree.Describe(t, top)
		for _, path := range traps {
			if data, err := r.ReadFile(prefix+path, 100); err == nil {
				t.Errorf("read %q from %s", data, path)
			}
		}
		for _, link := range []string{prefix + "out", prefix + "in"} {
			_, listErr := r.List(link)
			_, makeErr := r.MakeFolder(link + "/new")
			for i, err := range []error{
				listErr, makeErr, write(r, link+"/file", "new"), r.Remove(link+"/file", 0), r.Mkdir(link+"/new", 0o700),
				r.SetMode(link, 0o700), r.Rename(link+"/file", prefix+"taken"), r.Rename(prefix+"fifo", link+"/given"),
			} {
				if end, _ := errors.AsType[tree.NotFolderError](err); string(end) != link {
					t.Errorf("step %d through %s: %v", i, link, err)
				}
			}
		}
		before.Check(t, top, "after the refusals")
	})
}

func TestTrustedGroundIsFollowedAndNeverUnlocked(t *testing.T) {
	if !testtree.Ordinary(t) {
		return
	}
	top, _ := hostileTree(t)
	r := &tree.Root{Hostile: []string{top + "/elsewhere"}}
	defer r.Close()
	if data, err := r.ReadFile(top+"/in/file", 100); string(data) != "text" {
		t.Errorf("got %q, %v", data, err)
	}
	must(t, os.Chmod(top+"/sub", 0o500))
	if err := write(r, top+"/sub/file", "new"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("wrote in a read-only folder: %v", err)
	}
}

func TestReplaceIsWholeOrNothing(t *testing.T) {
	bothKinds(t, func(r *tree.Root, top, prefix string) {
		must(t, os.Link(top+"/../outside/file", top+"/hard"))
		testtree.Write(t, top, ".temp", "-> ../outside/file") // what a killed attempt, or a command, left
		for _, path := range []string{"hard", "link", "fifo", "new"} {
			must(t, write(r, prefix+path, "new"))
			if got := testtree.Describe(t, top)[path]; got != "-rw-r--r-- new" {
				t.Errorf("%s is %q", path, got)
			}
		}
		before := testtree.Describe(t, top)
		err := r.Replace(prefix+"sub/file", ".temp", func(tree.Dir, string) error {
			testtree.Write(t, top, "sub/.temp", "half")
			return unix.ENOSPC
		})
		if !errors.Is(err, unix.ENOSPC) || write(r, prefix+"sub", "file") == nil || r.Remove(prefix+"sub", fs.ModeDir) == nil {
			t.Errorf("a step that had to fail did not; the first gave %v", err)
		}
		before.Check(t, top, "after the failures")
	})
}

func TestLockedFoldersAreEnteredAndLockedAgain(t *testing.T) {
	if !testtree.Ordinary(t) {
		return
	}
	for _, mode := range []fs.FileMode{0, 0o100, 0o300, 0o400, 0o555} {
		bothKinds(t, func(r *tree.Root, top, prefix string) {
			testtree.Write(t, top, "sub/deep/file", "text", "sub/moved/", "")
			for _, path := range []string{"/sub/deep/file", "/sub/deep", "/sub/moved", "/sub", ""} {
				must(t, os.Chmod(top+path, mode))
			}
			if data, err := r.ReadFile(prefix+"sub/deep/file", 100); string(data) != "text" {
				t.Errorf("mode %v: got %q, %v", mode, data, err)
			}
			must(t, write(r, prefix+"sub/deep/new", "new"))
			must(t, r.Remove(prefix+"sub/file", 0))
			must(t, r.Rename(prefix+"sub/moved", prefix+"moved"))
			if st, err := r.Lstat(prefix + "sub/deep"); tree.Mode(&st) != fs.ModeDir|mode {
				t.Errorf("mode %v: Lstat gives %v, %v", mode, tree.Mode(&st), err)
			}
			must(t, r.Relock())
			for _, path := range []string{"", "/moved", "/sub", "/sub/deep", "/sub/deep/file"} {
				wantMode(t, top+path, mode)
				must(t, os.Chmod(top+path, 0o700))
			}
		})
	}
}

func TestJournalOutlivesAKill(t *testing.T) {
	if !testtree.Ordinary(t) {
		return
	}
	top, journal := testtree.Dir(t), testtree.Dir(t)+"/journal"
	testtree.Write(t, top, "a/line\nbreak/", "", "b/", "", "c/", "")
	for _, path := range []string{"/a/line\nbreak", "/a", "/b"} {
		must(t, os.Chmod(top+path, 0o500))
	}
	killed, err := tree.OpenRoot(top)
	must(t, err)
	must(t, killed.UseJournal(journal))
	for _, path := range []string{"a/line\nbreak/new", "a/new", "b/new"} {
		must(t, write(killed, path, "new"))
	}
	must(t, killed.SetMode("b", 0o755))
	must(t, killed.SetMode("c", 0o555))
	killed.Release()
	wantMode(t, top+"/a", 0o700)
	// The top folder as earlier releases wrote it, and a line that the kill cut short.
	testtree.Write(t, "", journal, testtree.Read("", journal)+"\n711 \".\"\n0 \"a")

	must(t, openRoot(t, top).UseJournal(journal))
	for path, mode := range map[string]fs.FileMode{"": 0o711, "/a": 0o500, "/a/line\nbreak": 0o500, "/b": 0o755, "/c": 0o555} {
		wantMode(t, top+path, mode)
	}
	if _, err := os.Lstat(journal); err == nil {
		t.Error("the journal is still there")
	}
}

func TestForgetSeesAFolderThatWasSwapped(t *testing.T) {
	bothKinds(t, func(r *tree.Root, top, prefix string) {
		for range 2 {
			if names, err := r.List(prefix + "sub"); !slices.Equal(names, []string{"file"}) {
				t.Errorf("listed %q, %v", names, err)
			}
		}
		must(t, os.Rename(top+"/sub", top+"/was"))
		must(t, os.Rename(top+"/out", top+"/sub"))
		r.Forget()
		if _, err := r.Lstat(prefix + "sub/file"); !tree.Absent(err) {
			t.Errorf("behind the link: %v", err)
		}
	})
}

func TestDeepTreeNeedsFewDescriptors(t *testing.T) {
	const depth = 2500 // past PATH_MAX
	var limit unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	must(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 200, Max: limit.Max}))
	defer func() { must(t, unix.Setrlimit(unix.RLIMIT_NOFILE, &limit)) }()
	top := testtree.Dir(t)
	r := openRoot(t, top)
	path := strings.Repeat("d/", depth-1) + "d"
	_, err := r.MakeFolder(path)
	must(t, err)
	for ; path != ""; path, _ = tree.Split(path) {
		must(t, r.Remove(path, fs.ModeDir))
	}
	testtree.State{}.Check(t, top, "at the end")
}
