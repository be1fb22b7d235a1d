package treecopy

import (
	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

// create opens a new file, which shares src's blocks if cloned is true.
func create(src int, tryClone bool, to tree.Dir, name string, perm uint32) (fd int, cloned bool, err error) {
	if tryClone && unix.Fclonefileat(src, int(to), name, unix.CLONE_NOOWNERCOPY) == nil {
		fd, _, err = to.OpenRegular(name)
		return fd, true, err
	}
	fd, err = to.Create(name, perm)
	return fd, false, err
}

// setTime goes by name, since futimes would drop the nanoseconds.
func setTime(_ int, in tree.Dir, name string, mtime int64) error {
	return Attrs{Mtime: mtime}.Set(in, name)
}
