package changeset

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/treecopy"
	"example.com/crate/pkg/snapshot"
)

// A tree is the workspace or a folder of kept versions. It remembers the latest
// folder that it opened, since paths come in order.
type folder struct {
	root   tree.Dir
	at     tree.Dir
	atPath string
}

func (t *folder) close() {
	t.leave()
	t.root.Close()
}

func (t *folder) leave() {
	if t.atPath != "" {
		t.at.Close()
		t.atPath = ""
	}
}

// parent opens the folder that holds path. It is valid until the next call.
func (t *folder) parent(path string) (tree.Dir, string, error) {
	return t.enter(path, t.root.Sub)
}

func (t *folder) enter(path string, open func(string) (tree.Dir, error)) (tree.Dir, string, error) {
	dir, name := tree.Split(path)
	if dir == "" {
		t.leave()
		return t.root, name, nil
	}
	if dir != t.atPath {
		t.leave()
		at, err := open(dir)
		if err != nil {
			return -1, name, err
		}
		t.at, t.atPath = at, dir
	}
	return t.at, name, nil
}

// stat gives the zero Stat for a path that is not there, or lies behind a link.
func (t *folder) stat(path string) (snapshot.Stat, error) {
	st, err := t.lstat(path)
	if tree.Absent(err) {
		return snapshot.Stat{}, nil
	} else if err != nil {
		return snapshot.Stat{}, fmt.Errorf("%s: %w", path, treecopy.Cause(err))
	}
	return snapshot.StatOf(&st), nil
}

func (t *folder) lstat(path string) (st unix.Stat_t, err error) {
	in, name, err := t.parent(path)
	if err == nil {
		err = in.Lstat(name, &st)
	}
	return st, err
}

// holds reports whether the tree has an entry of that version's type at path.
func (t *folder) holds(path string, version snapshot.Stat) bool {
	stat, _ := t.stat(path)
	return stat.Exists && stat.Mode.Type() == version.Mode.Type()
}

// open opens a regular file, also one whose mode forbids its owner to read it.
func (t *folder) open(path string) (int, unix.Stat_t, error) {
	in, name, err := t.parent(path)
	if err != nil {
		return -1, unix.Stat_t{}, err
	}
	fd, st, err := in.OpenRegular(name)
	if errors.Is(err, unix.EACCES) && in.Lstat(name, &st) == nil {
		if perm := tree.Perm(tree.Mode(&st)); in.Chmod(name, perm|0o400) == nil {
			fd, _, err = in.OpenRegular(name)
			_ = in.Chmod(name, perm)
		}
	}
	return fd, st, err
}

func (t *folder) readlink(path string) (string, error) {
	in, name, err := t.parent(path)
	if err != nil {
		return "", err
	}
	return in.Readlink(name)
}

// trees are the three places in which a set's entries are.
type trees struct {
	workspace, before, after *folder

	copier  treecopy.Copier
	buffers [2][32 << 10]byte
}

func (s *Set) openTrees() (*trees, error) {
	t := &trees{}
	for _, each := range []struct {
		into **folder
		path string
	}{{&t.workspace, s.Workspace}, {&t.before, s.BeforeRoot()}, {&t.after, s.AfterRoot()}} {
		root, err := tree.Open(each.path)
		if err != nil {
			t.close()
			return nil, err
		}
		*each.into = &folder{root: root}
	}
	return t, nil
}

func (t *trees) close() {
	for _, each := range []*folder{t.workspace, t.before, t.after} {
		if each != nil {
			each.close()
		}
	}
}

// sameContent compares the file or link at path in two trees. What can't be
// read differs.
func (t *trees) sameContent(a, b *folder, path string, mode fs.FileMode) bool {
	if mode.Type() == fs.ModeSymlink {
		x, errA := a.readlink(path)
		y, errB := b.readlink(path)
		return errA == nil && errB == nil && x == y
	}
	var (
		files [2]*os.File
		sizes [2]int64
	)
	for i, in := range []*folder{a, b} {
		fd, st, err := in.open(path)
		if err != nil {
			return false
		}
		files[i], sizes[i] = os.NewFile(uintptr(fd), path), st.Size
		defer files[i].Close()
	}
	for left := sizes[0]; sizes[0] == sizes[1]; left -= int64(len(t.buffers[0])) {
		if left <= 0 {
			return true
		}
		n := min(left, int64(len(t.buffers[0])))
		_, errA := io.ReadFull(files[0], t.buffers[0][:n])
		_, errB := io.ReadFull(files[1], t.buffers[1][:n])
		if errA != nil || errB != nil || !bytes.Equal(t.buffers[0][:n], t.buffers[1][:n]) {
			break
		}
	}
	return false
}

// A placement copies the file or link at path to a folder, under the same name.
type placement struct {
	from *folder
	path string
	mode fs.FileMode
	into tree.Dir
	// temp is the name that the copy has until it is whole.
	temp  string
	attrs func(source *unix.Stat_t) treecopy.Attrs
	// last may call the placement off just before the rename.
	last func() error
}

func (t *trees) place(p placement) error {
	err := t.copyToTemp(p)
	if errors.Is(err, unix.EEXIST) && unix.Unlinkat(int(p.into), p.temp, 0) == nil {
		err = t.copyToTemp(p)
	}
	if err == nil && p.last != nil {
		err = p.last()
	}
	if _, name := tree.Split(p.path); err == nil {
		err = unix.Renameat(int(p.into), p.temp, int(p.into), name)
	}
	if err != nil {
		_ = unix.Unlinkat(int(p.into), p.temp, 0)
	}
	return err
}

func (t *trees) copyToTemp(p placement) error {
	if p.mode.Type() == fs.ModeSymlink {
		st, statErr := p.from.lstat(p.path)
		target, err := p.from.readlink(p.path)
		if err = cmp.Or(statErr, err); err != nil {
			return err
		}
		return treecopy.Link(target, p.into, p.temp, p.attrs(&st))
	}
	fd, st, err := p.from.open(p.path)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return t.copier.File(fd, &st, p.into, p.temp, p.attrs(&st))
}

// keep copies the workspace's entry at path, last seen as version, into store.
func (t *trees) keep(store *folder, path string, version snapshot.Stat, temp string) error {
	if !version.Exists || version.Mode.Type() == fs.ModeIrregular || store.holds(path, version) {
		return nil
	}
	into, name, err := store.enter(path, store.root.MakeSub)
	if err != nil {
		return err
	}
	if !version.Mode.IsDir() {
		unchanged := func() error { return t.workspace.still(path, version) }
		return t.place(placement{t.workspace, path, version.Mode, into, temp, treecopy.BackupAttrs, unchanged})
	}
	st, err := t.workspace.lstat(path)
	if err == nil {
		err = unix.Mkdirat(int(into), name, 0o700)
	}
	if err != nil {
		return err
	}
	return treecopy.BackupAttrs(&st).Set(into, name)
}

var errChanged = errors.New("it changed meanwhile")

// still checks that path is as it was seen. The ctime is left out, because
// removing one hard link to a file moves it for the others.
func (t *folder) still(path string, seen snapshot.Stat) error {
	now, err := t.stat(path)
	now.Ctime = seen.Ctime
	if err == nil && now != seen && (!now.Mode.IsDir() || !seen.Mode.IsDir()) {
		return errChanged
	}
	return err
}
