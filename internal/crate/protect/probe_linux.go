package protect

import (
	"os"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

// mayBeOpen reports whether some process could write the file without opening
// it anew: the kernel refuses a lease while a descriptor or a mapping can.
func (d *disk) mayBeOpen(path string) bool {
	fd, st, err := d.Open(path)
	if err != nil {
		return true
	}
	defer unix.Close(fd)
	if int(st.Uid) != os.Geteuid() && st.Mode&0o022 == 0 {
		return false
	}
	// On these, a mapping holds another file than the one that takes the lease.
	var system unix.Statfs_t
	if unix.Fstatfs(fd, &system) != nil || system.Type == unix.OVERLAYFS_SUPER_MAGIC || system.Type == unix.FUSE_SUPER_MAGIC {
		return true
	}
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_RDLCK); err != nil {
		return true
	}
	// Closing is not enough: a child that is being forked may share the descriptor.
	_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETLEASE, unix.F_UNLCK)
	return false
}

// birthTime is 0 unless the file system keeps it by this machine's clock, and
// also notes the time of a write through a mapping.
func (d *disk) birthTime(path string) (born int64) {
	_ = d.At(path, func(in tree.Dir, name string) error {
		var st unix.Statx_t
		var system unix.Statfs_t
		if unix.Statx(int(in), name, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &st) != nil || unix.Fstatfs(int(in), &system) != nil {
			return nil
		}
		switch uint32(system.Type) {
		case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC:
			born = st.Btime.Sec*1e9 + int64(st.Btime.Nsec)
		}
		return nil
	})
	return born
}

const pinFlags = unix.O_PATH
