package tree

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/paths"
)

// A Root reads and changes a hostile tree by path, following no link in it:
// another run's command may be swapping folders at this very moment. It also
// gets past a folder that was locked with chmod; see Unlock.
//
// A Root from OpenRoot takes paths relative to its top. Any other takes clean
// absolute paths. It is not safe for concurrent use.
type Root struct {
	// Hostile lists the folders at which hostile ground starts. The paths that
	// lead to them, and all paths outside them, are trusted.
	Hostile []string

	top string
	// chain holds the folders that lead to the one last used. Paths tend to come
	// in order, so the next is a step or two away, however deep the tree is.
	chain []level
	// unlocked holds the modes that Relock gives back, and journal names their copy on disk.
	unlocked  map[string]fs.FileMode
	journal   string
	relocking bool
}

type level struct {
	path string
	dir  Dir // closed, in most of a long chain
}

const closed Dir = -1

// window bounds the descriptors of a long chain. The last so many levels stay
// open, and above them one in so many.
const window = 64

// OpenRoot opens the tree at path, which is trusted.
func OpenRoot(path string) (*Root, error) {
	r := &Root{top: path, Hostile: []string{""}}
	_, err := r.Folder("")
	return r, err
}

// A NotFolderError names the file or link at which a path ends early.
type NotFolderError string

func (e NotFolderError) Error() string { return string(e) + " is not a folder" }
func (NotFolderError) Unwrap() error   { return unix.ENOTDIR }

// Base returns the outermost hostile folder around path, or path itself on trusted ground.
func (r *Root) Base(path string) string {
	for _, base := range r.Hostile {
		if within(path, base) {
			path = base
		}
	}
	return path
}

func within(path, dir string) bool { return dir == "" || paths.Within(path, dir) }

// Folder opens a folder. The result is valid until r is used for another.
func (r *Root) Folder(path string) (Dir, error) { return r.descend(path, false) }

// MakeFolder is Folder, and makes what is missing, for its owner alone.
func (r *Root) MakeFolder(path string) (Dir, error) { return r.descend(path, true) }

func (r *Root) descend(path string, create bool) (Dir, error) {
	base, keep := r.Base(path), len(r.chain)
	for keep > 0 && (r.chain[0].path != base || r.chain[keep-1].dir == closed || !within(path, r.chain[keep-1].path)) {
		keep--
	}
	r.drop(keep)
	if keep == 0 {
		dir, err := Open(r.top + base + "/")
		if errors.Is(err, unix.EACCES) {
			_, _ = r.unlock(unix.AT_FDCWD, r.top+base, base)
			dir, err = Open(r.top + base + "/")
		}
		if err != nil {
			return closed, err
		}
		r.chain = append(r.chain, level{base, dir})
	}
	for {
		at := r.chain[len(r.chain)-1]
		rest := strings.TrimPrefix(path[len(at.path):], "/")
		if rest == "" {
			return at.dir, nil
		}
		name, _, _ := strings.Cut(rest, "/")
		if err := r.enter(at, name, path[:len(path)-len(rest)+len(name)], create); err != nil {
			return closed, err
		}
	}
}

// enter adds one level to the chain.
func (r *Root) enter(parent level, name, path string, create bool) error {
	open := parent.dir.Sub
	if create {
		open = parent.dir.MakeSub
	}
	dir, err := open(name)
	if errors.Is(err, unix.EACCES) {
		// Either the parent may not be searched, or the folder may not be read.
		_, parentErr := r.unlock(parent.dir, "", parent.path)
		_, folderErr := r.unlock(parent.dir, name, path)
		dir, err = open(name)
		if err != nil {
			err = cmp.Or(parentErr, folderErr, err)
		}
	}
	if errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
		return NotFolderError(path)
	} else if err != nil {
		return err
	}
	r.chain = append(r.chain, level{path, dir})
	if far := len(r.chain) - window; far > 0 && far%window != 0 {
		r.chain[far].dir.Close()
		r.chain[far].dir = closed
	}
	return nil
}

// drop closes all but the first n levels of the chain.
func (r *Root) drop(n int) {
	for len(r.chain) > n {
		r.chain[len(r.chain)-1].dir.Close()
		r.chain = r.chain[:len(r.chain)-1]
	}
}

// Forget has every folder beneath the top looked up afresh, in case it has moved.
func (r *Root) Forget() { r.drop(1) }

// Release closes the tree and leaves the unlocked folders so.
func (r *Root) Release() { r.drop(0) }

// Close is Relock and Release.
func (r *Root) Close() {
	_ = r.Relock() // a journal, if there is one, has the next Root try again
	r.Release()
}

