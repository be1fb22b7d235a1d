package harness

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

// Dir returns a new folder that any user can enter. It is outside /tmp, which
// the sandbox replaces or denies.
func Dir(t testing.TB) string {
	t.Helper()
	parent, err := scratch()
	must(t, err)
	return DirIn(t, parent)
}

// DirIn is like [Dir] for tests that need a folder in one place, such as /tmp.
func DirIn(t testing.TB, parent string) string {
	t.Helper()
	dir, err := os.MkdirTemp(parent, "crate-test-")
	must(t, err)
	t.Cleanup(func() {
		if err := removeAll(dir); err != nil {
			t.Error(err)
		}
	})
	must(t, os.Chmod(dir, 0o755))
	return dir
}

func scratch() (string, error) {
	return filepath.EvalSymlinks(cmp.Or(os.Getenv("CRATE_TEST_DIR"), "/var/tmp"))
}

// removeAll also removes read-only folders, such as Go's module cache.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
