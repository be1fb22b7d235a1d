package tree

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// walk visits path and all beneath it, each folder before it is opened.
func walk(path string, visit func(parent Dir, name string, st *unix.Stat_t)) {
	var step func(parent Dir, name string)
	step = func(parent Dir, name string) {
		var st unix.Stat_t
		if parent.Lstat(name, &st) != nil {
			return
		}
		visit(parent, name, &st)
		if !Mode(&st).IsDir() {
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
	if parent, err := Open(filepath.Dir(path)); err == nil {
		defer parent.Close()
		step(parent, filepath.Base(path))
	}
}

// DiskUse counts the bytes of the blocks in use, as du does.
func DiskUse(path string) (bytes int64) {
	walk(path, func(_ Dir, _ string, st *unix.Stat_t) { bytes += st.Blocks * 512 })
	return bytes
}

// RemoveAll is os.RemoveAll, and also removes read-only folders, such as those of Go's module cache.
func RemoveAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	walk(path, func(parent Dir, name string, st *unix.Stat_t) {
		if Mode(st).IsDir() {
			_ = parent.Chmod(name, 0o700)
		}
	})
	return os.RemoveAll(path)
}
