package tree

import (
	"errors"

	"golang.org/x/sys/unix"
)

// syncFileSystem is not needed here, where fsync is cheap: it stops at the drive's cache.
func syncFileSystem(Dir) error { return errors.ErrUnsupported }

// flush also empties that cache, of all that was synced before.
func flush(d Dir) error {
	if _, err := unix.FcntlInt(uintptr(d), unix.F_FULLFSYNC, 0); err == nil {
		return nil
	}
	return unix.Fsync(int(d))
}
