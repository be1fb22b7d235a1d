package snapshot

import (
	"time"

	"golang.org/x/sys/unix"
)

// fileClock reads the clock from which the kernel stamps files.
func fileClock() int64 { return time.Now().UnixNano() }

// stampsFolders reports whether the file system is known to move a folder's
// ctime whenever an entry comes or goes. Shared and FUSE ones may not.
func stampsFolders(fd int) bool {
	var fs unix.Statfs_t
	return unix.Fstatfs(fd, &fs) == nil && unix.ByteSliceToString(fs.Fstypename[:]) == "apfs"
}
