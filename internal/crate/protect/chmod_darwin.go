package protect

import (
	"io/fs"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

// chmod follows no link.
func chmod(parent tree.Dir, name string, mode fs.FileMode) error {
	return unix.Fchmodat(int(parent), name, tree.Perm(mode), unix.AT_SYMLINK_NOFOLLOW)
}