// At calls do with the folder that holds path, and with the last name of path.
// If the folder's mode is in the way, it unlocks it and calls do again.
func (r *Root) At(path string, do func(in Dir, name string) error) error {
	dir, name := Split(path)
	if name == ".." {
		return &fs.PathError{Op: "open", Path: path, Err: fs.ErrInvalid}
	}
	in, err := r.Folder(dir)
	if err != nil {
		return err
	}
	err = do(in, name)
	if !errors.Is(err, unix.EACCES) {
		return err
	}
	unlocked, journalErr := r.unlock(in, "", dir)
	if unlocked {
		return do(in, name)
	}
	return cmp.Or(journalErr, err)
}

// Lstat describes the entry at path. An unlocked folder has the mode that it will get back.
func (r *Root) Lstat(path string) (st unix.Stat_t, err error) {
	err = r.At(path, func(in Dir, name string) error { return in.Lstat(name, &st) })
	if mode, ok := r.unlocked[folderKey(path)]; ok && Mode(&st).IsDir() {
		setPerm(&st.Mode, Perm(mode))
	}
	return st, err
}

func setPerm[T uint16 | uint32](mode *T, perm uint32) { *mode = *mode&unix.S_IFMT | T(perm) }

// Open opens a regular file for reading, also one whose mode forbids its owner to.
func (r *Root) Open(path string) (fd int, st unix.Stat_t, err error) {
	err = r.At(path, func(in Dir, name string) (err error) {
		fd, st, err = in.OpenRegular(name)
		if !errors.Is(err, unix.EACCES) || !r.isHostile(path) || in.Lstat(name, &st) != nil {
			return err
		}
		perm := Perm(Mode(&st))
		if in.Chmod(name, perm|0o400) == nil {
			fd, _, err = in.OpenRegular(name)
			_ = in.Chmod(name, perm)
		}
		return err
	})
	return fd, st, err
}

// ReadFile returns the content of a regular file of at most limit bytes.
func (r *Root) ReadFile(path string, limit int64) ([]byte, error) {
	fd, st, err := r.Open(path)
	if err != nil {
		return nil, err
	}
	return readAndClose(fd, path, st.Size, limit)
}

// Readlink returns the target of a link.
func (r *Root) Readlink(path string) (target string, err error) {
	err = r.At(path, func(in Dir, name string) (err error) {
		target, err = in.Readlink(name)
		return err
	})
	return target, err
}

// List returns the names in a folder, sorted.
func (r *Root) List(path string) (names []string, err error) {
	dir, err := r.Folder(path)
	if err != nil {
		return nil, err
	}
	if _, err := unix.Seek(int(dir), 0, io.SeekStart); err != nil {
		return nil, err
	}
	err = dir.List(func(name []byte, _ bool) { names = append(names, string(name)) })
	slices.Sort(names)
	return names, err
}

// Replace puts a new file or link at path in one step. create makes it under the
// name temp, and may use r for path alone. Nothing is written into the old
// file, which may be a hard link to another, and after a failure it is as it was.
func (r *Root) Replace(path, temp string, create func(in Dir, temp string) error) error {
	return r.At(path, func(in Dir, name string) error {
		err := create(in, temp)
		if errors.Is(err, unix.EEXIST) && unix.Unlinkat(int(in), temp, 0) == nil {
			err = create(in, temp) // an attempt that was killed had left it
		}
		if err == nil {
			err = unix.Renameat(int(in), temp, int(in), name)
		}
		if err != nil {
			_ = unix.Unlinkat(int(in), temp, 0)
		}
		return err
	})
}

// Mkdir makes one folder.
func (r *Root) Mkdir(path string, perm uint32) error {
	return r.At(path, func(in Dir, name string) error { return unix.Mkdirat(int(in), name, perm) })
}

// Remove removes an empty folder if mode is a folder's, and else a file or a link.
func (r *Root) Remove(path string, mode fs.FileMode) error {
	flags := 0
	if mode.IsDir() {
		flags = unix.AT_REMOVEDIR
	}
	err := r.At(path, func(in Dir, name string) error { return unix.Unlinkat(int(in), name, flags) })
	if err == nil {
		delete(r.unlocked, path)
	}
	return err
}

// Rename moves an entry, also to another folder.
func (r *Root) Rename(from, to string) error {
	dir, name := Split(from)
	// Moving a folder writes to the folder itself, as well as to both parents.
	r.Unlock(from)
	r.Unlock(dir)
	source, err := r.Folder(dir)
	if err == nil {
		source, err = source.Sub("") // a copy, since the chain moves on
	}
	if err != nil {
		return err
	}
	defer source.Close()
	err = r.At(to, func(in Dir, newName string) error { return unix.Renameat(int(source), name, int(in), newName) })
	if err != nil {
		return err
	}
	return r.moveUnlocked(from, to)
}
