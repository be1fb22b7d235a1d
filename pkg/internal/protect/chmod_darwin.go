package protect

import (
	"io/fs"

	"golang.org/x/sys/unix"

	"example.com/crate/pkg/internal/nofollow"
)

// chmod follows no link.
func chmod(parent nofollow.Dir, name string, mode fs.FileMode) error {
	return unix.Fchmodat(int(parent), name, nofollow.Perm(mode), unix.AT_SYMLINK_NOFOLLOW)
}
