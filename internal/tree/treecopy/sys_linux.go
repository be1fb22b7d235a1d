package treecopy

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

// create opens a new file, which shares src's blocks if cloned is true.
func create(src int, tryClone bool, to tree.Dir, name string, perm uint32) (fd int, cloned bool, err error) {
	fd, err = to.Create(name, perm)
	return fd, err == nil && tryClone && unix.IoctlFileClone(fd, src) == nil, err
}

// setTime is futimens, which x/sys lacks. It saves looking the name up again.
func setTime(fd int, _ tree.Dir, _ string, mtime int64) error {
	stamps := [2]unix.Timespec{unix.NsecToTimespec(mtime), unix.NsecToTimespec(mtime)}
	if _, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(fd), 0, uintptr(unsafe.Pointer(&stamps)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}
