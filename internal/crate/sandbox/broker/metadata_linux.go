package broker

import (
	"errors"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/paths"
	"example.com/crate/pkg/record"
)

// A target reads from a call which file it means.
type target func() (place, error)

// A change reads the rest of a call's arguments, and returns what to do to that file.
type change func() (apply func(file int) error, err error)

// metadataCall decodes the many spellings of four changes.
func metadataCall(name string, c *call) (target, change, bool) {
	const noFlags = -1
	path, link, descriptor := c.byPath(false), c.byPath(true), c.byDescriptor
	var t target
	var ch change
	switch name {
	case "chmod":
		t, ch = path, c.mode(1)
	case "fchmod":
		t, ch = descriptor, c.mode(1)
	case "fchmodat":
		t, ch = c.at(noFlags), c.mode(2)
	case "fchmodat2":
		t, ch = c.at(3), c.mode(2)
	case "chown":
		t, ch = path, c.owner(1)
	case "lchown":
		t, ch = link, c.owner(1)
	case "fchown":
		t, ch = descriptor, c.owner(1)
	case "fchownat":
		t, ch = c.at(4), c.owner(2)
	case "utime":
		t, ch = path, c.times(1, seconds)
	case "utimes":
		t, ch = path, c.times(1, microseconds)
	case "futimesat":
		t, ch = c.atOrDescriptor(noFlags), c.times(2, microseconds)
	case "utimensat":
		t, ch = c.atOrDescriptor(3), c.times(2, nanoseconds)
	case "setxattr":
		t, ch = path, c.setAttribute
	case "lsetxattr":
		t, ch = link, c.setAttribute
	case "fsetxattr":
		t, ch = descriptor, c.setAttribute
	case "removexattr":
		t, ch = path, c.removeAttribute
	case "lremovexattr":
		t, ch = link, c.removeAttribute
	case "fremovexattr":
		t, ch = descriptor, c.removeAttribute
	case "truncate":
		t, ch = path, c.length
	}
	return t, ch, t != nil
}

// changeMetadata opens the file once, and both judges and changes it by that
// descriptor, so that swapping a link meanwhile gains the command nothing.
func (b *broker) changeMetadata(c *call, t target, ch change) error {
	where, err := t()
	if err != nil {
		return err
	}
	apply, err := ch()
	if err != nil {
		return err
	}
	file, err := c.open(where)
	if err != nil {
		return err
	}
	if err := c.waiting(); err != nil {
		return err
	}
	// The command can't move a file across the edge of what it may write, so the answer stays true.
	path, err := pathOf(file)
	if err != nil {
		return err
	}
	switch {
	case b.mayChange(file, path):
		return apply(file)
	case path == "/dev/null" && c.number == unix.SYS_UTIMENSAT:
		return nil // makefiles touch it
	}
	b.report(record.Write, path)
	return unix.EPERM
}

func (b *broker) mayChange(file int, path string) bool {
	var st unix.Stat_t
	if unix.Fstat(file, &st) != nil {
		return false
	}
	// Some network file systems count no links at all.
	if st.Nlink == 0 && strings.HasSuffix(path, " (deleted)") || !strings.HasPrefix(path, "/") {
		return true // a pipe, a socket, a memfd or a removed file
	}
	if st.Dev == b.stdin.Dev && st.Ino == b.stdin.Ino {
		// Its path is the host's, where /tmp is not ours.
		var here unix.Stat_t
		if unix.Lstat(path, &here) != nil || here.Dev != st.Dev || here.Ino != st.Ino {
			return false
		}
	}
	return paths.WithinAny(path, b.Writable) && !paths.WithinAny(path, b.Hidden)
}

func (c *call) byDescriptor() (place, error) {
	if c.int(0) < 0 {
		return place{}, unix.EBADF
	}
	return place{dir: c.int(0)}, nil
}

func (c *call) byPath(noFollow bool) target {
	return func() (place, error) {
		path, err := c.text(c.args[0])
		if err == nil && path == "" {
			err = unix.ENOENT
		}
		return place{unix.AT_FDCWD, path, noFollow}, err
	}
}

// at reads a folder and a path, and the flags in argument n unless it is negative.
func (c *call) at(n int) target {
	return func() (place, error) {
		flags := 0
		if n >= 0 {
			flags = c.int(n)
		}
		if flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0 {
			return place{}, unix.EINVAL
		}
		path, err := c.text(c.args[1])
		if err == nil && path == "" && flags&unix.AT_EMPTY_PATH == 0 {
			err = unix.ENOENT
		}
		return place{c.int(0), path, flags&unix.AT_SYMLINK_NOFOLLOW != 0}, err
	}
}

func (c *call) atOrDescriptor(n int) target {
	if c.args[1] == 0 {
		return c.byDescriptor
	}
	return c.at(n)
}

func (c *call) mode(n int) change {
	return func() (func(int) error, error) {
		return func(file int) error {
			var st unix.Stat_t
			if unix.Fstat(file, &st) == nil && st.Mode&unix.S_IFMT == unix.S_IFLNK {
				return unix.EOPNOTSUPP
			}
			return unix.Chmod(byDescriptor(file), uint32(c.args[n]))
		}, nil
	}
}

func (c *call) owner(n int) change {
	return func() (func(int) error, error) {
		return func(file int) error {
			err := unix.Fchownat(file, "", c.int(n), c.int(n+1), unix.AT_EMPTY_PATH)
			if errors.Is(err, unix.EINVAL) {
				return unix.EPERM // an id that the user namespace lacks: programs expect this refusal
			}
			return err
		}, nil
	}
}

// The units in which calls give times, in nanoseconds.
const (
	nanoseconds  = 1
	microseconds = 1e3
	seconds      = 1e9
)

func (c *call) times(n int, unit int64) change {
	return func() (func(int) error, error) {
		var times []unix.Timespec // nil means now
		if c.args[n] != 0 {
			var raw [4]int64
			size := len(raw)
			if unit == seconds {
				size /= 2
			}
			if err := c.read(c.args[n], unsafe.Slice((*byte)(unsafe.Pointer(&raw)), 8*size)); err != nil {
				return nil, err
			}
			if unit == seconds {
				raw = [4]int64{raw[0], 0, raw[1], 0}
			}
			if unit == microseconds && (uint64(raw[1]) >= 1e6 || uint64(raw[3]) >= 1e6) {
				return nil, unix.EINVAL
			}
			times = []unix.Timespec{{Sec: raw[0], Nsec: raw[1] * unit}, {Sec: raw[2], Nsec: raw[3] * unit}}
		}
		return func(file int) error { return unix.UtimesNanoAt(file, "", times, unix.AT_EMPTY_PATH) }, nil
	}
}

func (c *call) setAttribute() (func(int) error, error) {
	const largestValue = 64 << 10 // XATTR_SIZE_MAX
	name, err := c.text(c.args[1])
	if err != nil {
		return nil, err
	}
	if c.args[3] > largestValue {
		return nil, unix.E2BIG
	}
	value := make([]byte, c.args[3])
	return func(file int) error { return unix.Setxattr(byDescriptor(file), name, value, c.int(4)) }, c.read(c.args[2], value)
}

func (c *call) removeAttribute() (func(int) error, error) {
	name, err := c.text(c.args[1])
	return func(file int) error { return unix.Removexattr(byDescriptor(file), name) }, err
}

func (c *call) length() (func(int) error, error) {
	return func(file int) error { return unix.Truncate(byDescriptor(file), int64(c.args[1])) }, nil
}
