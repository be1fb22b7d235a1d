package broker

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/paths"
)

// Landlock 1 refuses every rename and link from one folder to another. The
// broker makes those that stay among the writable folders, which all have the
// same rights. Any other is left to the kernel, and so to Landlock.

// An entry is a name in a folder that we hold.
type entry struct {
	dir  int
	name string
}

var moveCalls = []string{"rename", "renameat", "renameat2", "link", "linkat"}

// move answers one of moveCalls.
func (b *broker) move(name string, c *call) error {
	const here = unix.AT_FDCWD
	fromDir, fromArg, toDir, toArg, flags := here, 0, here, 1, 0
	switch name {
	case "renameat2", "linkat":
		flags = c.int(4)
		fallthrough
	case "renameat":
		fromDir, fromArg, toDir, toArg = c.int(0), 1, c.int(2), 3
	}
	from, fromOK := b.writableEntry(c, fromDir, fromArg)
	to, toOK := b.writableEntry(c, toDir, toArg)
	if !fromOK || !toOK || c.nested() || c.waiting() != nil {
		return errContinue
	}
	switch linking := strings.HasPrefix(name, "link"); {
	case linking && flags == 0:
		return unix.Linkat(from.dir, from.name, to.dir, to.name, 0)
	case !linking && flags&^(unix.RENAME_NOREPLACE|unix.RENAME_EXCHANGE) == 0:
		return unix.Renameat2(from.dir, from.name, to.dir, to.name, uint(flags))
	}
	return errContinue
}

// writableEntry opens the folder of the path in argument n, if the command may change all that is in it.
func (b *broker) writableEntry(c *call, base, n int) (entry, bool) {
	path, err := c.text(c.args[n])
	cut := strings.LastIndexByte(strings.TrimRight(path, "/"), '/') + 1
	if err != nil || strings.Trim(path, "/") == "" {
		return entry{}, false
	}
	dir, err := c.open(place{dir: base, path: path[:cut] + "."})
	if err != nil {
		return entry{}, false
	}
	folder, err := pathOf(dir)
	// Landlock grants a folder above a hidden path only entry by entry.
	nearHidden := slices.ContainsFunc(b.Hidden, func(h string) bool { return paths.Within(h, folder) || paths.Within(folder, h) })
	// A removed folder's path is no longer its own.
	ok := err == nil && paths.WithinAny(folder, b.Writable) && !nearHidden && !strings.HasSuffix(folder, " (deleted)")
	return entry{dir, path[cut:]}, ok
}

// nested reports whether the caller is in a sandbox of its own, whose rules the broker would pass by.
func (c *call) nested() bool { return c.filters() > ownFilters()+1 }

func (c *call) filters() int {
	n, _ := strconv.Atoi(c.status("Seccomp_filters"))
	return n
}

var ownFilters = sync.OnceValue(func() int {
	self := call{notification: notification{tid: uint32(os.Getpid())}}
	return self.filters()
})
