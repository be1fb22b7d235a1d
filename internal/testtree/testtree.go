// Package testtree makes, edits and describes trees for tests, and makes
// repositories in them with the real git.
package testtree

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/crate/internal/tree"
)

// T is what testing.T and rapid.T share.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Must stops the test on an error.
func Must(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Seed fixes the property tests' seed and length, unless a flag sets them.
func Seed(checks int) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	_ = flag.Set("rapid.checks", fmt.Sprint(checks))
	flag.Parse()
}

// Dir makes a temporary folder, whose path holds no link, and removes it even
// if it has read-only folders by then.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	t.Cleanup(func() { Remove(dir) })
	return dir
}

// Remove is os.RemoveAll for a tree with read-only folders.
func Remove(path string) { _ = tree.RemoveAll(path) }

// Write makes entries from pairs of a path and a content. A path that ends in a
// slash is a folder; a content that starts with "-> " is a link's target.
func Write(t T, root string, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		dir, name := filepath.Split(root + "/" + pair[0])
		Must(t, os.MkdirAll(dir, 0o755))
		if target, ok := strings.CutPrefix(pair[1], "-> "); ok {
			Must(t, os.Symlink(target, dir+name))
		} else if name != "" {
			Must(t, os.WriteFile(dir+name, []byte(pair[1]), 0o644))
		}
	}
}

// Read returns a file's content, or "" if it can't be read.
func Read(root, path string) string {
	data, _ := os.ReadFile(filepath.Join(root, path))
	return string(data)
}

// A State gives the mode and the content or target of each entry of a tree.
type State map[string]string

// Describe reads a whole tree with the standard library alone.
func Describe(t T, root string) State {
	t.Helper()
	state := State{}
	var walk func(rel string)
	walk = func(rel string) {
		path := filepath.Join(root, rel)
		info, err := os.Lstat(path)
		Must(t, err)
		mode := info.Mode()
		if mode&0o500 != 0o500 && (mode.IsDir() || mode&0o400 == 0) && os.Geteuid() != 0 {
			Must(t, os.Chmod(path, mode|0o500))
			defer func() { Must(t, os.Chmod(path, mode)) }()
		}
		switch mode.Type() {
		case fs.ModeSymlink:
			target, err := os.Readlink(path)
			Must(t, err)
			state[rel] = "-> " + target
		case fs.ModeDir:
			state[rel] = mode.String()
			entries, err := os.ReadDir(path)
			Must(t, err)
			for _, e := range entries {
				walk(filepath.Join(rel, e.Name()))
			}
		case 0:
			state[rel] = mode.String() + " " + Read(root, rel)
		default:
			state[rel] = mode.Type().String()
		}
	}
	walk("")
	delete(state, "")
	return state
}

// Differs lists, in order, the paths at which two states differ.
func (s State) Differs(other State) []string {
	all := maps.Clone(s)
	maps.Copy(all, other)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return s[path] == other[path] })
}

// Check stops the test unless the tree at root is in state s.
func (s State) Check(t T, root, when string) {
	t.Helper()
	got := Describe(t, root)
	if paths := s.Differs(got); len(paths) > 0 {
		t.Fatalf("%s: %d entries differ; %q is %.200q, want %.200q", when, len(paths), paths[0], got[paths[0]], s[paths[0]])
	}
}
