package guardlog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/quellis/memory"
)

// The log, and the name that it takes once it holds maxBytes.
const (
	fileName  = "acceptance-log.jsonl"
	olderName = "acceptance-log.1.jsonl"
	maxBytes  = 8 << 20
)

// projectDir opens root/.quellis. A confined command may have put anything
// there, so neither it nor a file in it is reached through a symlink.
func projectDir(root string) (*os.File, error) {
	return os.OpenFile(filepath.Join(root, ".quellis"), os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
}

func sharedDir(create bool) (*os.File, error) {
	home, err := memory.Home()
	if err == nil && create {
		err = os.MkdirAll(home, 0o700)
	}
	if err != nil {
		return nil, err
	}
	return os.Open(home)
}

// openIn opens a regular file in dir, without waiting on a FIFO.
func openIn(dir *os.File, name string, flags int) (*os.File, fs.FileInfo, error) {
	path := filepath.Join(dir.Name(), name)
	fd, err := unix.Openat(int(dir.Fd()), name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0o600)
	if errors.Is(err, unix.ELOOP) {
		return nil, nil, fmt.Errorf("%s is a symlink; remove it", path)
	}
	if err != nil {
		return nil, nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	f := os.NewFile(uintptr(fd), path)
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file; remove it", path)
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.Close())
	}
	return f, info, nil
}

// appendLine relies on one O_APPEND write, which parallel hooks cannot interleave.
func appendLine(dir *os.File, line []byte) error {
	f, info, err := openIn(dir, fileName, os.O_WRONLY|os.O_APPEND|os.O_CREATE)
	if err != nil {
		return err
	}
	if _, err = f.Write(line); err == nil && info.Size() >= maxBytes {
		err = rotate(dir, f, info)
	}
	return errors.Join(err, f.Close())
}

// rotate renames the full log f, unless another hook is doing so or has done it.
func rotate(dir, f *os.File, info fs.FileInfo) error {
	if locked := unix.Flock(int(f.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil; !locked {
		return nil
	}
	if current, _ := os.Lstat(f.Name()); !os.SameFile(info, current) {
		return nil
	}
	return unix.Renameat(int(dir.Fd()), fileName, int(dir.Fd()), olderName)
}
