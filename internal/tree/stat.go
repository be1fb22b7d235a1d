package tree

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// Lstat describes the entry of d with that name.
func (d Dir) Lstat(name string, st *unix.Stat_t) error {
	for {
		if err := unix.Fstatat(int(d), name, st, unix.AT_SYMLINK_NOFOLLOW); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// Mode converts the kernel's mode. Devices, FIFOs and sockets are all irregular.
func Mode(st *unix.Stat_t) fs.FileMode {
	mode := FromPerm(uint32(st.Mode)) //nolint:unconvert // 16 bits on macOS
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return mode
	case unix.S_IFDIR:
		return mode | fs.ModeDir
	case unix.S_IFLNK:
		return mode | fs.ModeSymlink
	}
	return mode | fs.ModeIrregular
}

var specialBits = [...]struct {
	kernel uint32
	mode   fs.FileMode
}{{unix.S_ISUID, fs.ModeSetuid}, {unix.S_ISGID, fs.ModeSetgid}, {unix.S_ISVTX, fs.ModeSticky}}

// FromPerm converts the twelve bits that chmod takes.
func FromPerm(perm uint32) fs.FileMode {
	mode := fs.FileMode(perm).Perm()
	for _, bit := range specialBits {
		if perm&bit.kernel != 0 {
			mode |= bit.mode
		}
	}
	return mode
}

// Perm is the reverse of FromPerm.
func Perm(mode fs.FileMode) uint32 {
	perm := uint32(mode.Perm())
	for _, bit := range specialBits {
		if mode&bit.mode != 0 {
			perm |= bit.kernel
		}
	}
	return perm
}

// Stat describes the entry at a relative path.
func (d Dir) Stat(path string) (st unix.Stat_t, err error) {
	err = d.At(path, func(parent Dir, name string) error { return parent.Lstat(name, &st) })
	return st, err
}
