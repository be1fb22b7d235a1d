package tree

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"
)

// Chmod sets the mode of the entry of d with that name, unless it is a link.
func (d Dir) Chmod(name string, perm uint32) error {
	err := unix.Fchmodat(int(d), name, perm, unix.AT_SYMLINK_NOFOLLOW)
	if !errors.Is(err, unix.EOPNOTSUPP) && !errors.Is(err, unix.EPERM) {
		return err
	}
	// Before Linux 6.6, and in containers that refuse fchmodat2, the way is through /proc.
	fd, err := openat(int(d), name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer Dir(fd).Close()
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT == unix.S_IFLNK {
		return unix.ELOOP
	}
	return unix.Chmod("/proc/self/fd/"+strconv.Itoa(fd), perm)
}
