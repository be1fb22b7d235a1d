package treecopy

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

// Attrs are what a copy gets besides its content.
type Attrs struct {
	Perm uint32
	// Mtime is in nanoseconds since 1970. Now leaves it at the time of the copy.
	Mtime int64
	// Owner is set where the kernel allows it. Nil leaves the copy ours.
	Owner *Owner

	// unmasked means that a file created with Perm has it, which saves a chmod.
	unmasked bool
}

// Now is the Mtime of a file that must look new.
const Now = -1 << 63

// SetID holds the bits that a file loses if its copy can't have the same owner.
const SetID = unix.S_ISUID | unix.S_ISGID

// An Owner is a user and a group.
type Owner struct{ UID, GID int }

// OwnerOf returns the owner in st, or nil if a new file would have it anyway.
func OwnerOf(st *unix.Stat_t) *Owner {
	if owner := (Owner{int(st.Uid), int(st.Gid)}); owner != self() {
		return &owner
	}
	return nil
}

var self = sync.OnceValue(func() Owner { return Owner{os.Geteuid(), os.Getegid()} })

// Set gives the owner and time to an entry that the caller has just made.
func (a Attrs) Set(in tree.Dir, name string) error {
	if a.Owner != nil {
		_ = unix.Fchownat(int(in), name, a.Owner.UID, a.Owner.GID, unix.AT_SYMLINK_NOFOLLOW)
	}
	if a.Mtime == Now {
		return nil
	}
	stamp := unix.NsecToTimespec(a.Mtime)
	return unix.UtimesNanoAt(int(in), name, []unix.Timespec{stamp, stamp}, unix.AT_SYMLINK_NOFOLLOW)
}

// A Copier copies files, sharing their blocks until it learns that the file
// system can't. It is safe for concurrent use.
type Copier struct {
	noClones atomic.Bool
	// Progress, if set, counts what is copied.
	Progress *Progress
	// Stopped, if set, is asked often, and ends a copy with ErrStopped by saying yes.
	Stopped func() bool
}

// ErrStopped is the error of a copy that was called off.
var ErrStopped = errors.New("stopped")

func (c *Copier) isStopped() bool { return c.Stopped != nil && c.Stopped() }

// File copies the open regular file src, which st describes, to a new name.
// After a failure the name may hold a part.
func (c *Copier) File(src int, st *unix.Stat_t, to tree.Dir, name string, a Attrs) error {
	tryClone := st.Size > 0 && !c.noClones.Load()
	perm := uint32(0o600)
	if a.unmasked {
		perm = a.Perm
	}
	dst, cloned, err := create(src, tryClone, to, name, perm)
	if err != nil {
		return err
	}
	if !cloned {
		if tryClone {
			c.noClones.Store(true)
		}
		err = c.content(dst, src, st)
	}
	if a.Owner != nil { // before the mode, since it clears setuid
		if unix.Fchown(dst, a.Owner.UID, a.Owner.GID) != nil {
			a.Perm &^= SetID
		}
	}
	c.Progress.Add(1, 0)
	if err == nil && (!a.unmasked || cloned) {
		err = unix.Fchmod(dst, a.Perm)
	}
	if err == nil && a.Mtime != Now {
		err = setTime(dst, to, name, a.Mtime)
	}
	return cmp.Or(err, unix.Close(dst))
}

// Link makes a symbolic link.
func Link(target string, to tree.Dir, name string, a Attrs) error {
	if err := unix.Symlinkat(target, int(to), name); err != nil {
		return err
	}
	return a.Set(to, name)
}

// WriteFile makes a new file that holds data.
func WriteFile(data []byte, to tree.Dir, name string, a Attrs) error {
	fd, err := to.Create(name, 0o600)
	if err != nil {
		return err
	}
	if err = cmp.Or(write(fd, data, 0), unix.Fchmod(fd, a.Perm), unix.Close(fd)); err != nil {
		return err
	}
	return a.Set(to, name)
}

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// content copies by descriptor: os.File would add several calls to each of
// thousands of small files, and would fill in a sparse one.
func (c *Copier) content(dst, src int, st *unix.Stat_t) error {
	buf := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buf)
	sparse := st.Size > int64(len(buf)) && st.Blocks*512 < st.Size
	for at := int64(0); at < st.Size; {
		if c.isStopped() {
			return ErrStopped
		}
		if sparse {
			if next, err := unix.Seek(src, at, unix.SEEK_DATA); err == nil {
				at = next
			} else if errors.Is(err, unix.ENXIO) {
				return unix.Ftruncate(dst, st.Size)
			}
		}
		n, err := unix.Pread(src, buf[:], at)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || n == 0 {
			return err
		}
		if err := write(dst, buf[:n], at); err != nil {
			return err
		}
		at += int64(n)
		c.Progress.Add(0, int64(n))
	}
	return nil
}

func write(fd int, data []byte, at int64) error {
	for len(data) > 0 {
		n, err := unix.Pwrite(fd, data, at)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return err
		case n == 0:
			return io.ErrShortWrite
		default:
			data, at = data[n:], at+int64(n)
		}
	}
	return nil
}

// Cause drops the operation and name from err, for a message that gives the whole path.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
