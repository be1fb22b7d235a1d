// Package treecopy copies trees in parallel, with reflinks where the file system
// has them. It keeps modes and times and follows no symbolic link.
package treecopy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/pool"
	"example.com/crate/pkg/snapshot"
)

// batch is how many entries of a folder make one task.
const batch = 256

// Options shape a copy.
type Options struct {
	// Skip leaves out an entry, by its relative path and its type. Calls are concurrent.
	Skip func(path string, mode fs.FileMode) bool
	// Backup keeps owners, and makes every copy accessible to us alone.
	Backup bool
}

// BackupAttrs are those of a backup of the entry that st describes.
func BackupAttrs(st *unix.Stat_t) Attrs {
	return Attrs{Perm: tree.Perm(tree.Mode(st))&(SetID|0o100) | 0o600, Mtime: st.Mtim.Nano(), Owner: OwnerOf(st)}
}

// Tree copies what the folder from holds into the folder to. Devices, FIFOs and
// sockets are dropped, as is whatever vanishes meanwhile. It returns the paths
// that it had no right to read.
func (c *Copier) Tree(from, to tree.Dir, o Options) (unread []string, err error) {
	t := &job{Copier: c, Options: o, mask: maskOf(to)}
	top := &folder{}
	if top.from, err = from.Sub(""); err != nil {
		return nil, err
	}
	if top.to, err = to.Sub(""); err != nil {
		top.from.Close()
		return nil, err
	}
	pool.Run(func(p *pool.Pool) {
		t.pool = p
		t.folder(top)
	})
	slices.Sort(t.unread)
	if failure := t.failure.Load(); failure != nil {
		return nil, *failure
	}
	return t.unread, nil
}

// maskOf finds which permissions the umask, or a default ACL, takes from new files in dir.
func maskOf(dir tree.Dir) uint32 {
	const probe = ".crate-probe"
	fd, err := dir.Create(probe, 0o777)
	if err != nil {
		return 0o777
	}
	var st unix.Stat_t
	_, _, _ = unix.Fstat(fd, &st), unix.Close(fd), unix.Unlinkat(int(dir), probe, 0)
	return 0o777 &^ tree.Perm(tree.Mode(&st))
}

type job struct {
	*Copier
	Options
	mask    uint32
	pool    *pool.Pool
	seen    atomic.Int64
	failure atomic.Pointer[error]

	mu     sync.Mutex
	unread []string
}

type folder struct {
	from, to tree.Dir
	path     string
	depth    int
	attrs    *Attrs // nil for the top
	users    atomic.Int32
}

// A listed entry that is known to be regular needs no lstat: opening it tells the rest.
type listed struct {
	path    string
	regular bool
}

func (t *job) folder(f *folder) {
	f.users.Add(1)
	defer t.release(f)
	var names []listed
	t.reading(f.path, f.from.ListTypes(func(name []byte, dt uint8) {
		names = append(names, listed{tree.Join(f.path, string(name)), dt == unix.DT_REG})
	}))
	if t.seen.Add(int64(len(names))) > batch/4 {
		t.pool.Spread()
	}
	for ; len(names) > batch; names = names[batch:] {
		some := names[:batch]
		f.users.Add(1)
		t.pool.Go(func() {
			defer t.release(f)
			t.entries(f, some)
		})
	}
	t.entries(f, names)
}

// release gives a folder its mode and time once nothing more goes into it.
func (t *job) release(f *folder) {
	if f.users.Add(-1) > 0 {
		return
	}
	if f.attrs != nil {
		t.writing(f.path, cmp.Or(f.attrs.Set(f.to, "."), unix.Fchmod(int(f.to), f.attrs.Perm)))
	}
	f.from.Close()
	f.to.Close()
}

func (t *job) entries(f *folder, names []listed) {
	var st unix.Stat_t
	for _, e := range names {
		if t.isStopped() {
			t.writing(e.path, ErrStopped)
		}
		if t.failure.Load() != nil {
			return
		}
		path, mode := e.path, fs.FileMode(0)
		_, name := tree.Split(path)
		if !e.regular {
			if !t.reading(path, f.from.Lstat(name, &st)) {
				continue
			}
			mode = tree.Mode(&st).Type()
		}
		if t.Skip != nil && t.Skip(path, mode) {
			continue
		}
		switch mode {
		case 0:
			if src, st, err := f.from.OpenRegular(name); t.reading(path, err) {
				t.writing(path, t.File(src, &st, f.to, name, t.attrs(&st)))
				_ = unix.Close(src)
			}
		case fs.ModeSymlink:
			if target, err := f.from.Readlink(name); t.reading(path, err) {
				t.writing(path, Link(target, f.to, name, t.attrs(&st)))
			}
		case fs.ModeDir:
			t.descend(f, name, path, t.attrs(&st))
		}
	}
}

func (t *job) descend(parent *folder, name, path string, attrs Attrs) {
	if t.Backup {
		attrs.Perm = 0o700
	}
	sub := &folder{path: path, depth: parent.depth + 1, attrs: &attrs}
	err := fs.ErrPermission
	if sub.depth <= snapshot.MaxDepth && len(path) < snapshot.MaxPath {
		sub.from, err = parent.from.Sub(name)
	}
	if !t.reading(path, err) {
		return
	}
	// A caller that merges two trees has made the folder already.
	if err = unix.Mkdirat(int(parent.to), name, 0o700); err == nil || errors.Is(err, unix.EEXIST) {
		sub.to, err = parent.to.Sub(name)
	}
	if err != nil {
		sub.from.Close()
		t.writing(path, err)
		return
	}
	t.pool.Go(func() { t.folder(sub) })
}

func (t *job) attrs(st *unix.Stat_t) Attrs {
	mode := tree.Mode(st)
	if !mode.IsDir() {
		mode = mode.Perm() // a copy is ours, so setuid would mean something else
	}
	a := Attrs{Perm: tree.Perm(mode), Mtime: st.Mtim.Nano()}
	if t.Backup {
		a = BackupAttrs(st)
	}
	a.unmasked = a.Perm&(t.mask|SetID) == 0
	return a
}

// reading reports whether a step that reads the source went well.
func (t *job) reading(path string, err error) bool {
	switch {
	case err == nil:
		return true
	case errors.Is(err, fs.ErrPermission):
		t.mu.Lock()
		defer t.mu.Unlock()
		t.unread = append(t.unread, path)
	case tree.Absent(err), errors.Is(err, tree.ErrNotRegular), errors.Is(err, unix.EINVAL):
	default:
		t.writing(path, err)
	}
	return false
}

func (t *job) writing(path string, err error) {
	if err != nil {
		err = fmt.Errorf("copy %s: %w", path, Cause(err))
		t.failure.CompareAndSwap(nil, &err)
	}
}
