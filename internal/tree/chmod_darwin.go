package tree

import "golang.org/x/sys/unix"

// Chmod sets the mode of the entry of d with that name, following no link.
func (d Dir) Chmod(name string, perm uint32) error {
	return unix.Fchmodat(int(d), name, perm, unix.AT_SYMLINK_NOFOLLOW)
}
