package protect

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
)

// A disk reaches absolute paths without following a link that a command could
// have made: another run's command may be swapping folders at this very moment.
type disk struct {
	// bases are where hostile ground starts. Their own paths can be trusted.
	bases []string
	// chain is the folders that lead to the last one used, kept open.
	chain []level
	// unlocked holds the modes of what had to be made accessible.
	unlocked map[string]fs.FileMode
}

type level struct {
	path   string
	dir    tree.Dir
	listed bool
}

// A notFolder error names the entry at which a path ends early.
type notFolder string

func (e notFolder) Error() string { return string(e) + " is not a folder" }
func (notFolder) Unwrap() error   { return unix.ENOTDIR }

// base is the outermost base around dir, or dir itself on safe ground.
func (d *disk) base(dir string) string {
	for _, base := range d.bases {
		if paths.Within(dir, base) {
			dir = base
		}
	}
	return dir
}

// open returns a folder that stays valid until the next call.
func (d *disk) open(dir string) (tree.Dir, error) {
	base, keep := d.base(dir), 0
	for keep < len(d.chain) && d.chain[0].path == base && paths.Within(dir, d.chain[keep].path) {
		keep++
	}
	d.drop(keep)
	if keep == 0 {
		fd, err := tree.Open(base)
		if err != nil {
			return -1, err
		}
		d.chain = append(d.chain, level{path: base, dir: fd})
	}
	for {
		at := d.chain[len(d.chain)-1]
		if at.path == dir {
			return at.dir, nil
		}
		name, _, _ := strings.Cut(strings.TrimPrefix(dir[len(at.path):], "/"), "/")
		path := filepath.Join(at.path, name)
		fd, err := at.dir.Sub(name)
		if errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) {
			return -1, notFolder(path)
		} else if err != nil {
			return -1, err
		}
		d.chain = append(d.chain, level{path: path, dir: fd})
	}
}

// drop closes all but the first n folders of the chain.
func (d *disk) drop(n int) {
	for _, l := range d.chain[n:] {
		l.dir.Close()
	}
	d.chain = d.chain[:n]
}

// at calls do with the folder that holds path. If a mode is in the way, it is
// lifted until close: a command must not get round us with chmod 000.
func (d *disk) at(path string, do func(parent tree.Dir, name string) error) error {
	err := d.try(path, do)
	if errors.Is(err, unix.EACCES) && d.unlock(path) {
		return d.try(path, do)
	}
	return err
}

func (d *disk) try(path string, do func(parent tree.Dir, name string) error) error {
	parent, err := d.open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return do(parent, filepath.Base(path))
}

// unlock gives the owner full access to path and the folders that lead to it,
// and reports whether that changed anything.
func (d *disk) unlock(path string) (changed bool) {
	if !paths.WithinAny(path, d.bases) {
		return false
	}
	if path != d.base(path) {
		changed = d.unlock(filepath.Dir(path))
	}
	return d.try(path, func(parent tree.Dir, name string) error {
		var st unix.Stat_t
		if err := parent.Lstat(name, &st); err != nil {
			return err
		}
		mode, need := tree.Mode(&st), fs.FileMode(0o400)
		if mode.IsDir() {
			need = 0o700
		}
		if mode&need == need || int(st.Uid) != os.Geteuid() {
			return fs.ErrPermission
		}
		if err := chmod(parent, name, mode|need); err != nil {
			return err
		}
		if d.unlocked == nil {
			d.unlocked = map[string]fs.FileMode{}
		}
		d.unlocked[path] = mode
		return nil
	}) == nil || changed
}

// close puts back the modes that unlock lifted, the deepest first.
func (d *disk) close() {
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(d.unlocked))) {
		_ = d.try(path, func(parent tree.Dir, name string) error { return chmod(parent, name, d.unlocked[path]) })
	}
	d.unlocked = nil
	d.drop(0)
}

// lstat describes path as the command left it.
func (d *disk) lstat(path string) (v version, err error) {
	var st unix.Stat_t
	if err := d.at(path, func(parent tree.Dir, name string) error { return parent.Lstat(name, &st) }); err != nil {
		return version{}, err
	}
	v = version{exists: true, mode: tree.Mode(&st), size: st.Size, mtime: st.Mtim.Nano(), stamp: stamp{st.Ino, st.Ctim.Nano()}}
	if mode, ok := d.unlocked[path]; ok {
		v.mode = mode
	}
	return v, nil
}

func (d *disk) exists(path string) bool {
	_, err := d.lstat(path)
	return err == nil
}

func (d *disk) isFolder(path string) bool {
	// Not lstat: the folder above a workspace need not be readable.
	return d.at(path+"/any", func(tree.Dir, string) error { return nil }) == nil
}

// load adds the content of a file or link to what lstat gave.
func (d *disk) load(path string, v version) version {
	v.loaded = d.at(path, func(parent tree.Dir, name string) (err error) {
		if v.isLink() {
			v.data, err = parent.Readlink(name)
			return err
		}
		v.data, err = readUpTo(parent, name, v.size)
		return err
	}) == nil
	return v
}

// read returns a small regular file's content, or "".
func (d *disk) read(path string) string {
	v, _ := d.lstat(path)
	if !v.isFile() || v.size > maxFile {
		return ""
	}
	return d.load(path, v).data
}

// readUpTo costs three system calls. It blocks on no FIFO, and a command cannot make a device.
func readUpTo(dir tree.Dir, name string, size int64) (string, error) {
	fd, err := unix.Openat(int(dir), name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	buf, filled := make([]byte, size), 0
	for filled < len(buf) {
		n, err := unix.Read(fd, buf[filled:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return "", err
		}
		if n == 0 {
			break
		}
		filled += n
	}
	return unsafe.String(unsafe.SliceData(buf), filled), nil
}

// list returns the names in a folder, sorted.
func (d *disk) list(dir string) (names []string, err error) {
	err = d.at(dir+"/any", func(fd tree.Dir, _ string) error {
		last := &d.chain[len(d.chain)-1]
		if last.listed {
			if _, err := unix.Seek(int(fd), 0, io.SeekStart); err != nil {
				return err
			}
		}
		last.listed = true
		return fd.List(func(name []byte, _ bool) { names = append(names, string(name)) })
	})
	slices.Sort(names)
	return names, err
}
