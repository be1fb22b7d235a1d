package treecopy

import (
	"golang.org/x/sys/unix"

	"example.com/crate/pkg/internal/nofollow"
)

// create opens a new file, which shares src's blocks if cloned is true.
func create(src int, tryClone bool, to nofollow.Dir, name string, perm uint32) (fd int, cloned bool, err error) {
	fd, err = to.Create(name, perm)
	return fd, err == nil && tryClone && unix.IoctlFileClone(fd, src) == nil, err
}
