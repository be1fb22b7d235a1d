package snapshot

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

// localLstat is Lstat for a local file system and a name that a NUL follows in
// memory. Most of a walk is this call, so it neither copies the name nor tells
// the scheduler, which has nothing else to run.
func localLstat(dir tree.Dir, name string, st *unix.Stat_t) error {
	_, _, errno := unix.RawSyscall6(unix.SYS_NEWFSTATAT, uintptr(dir), uintptr(unsafe.Pointer(unsafe.StringData(name))),
		uintptr(unsafe.Pointer(st)), unix.AT_SYMLINK_NOFOLLOW, 0, 0)
	if errno != 0 {
		return dir.Lstat(name, st)
	}
	return nil
}

// fileClock reads the clock from which the kernel stamps files.
func fileClock() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now)
	return now.Nano()
}

// isLocal reports whether the file system is a local one, known to move a folder's
// ctime whenever an entry comes or goes. Shared and FUSE ones may not.
func isLocal(fd int) bool {
	var fs unix.Statfs_t
	if unix.Fstatfs(fd, &fs) != nil {
		return false
	}
	switch fs.Type {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC,
		unix.F2FS_SUPER_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		return true
	}
	return false
}
