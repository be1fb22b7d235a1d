package snapshot

import (
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

func localLstat(dir tree.Dir, name string, st *unix.Stat_t) error { return dir.Lstat(name, st) }

// fileClock reads the clock from which the kernel stamps files.
func fileClock() int64 { return time.Now().UnixNano() }

// isLocal reports whether the file system is a local one, known to move a folder's
// ctime whenever an entry comes or goes. Shared and FUSE ones may not.
func isLocal(fd int) bool {
	var fs unix.Statfs_t
	return unix.Fstatfs(fd, &fs) == nil && unix.ByteSliceToString(fs.Fstypename[:]) == "apfs"
}
