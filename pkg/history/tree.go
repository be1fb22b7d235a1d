package history

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"example.com/crate/pkg/internal/nofollow"
)

// walk visits path and all beneath it, each folder before it is opened. A
// confined command filled these trees, so no symlink is followed.
func walk(path string, visit func(parent nofollow.Dir, name string, st *unix.Stat_t)) {
	var step func(parent nofollow.Dir, name string)
	step = func(parent nofollow.Dir, name string) {
		var st unix.Stat_t
		if parent.Lstat(name, &st) != nil {
			return
		}
		if visit(parent, name, &st); !nofollow.Mode(&st).IsDir() {
			return
		}
		dir, err := parent.Sub(name)
		if err != nil {
			return
		}
		defer dir.Close()
		var names []string
		_ = dir.List(func(name []byte, _ bool) { names = append(names, string(name)) })
		for _, name := range names {
			step(dir, name)
		}
	}
	if parent, err := nofollow.Open(filepath.Dir(path)); err == nil {
		defer parent.Close()
		step(parent, filepath.Base(path))
	}
}

// diskUse counts the bytes of the blocks in use, as du does.
func diskUse(path string) (bytes int64) {
	walk(path, func(_ nofollow.Dir, _ string, st *unix.Stat_t) { bytes += st.Blocks * 512 })
	return bytes
}

// removeTree also removes read-only folders, such as those of Go's module cache.
func removeTree(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	walk(path, func(parent nofollow.Dir, name string, st *unix.Stat_t) {
		if nofollow.Mode(st).IsDir() {
			_ = unix.Fchmodat(int(parent), name, 0o700, 0)
		}
	})
	return os.RemoveAll(path)
}
