package protect

import (
	"io/fs"
	"strconv"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

// chmod follows no link. Linux has a flag for that only since 6.6.
func chmod(parent tree.Dir, name string, mode fs.FileMode) error {
	fd, err := unix.Openat(int(parent), name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), tree.Perm(mode))
}
