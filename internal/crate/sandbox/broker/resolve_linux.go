package broker

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A place is how a call names a file. The broker shares the caller's mounts,
// so only its working folder and its descriptors need translating.
type place struct {
	// dir is the caller's descriptor, or AT_FDCWD. An empty path means that file itself.
	dir      int
	path     string
	noFollow bool
}

// ownFiles are the names by which a process reaches its own descriptors. glibc's lchmod uses one.
var ownFiles = []string{"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"}

// open returns an O_PATH descriptor for the file that the caller means by p.
func (c *call) open(p place) (int, error) {
	if strings.HasPrefix(p.path, "/proc/") {
		if rest, ok := strings.CutPrefix(p.path, "/proc/"+c.status("Tgid")+"/"); ok {
			p.path = "/proc/self/" + rest
		}
	}
	p = throughOwnFiles(p)
	dir := unix.AT_FDCWD
	if !strings.HasPrefix(p.path, "/") {
		var err error
		dir, err = c.hold(unix.Open(c.link(p.dir), unix.O_PATH|unix.O_CLOEXEC, 0))
		if errors.Is(err, unix.ENOENT) {
			return -1, unix.EBADF
		}
		if err != nil || p.path == "" {
			return dir, err
		}
	}
	// Links in /proc would lead the broker to its own files, or into another process's view.
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_MAGICLINKS}
	if p.noFollow {
		how.Flags |= unix.O_NOFOLLOW
	}
	return c.hold(unix.Openat2(dir, p.path, &how))
}

// throughOwnFiles turns a path such as /proc/self/fd/3/name into the descriptor and the rest.
func throughOwnFiles(p place) place {
	for fd, name := range []string{"/dev/stdin", "/dev/stdout", "/dev/stderr"} {
		if p.path == name && !p.noFollow {
			return place{dir: fd}
		}
	}
	if rest, ok := strings.CutPrefix(p.path, "/proc/self/cwd/"); ok {
		return place{unix.AT_FDCWD, "./" + rest, p.noFollow}
	}
	for _, prefix := range ownFiles {
		if rest, ok := strings.CutPrefix(p.path, prefix); ok {
			number, rest, deeper := strings.Cut(rest, "/")
			switch fd, err := strconv.Atoi(number); {
			case err != nil || fd < 0:
			case deeper:
				return place{fd, "./" + rest, p.noFollow}
			case !p.noFollow:
				return place{dir: fd}
			}
		}
	}
	return p
}

// link names the caller's descriptor, or its working folder, in /proc.
func (c *call) link(fd int) string {
	if fd == unix.AT_FDCWD {
		return c.proc("cwd")
	}
	return c.proc("fd/" + strconv.Itoa(fd))
}

// byDescriptor names a file that we hold, for calls that take only a path.
func byDescriptor(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// pathOf says where a file that we hold really is.
func pathOf(fd int) (string, error) { return os.Readlink(byDescriptor(fd)) }
