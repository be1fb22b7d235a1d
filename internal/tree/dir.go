// Package tree reaches into a tree that a confined command could write.
// Every step goes from an open folder to one name in it, so no symbolic link is
// followed, no FIFO blocks, and a path may be longer than PATH_MAX. os.Root
// would follow a link that stays inside the tree, such as one into .git.
package tree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// A Dir is the descriptor of an open folder.
type Dir int

const dirFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC

// ErrNotRegular is the error for opening anything but a regular file.
var ErrNotRegular = errors.New("not a regular file")

// Open opens the root of a tree. The path itself is trusted.
func Open(path string) (Dir, error) {
	fd, err := openat(unix.AT_FDCWD, path, dirFlags, 0)
	return Dir(fd), err
}

// CheckReal checks that a root, which was recorded as a real path, still is one.
// A later run in a folder above it could have put a link in its place.
func CheckReal(path string) error {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil && resolved != path {
		err = fmt.Errorf("%s now leads through a symbolic link to %s", path, resolved)
	}
	return err
}

// Close releases the folder.
func (d Dir) Close() { _ = unix.Close(int(d)) }

// Sub opens the folder at a relative path; "" opens d anew.
func (d Dir) Sub(path string) (Dir, error) {
	if path == "" {
		path = "."
	}
	at := d
	for name := range strings.SplitSeq(path, "/") {
		fd, err := -1, error(&fs.PathError{Op: "open", Path: path, Err: fs.ErrInvalid})
		if name != ".." {
			fd, err = openat(int(at), name, dirFlags|unix.O_NOFOLLOW, 0)
		}
		if at != d {
			at.Close()
		}
		if err != nil {
			return -1, err
		}
		at = Dir(fd)
	}
	return at, nil
}

// At calls do with the folder that holds path, and with the last name of path.
func (d Dir) At(path string, do func(parent Dir, name string) error) error {
	dir, name := Split(path)
	if dir == "" {
		return do(d, name)
	}
	parent, err := d.Sub(dir)
	if err != nil {
		return err
	}
	defer parent.Close()
	return do(parent, name)
}

// File opens the regular file at path for reading.
func (d Dir) File(path string) (f *os.File, err error) {
	err = d.At(path, func(parent Dir, name string) error {
		fd, _, err := parent.OpenRegular(name)
		if err == nil {
			f = os.NewFile(uintptr(fd), path)
		}
		return err
	})
	return f, err
}

// OpenRegular is File for one name, without the cost of an os.File.
func (d Dir) OpenRegular(name string) (fd int, st unix.Stat_t, err error) {
	fd, err = openat(int(d), name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, st, err
	}
	if unix.Fstat(fd, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		_ = unix.Close(fd)
		return -1, st, &fs.PathError{Op: "open", Path: name, Err: ErrNotRegular}
	}
	return fd, st, nil
}

// Create makes a new file in d and opens it for writing.
func (d Dir) Create(name string, perm uint32) (fd int, err error) {
	return openat(int(d), name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, perm)
}

// ReadFile returns the content of the regular file at path, of at most limit bytes.
func (d Dir) ReadFile(path string, limit int64) (data []byte, err error) {
	err = d.At(path, func(parent Dir, name string) error {
		fd, st, err := parent.OpenRegular(name)
		if err == nil {
			data, err = readAndClose(fd, path, st.Size, limit)
		}
		return err
	})
	return data, err
}

// readAndClose usually costs two system calls, where an os.File would add several.
func readAndClose(fd int, path string, size, limit int64) ([]byte, error) {
	defer unix.Close(fd)
	if size > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d bytes", path, limit)
	}
	data := make([]byte, 0, size)
	for len(data) < cap(data) {
		n, err := unix.Read(fd, data[len(data):cap(data)])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || n == 0 {
			return data, err
		}
		data = data[:len(data)+n]
	}
	return data, nil
}

// Readlink returns the target of the link at path.
func (d Dir) Readlink(path string) (target string, err error) {
	err = d.At(path, func(parent Dir, name string) error {
		var buf [4096]byte
		n, err := unix.Readlinkat(int(parent), name, buf[:])
		if err != nil {
			return &fs.PathError{Op: "readlink", Path: path, Err: err}
		}
		target = string(buf[:n])
		return nil
	})
	return target, err
}

// Absent reports whether err means that nothing is at a path, which includes a
// file or a link standing where one of its folders should be.
func Absent(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// Split cuts a relative path before its last name. The top folder is "".
func Split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 0)], path[i+1:]
}

// Join is the reverse of Split.
func Join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

func openat(dir int, name string, flags int, perm uint32) (int, error) {
	for {
		fd, err := unix.Openat(dir, name, flags, perm)
		if err == nil {
			return fd, nil
		}
		if !errors.Is(err, unix.EINTR) {
			return -1, &fs.PathError{Op: "open", Path: name, Err: err}
		}
	}
}

// MakeSub is Sub, after making the folders that are missing for their owner alone.
func (d Dir) MakeSub(path string) (Dir, error) {
	at, err := d.Sub(path)
	if !errors.Is(err, unix.ENOENT) {
		return at, err
	}
	if at, err = d.Sub(""); err != nil {
		return -1, err
	}
	for name := range strings.SplitSeq(path, "/") {
		next := Dir(-1)
		if err = unix.Mkdirat(int(at), name, 0o700); err == nil || errors.Is(err, unix.EEXIST) {
			next, err = at.Sub(name)
		}
		at.Close()
		if err != nil {
			return -1, err
		}
		at = next
	}
	return at, nil
}
