package checkpoint

import (
	"slices"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

// fileClock reads the clock from which the kernel stamps files.
func fileClock() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now)
	return now.Nano()
}

// isLocal rules out the file systems on which another machine's writes raise no event, and may not show in a folder's ctime.
func isLocal(dir tree.Dir) bool {
	var fs unix.Statfs_t
	if unix.Fstatfs(int(dir), &fs) != nil {
		return false
	}
	shared := []uint32{unix.NFS_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC}
	return !slices.Contains(shared, uint32(fs.Type))
}
