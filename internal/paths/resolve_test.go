package paths

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAgreesWithEvalSymlinks(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	base, _ := filepath.EvalSymlinks(t.TempDir())
	words := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", ".", "..", ""}), 1, 4)
	rapid.Check(t, func(t *rapid.T) {
		root, _ := os.MkdirTemp(base, "")
		draw := func(label string) string { return strings.Join(words.Draw(t, label), "/") }
		_ = os.MkdirAll(root+"/a/b", 0o700)
		for _, link := range []string{"b", "c", "a/c"} {
			_ = os.Symlink(rapid.SampledFrom([]string{"./", root + "/"}).Draw(t, "start")+draw(link), root+"/"+link)
		}
		r := NewResolver()
		for range 8 {
			path := root + "/" + draw("path")
			want, err := filepath.EvalSymlinks(path)
			if got := r.Resolve(path); got.Exists != (err == nil) || got.Exists && got.Path != want {
				t.Fatalf("%s: got %+v, want %q, %v", path, got, want, err)
			}
		}
	})
}

func TestTaint(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	_ = os.Mkdir(root+"/proj", 0o700)
	_ = os.Symlink("..", root+"/proj/up")
	_ = os.Symlink("proj", root+"/in")
	r := NewResolver(root + "/proj")
	for path, want := range map[string]bool{"/in": false, "/proj/..": false, "/proj/up": true, "/in/up/missing": true} {
		if got := r.Resolve(root + path); got.Tainted != want {
			t.Errorf("%s: %+v", path, got)
		}
	}
}

func TestFollow(t *testing.T) {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	_ = os.Symlink("real", root+"/link")
	planned := map[string]string{root + "/new/later": "../link"}
	for path, want := range map[string]string{
		"/link/file": "/real/file", "/missing/../link": "/real", "/new/later/file": "/real/file", "/new/other": "/new/other",
	} {
		if got := Follow(root+path, planned); got != root+want {
			t.Errorf("%s leads to %s, want %s", path, got, root+want)
		}
	}
}

func TestProjectStopsShortOfHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	_ = os.MkdirAll(home+"/.git", 0o700)
	_ = os.MkdirAll(home+"/project/.git", 0o700)
	for dir, want := range map[string]string{"/project/src/new": home + "/project", "/notes": "", "": ""} {
		if got := Project(home+dir, ".git"); got != want {
			t.Errorf("the project of %q is %q, want %q", dir, got, want)
		}
	}
}

func TestOutermost(t *testing.T) {
	if got := Outermost([]string{"/a/b/c", "/a/b-x", "/a/b", "/a/b"}, nil); !slices.Equal(got, []string{"/a/b", "/a/b-x"}) {
		t.Errorf("got %q", got)
	}
}
