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

// trees are the three places in which a set's entries are: the workspace, and
// the folders that keep the old and the new versions.
type trees struct {
	workspace, before, after *tree.Root

	// temp is the name of a file while it is being copied.
	temp    string
	copier  treecopy.Copier
	buffers [2][32 << 10]byte
}

// openTrees also locks again the folders that a move which was killed left unlocked.
func (s *Set) openTrees() (*trees, error) {
	workspace, workspaceErr := tree.OpenRoot(s.Workspace)
	before, beforeErr := tree.OpenRoot(s.BeforeRoot())
	after, afterErr := tree.OpenRoot(s.AfterRoot())
	t := &trees{workspace: workspace, before: before, after: after, temp: ".crate-" + s.run.ID + ".tmp"}
	err := cmp.Or(workspaceErr, beforeErr, afterErr)
	if err == nil {
		err = workspace.UseJournal(s.path(unlockedFile))
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *trees) close() {
	t.workspace.Close()
	t.before.Close()
	t.after.Close()
}

// stat gives the zero Stat for a path that is not there, or lies behind a link.
func stat(in *tree.Root, path string) (snapshot.Stat, error) {
	st, err := in.Lstat(path)
	if tree.Absent(err) {
		return snapshot.Stat{}, nil
	} else if err != nil {
		return snapshot.Stat{}, fmt.Errorf("%s: %w", path, treecopy.Cause(err))
	}
	return snapshot.StatOf(&st), nil
}

// holds reports whether store has an entry of that version's type at path.
func holds(store *tree.Root, path string, version snapshot.Stat) bool {
	kept, _ := stat(store, path)
	return kept.Exists && kept.Mode.Type() == version.Mode.Type()
}

var errChanged = errors.New("it changed meanwhile")

// checkUnchanged checks that path is in the workspace as it was seen. The ctime is
// left out, because removing one hard link to a file moves it for the others.
func (t *trees) checkUnchanged(path string, seen snapshot.Stat) error {
	now, err := stat(t.workspace, path)
	now.Ctime = seen.Ctime
	if err == nil && now != seen && (!now.Mode.IsDir() || !seen.Mode.IsDir()) {
		return errChanged
	}
	return err
}

// sameContent compares the workspace's file or link at path with the one in
// store. What can't be read differs.
func (t *trees) sameContent(store *tree.Root, path string, mode fs.FileMode) bool {
	if mode.Type() == fs.ModeSymlink {
		a, errA := t.workspace.Readlink(path)
		b, errB := store.Readlink(path)
		return errA == nil && errB == nil && a == b
	}
	var (
		files [2]*os.File
		sizes [2]int64
	)
	for i, in := range []*tree.Root{t.workspace, store} {
		fd, st, err := in.Open(path)
		if err != nil {
			return false
		}
		files[i], sizes[i] = os.NewFile(uintptr(fd), path), st.Size
		defer files[i].Close()
	}
	if sizes[0] != sizes[1] {
		return false
	}
	for left := sizes[0]; left > 0; left -= int64(len(t.buffers[0])) {
		n := min(left, int64(len(t.buffers[0])))
		_, errA := io.ReadFull(files[0], t.buffers[0][:n])
		_, errB := io.ReadFull(files[1], t.buffers[1][:n])
		if errA != nil || errB != nil || !bytes.Equal(t.buffers[0][:n], t.buffers[1][:n]) {
			return false
		}
	}
	return true
}

// copyEntry copies the file or link at path from one tree to another, with the
// attributes that attrs makes of the original's. Just before the copy takes its
// name, the workspace must still have at path what was seen there.
func (t *trees) copyEntry(from, to *tree.Root, path string, seen snapshot.Stat, attrs func(*unix.Stat_t) treecopy.Attrs) error {
	return to.Replace(path, t.temp, func(in tree.Dir, temp string) error {
		st, err := from.Lstat(path)
		if err != nil {
			return err
		}
		if tree.Mode(&st).Type() == fs.ModeSymlink {
			target, err := from.Readlink(path)
			if err != nil {
				return err
			}
			return cmp.Or(treecopy.Link(target, in, temp, attrs(&st)), t.checkUnchanged(path, seen))
		}
		fd, st, err := from.Open(path)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		return cmp.Or(t.copier.File(fd, &st, in, temp, attrs(&st)), t.checkUnchanged(path, seen))
	})
}

// keep copies the workspace's entry at path, last seen as version, into store.
func (t *trees) keep(store *tree.Root, path string, version snapshot.Stat) error {
	if !version.Exists || version.Mode.Type() == fs.ModeIrregular || holds(store, path, version) {
		return nil
	}
	dir, name := tree.Split(path)
	into, err := store.MakeFolder(dir)
	if err != nil {
		return err
	}
	if !version.Mode.IsDir() {
		return t.copyEntry(t.workspace, store, path, version, treecopy.BackupAttrs)
	}
	st, err := t.workspace.Lstat(path)
	if err != nil {
		return err
	}
	if err := store.Mkdir(path, 0o700); err != nil {
		return err
	}
	return treecopy.BackupAttrs(&st).Set(into, name)
}
