package prefixlink

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func installed(t *testing.T) (link string) {
	link = filepath.Join(t.TempDir(), "project", Name)
	if err := Install(link, "/bin/true", "/main"); err != nil {
		t.Fatal(err)
	}
	return link
}

func TestASessionHasItsOwnWorkspace(t *testing.T) {
	link := installed(t)
	if err := SessionOf(link, "a").Begin("/sibling"); err != nil {
		t.Fatal(err)
	}
	for id, want := range map[string]string{"a": "/sibling", "b": "/main", "": "/main", "b/../a": "/main", "..": "/main"} {
		if got, err := SessionOf(link, id).Workspace(); got != want || err != nil {
			t.Errorf("%q: got %s, %v", id, got, err)
		}
	}
	Remove(link)
	if _, err := os.Stat(filepath.Dir(link)); err == nil {
		t.Error("the link's folder is left")
	}
}

func TestOnlyAPlainTempFileIsShared(t *testing.T) {
	dir, err := os.MkdirTemp("/tmp", "crate-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	t.Setenv("HOME", dir+"/home")
	session := SessionOf(installed(t), "a")
	err = errors.Join(session.Begin("/main"), os.Mkdir(dir+"/home", 0o700))
	for _, name := range []string{"plain", "linked", "swapped", "home/.bashrc"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	err = errors.Join(err, os.Link(dir+"/linked", dir+"/hard"), os.Symlink("plain", dir+"/soft"), os.Symlink("home", dir+"/through"))
	for _, name := range []string{"plain", "plain", "swapped", "hard", "soft", "through/.bashrc", "home/.bashrc", "home", "missing"} {
		err = errors.Join(err, session.Share(filepath.Join(dir, name)))
	}
	err = errors.Join(err, os.Remove(dir+"/swapped"), os.Symlink("home/.bashrc", dir+"/swapped"))
	if got := session.Shared(); err != nil || !slices.Equal(got, []string{dir + "/plain"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
