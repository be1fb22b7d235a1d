package protect

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

// spareName is a name that no tool acts on.
func spareName() string { return "crate-" + strconv.FormatUint(rand.Uint64(), 36) }

// write replaces the file or link at path with v, whose folder must exist. It
// never writes into the old file, which may be a hard link to another.
func (d *disk) write(path string, v version) error {
	return d.at(path, func(parent tree.Dir, name string) error {
		temp := "." + spareName()
		err := create(parent, temp, v)
		if err == nil {
			err = unix.Renameat(int(parent), temp, int(parent), name)
		}
		if err != nil {
			_ = unix.Unlinkat(int(parent), temp, 0)
		} else {
			delete(d.unlocked, path)
		}
		return err
	})
}

func create(parent tree.Dir, name string, v version) error {
	if v.isLink() {
		return unix.Symlinkat(v.data, int(parent), name)
	}
	fd, err := parent.Create(name, 0o600)
	if err != nil {
		return err
	}
	f := os.NewFile(uintptr(fd), name)
	_, err = io.WriteString(f, v.data)
	if err = errors.Join(err, f.Chmod(v.mode), f.Close()); err == nil && v.mtime != 0 {
		when := unix.NsecToTimespec(v.mtime)
		_ = unix.UtimesNanoAt(int(parent), name, []unix.Timespec{when, when}, unix.AT_SYMLINK_NOFOLLOW)
	}
	return err
}

// remove removes a file, a link or an empty folder.
func (d *disk) remove(path string, v version) error {
	flags := 0
	if v.mode.IsDir() {
		flags = unix.AT_REMOVEDIR
	}
	return d.at(path, func(parent tree.Dir, name string) error {
		err := unix.Unlinkat(int(parent), name, flags)
		if err == nil {
			delete(d.unlocked, path)
			d.drop(0)
		}
		return err
	})
}

// rename moves an entry, also to another folder.
func (d *disk) rename(from, to string) error {
	d.unlock(from)
	d.unlock(to)
	return d.at(from, func(parent tree.Dir, name string) error {
		source, err := parent.Sub("")
		if err != nil {
			return err
		}
		defer source.Close()
		defer d.drop(0)
		return d.at(to, func(dest tree.Dir, newName string) error {
			return unix.Renameat(int(source), name, int(dest), newName)
		})
	})
}

// mkdirAll makes dir and its parents, with the modes that they had in was.
func (d *disk) mkdirAll(dir string, was map[string]file) error {
	if _, err := d.lstat(dir); !errors.Is(err, fs.ErrNotExist) || dir == "/" {
		return err
	}
	if err := d.mkdirAll(filepath.Dir(dir), was); err != nil {
		return err
	}
	return d.at(dir, func(parent tree.Dir, name string) error {
		if err := unix.Mkdirat(int(parent), name, 0o777); err != nil || !was[dir].mode.IsDir() {
			return err
		}
		return chmod(parent, name, was[dir].mode)
	})
}

// setMode gives path a mode for good.
func (d *disk) setMode(path string, mode fs.FileMode) error {
	delete(d.unlocked, path)
	return d.at(path, func(parent tree.Dir, name string) error { return chmod(parent, name, mode) })
}
