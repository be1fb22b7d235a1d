package checkpoint

import (
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

// fileClock reads the clock from which the kernel stamps files.
func fileClock() int64 { return time.Now().UnixNano() }

// isLocal rules out the file systems on which a write may not show in a folder's ctime.
func isLocal(dir tree.Dir) bool {
	var fs unix.Statfs_t
	return unix.Fstatfs(int(dir), &fs) == nil && unix.ByteSliceToString(fs.Fstypename[:]) == "apfs"
}
