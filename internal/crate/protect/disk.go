package protect

import (
	"cmp"
	"errors"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strconv"

	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/treecopy"
)

// A disk reads and writes versions of protected files, by absolute path.
type disk struct{ tree.Root }

// lstat describes path as the command left it.
func (d *disk) lstat(path string) (version, error) {
	st, err := d.Lstat(path)
	if err != nil {
		return version{}, err
	}
	v := version{exists: true, mode: tree.Mode(&st), size: st.Size, mtime: st.Mtim.Nano(), stamp: stamp{st.Ino, st.Ctim.Nano()}}
	v.aliased = v.isFile() && st.Nlink > 1
	return v, nil
}

func (d *disk) exists(path string) bool {
	_, err := d.Lstat(path)
	return err == nil
}

func (d *disk) isFolder(path string) bool {
	// Not lstat: the folder above a workspace need not be readable.
	_, err := d.Folder(path)
	return err == nil
}

// load adds the content of a file or link to what lstat gave.
func (d *disk) load(path string, v version) version {
	if v.isLink() {
		target, err := d.Readlink(path)
		v.data, v.loaded = target, err == nil
		return v
	}
	data, err := d.ReadFile(path, max(v.size, maxFile))
	v.data, v.loaded = string(data), err == nil
	return v
}

// read returns a small regular file's content, or "".
func (d *disk) read(path string) string {
	data, _ := d.ReadFile(path, maxFile)
	return string(data)
}

// spareName is a name that no tool acts on.
func spareName() string { return "crate-" + strconv.FormatUint(rand.Uint64(), 36) }

// write replaces the file or link at path with v. Its folder must exist.
func (d *disk) write(path string, v version) error {
	attrs := treecopy.Attrs{Perm: tree.Perm(v.mode), Mtime: cmp.Or(v.mtime, treecopy.Now)}
	return d.Replace(path, "."+spareName(), func(in tree.Dir, temp string) error {
		if v.isLink() {
			return treecopy.Link(v.data, in, temp, attrs)
		}
		return treecopy.WriteFile([]byte(v.data), in, temp, attrs)
	})
}

// mkdirAll makes dir and its parents, with the modes that they had in was.
func (d *disk) mkdirAll(dir string, was map[string]file) error {
	if _, err := d.Lstat(dir); !errors.Is(err, fs.ErrNotExist) || dir == "/" {
		return err
	}
	if err := d.mkdirAll(filepath.Dir(dir), was); err != nil {
		return err
	}
	if err := d.Mkdir(dir, 0o777); err != nil || !was[dir].mode.IsDir() {
		return err
	}
	return d.SetMode(dir, was[dir].mode)
}
