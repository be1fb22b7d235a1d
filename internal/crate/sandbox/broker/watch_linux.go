package broker

import (
	"encoding/binary"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"example.com/crate/pkg/record"
)

// watch reports the paths that a call names, and whether it is a call that
// Landlock judges. Nothing rests on what is read here.
func (b *broker) watch(name string, c *call) bool {
	note := func(access record.Access, dir, n int) {
		path, err := c.text(c.args[n])
		if err != nil || path == "" {
			return
		}
		if !filepath.IsAbs(path) {
			base, err := os.Readlink(c.link(dir))
			if err != nil {
				return
			}
			path = filepath.Join(base, path)
		}
		b.report(access, filepath.Clean(path))
	}
	open := func(flags uint64, dir, n int) {
		switch {
		case flags&unix.O_PATH != 0:
		case flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) != unix.O_RDONLY:
			note(record.Write, dir, n)
		default:
			note(record.Read, dir, n)
		}
	}
	const here = unix.AT_FDCWD
	switch name {
	case "open":
		open(c.args[1], here, 0)
	case "openat":
		open(c.args[2], c.int(0), 1)
	case "openat2":
		var flags [8]byte
		if c.read(c.args[2], flags[:]) == nil {
			open(binary.NativeEndian.Uint64(flags[:]), c.int(0), 1)
		}
	case "execve":
		note(record.Read, here, 0)
	case "execveat":
		note(record.Read, c.int(0), 1)
	case "creat", "mkdir", "rmdir", "unlink", "mknod":
		note(record.Write, here, 0)
	case "mkdirat", "unlinkat", "mknodat":
		note(record.Write, c.int(0), 1)
	case "rename":
		note(record.Write, here, 0)
		note(record.Write, here, 1)
	case "renameat", "renameat2":
		note(record.Write, c.int(0), 1)
		note(record.Write, c.int(2), 3)
	case "link", "symlink":
		note(record.Write, here, 1)
	case "linkat":
		note(record.Write, c.int(2), 3)
	case "symlinkat":
		note(record.Write, c.int(1), 2)
	default:
		return false
	}
	return true
}
