// Package snapshot records the state of a tree and tells what changed in it.
//
// Take walks a tree, Again walks it later, and Compare gives the difference.
// A snapshot holds what lstat says and never a file's content, so a file counts
// as modified once it has been written to, even with the same bytes. No symbolic
// link is followed.
package snapshot

import (
	"io/fs"
	"iter"
	"sort"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

// A folder that lies more than MaxDepth deep, or whose relative path is longer
// than MaxPath bytes, counts as unreadable. Every change repeats its whole path.
const (
	MaxDepth = 4096
	MaxPath  = 64 << 10
)

// Options narrow or widen a walk.
type Options struct {
	// SkipIgnored lists the folders that git ignores without entering them.
	SkipIgnored bool
	// Enter names the folders that are entered, whole, in spite of SkipIgnored.
	Enter func(name string) bool
	// Skip names further folders, by relative path, to list without entering.
	Skip func(path string) bool
	// EnterGit enters .git folders, which are otherwise only listed.
	EnterGit bool
	// Only keeps just the files and links with such a name, which saves the
	// others' lstat. Folders and .git entries are always kept. It must not
	// retain the name.
	Only func(name string) bool
}

// A Stat is the state of one entry. The zero Stat means that there is none.
type Stat struct {
	// Mode is irregular for a device, FIFO or socket.
	Mode fs.FileMode
	// Exists tells a file without permissions from no file.
	Exists bool
	Size   int64
	// Mtime and Ctime are nanoseconds since 1970.
	Mtime, Ctime int64
	Inode        uint64
}

// StatOf converts what lstat gave.
func StatOf(st *unix.Stat_t) Stat {
	return Stat{tree.Mode(st), true, st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Ino}
}

// Same reports whether nothing changed between s and t. A folder's size and
// times only mirror its entries, so its mode alone counts.
func (s Stat) Same(t Stat) bool {
	return s == t || s.Mode.IsDir() && s.Mode == t.Mode
}

// An Entry is a file, folder or link. Its path is relative to the root, and
// need not be UTF-8.
type Entry struct {
	Path string
	Stat
}

// A Snapshot is the state of a tree. It never changes.
type Snapshot struct {
	// Root is the absolute path of the tree.
	Root string

	top     *folder
	options Options
	started time.Time
}

// A folder packs its entries, sorted by name, into a few blocks without
// pointers: the collector has nothing to scan, and snapshots can share them.
type folder struct {
	names string   // each name and a NUL, back to back
	ends  []uint32 // where each name ends
	stats []Stat   // zero for an entry that vanished during the walk
	subs  map[int]*folder
	state state
	// listed is the folder's own state before its entries were read.
	listed Stat
}

type state uint8

const (
	entered state = iota
	skipped
	unreadable
)

func (f *folder) name(i int) string {
	if i == 0 {
		return f.names[:f.ends[0]]
	}
	return f.names[f.ends[i-1]+1 : f.ends[i]]
}

func (f *folder) find(name string) (int, bool) {
	return sort.Find(len(f.ends), func(i int) int { return strings.Compare(name, f.name(i)) })
}

func (f *folder) setNames(names []string) {
	f.ends = make([]uint32, len(names))
	end := 0
	for i, name := range names {
		f.ends[i] = uint32(end + len(name))
		end += len(name) + 1
	}
	var all strings.Builder
	all.Grow(end)
	for _, name := range names {
		all.WriteString(name)
		all.WriteByte(0)
	}
	f.names = all.String()
}

// visit calls yield for each entry beneath f, a folder before what it holds.
// prefix is the entry's folder with a final slash, valid during the call.
func (f *folder) visit(prefix []byte, yield func(prefix []byte, in *folder, i int) bool) bool {
	for i := range f.stats {
		if !f.stats[i].Exists {
			continue
		}
		if !yield(prefix, f, i) {
			return false
		}
		if f.stats[i].Mode.IsDir() && !f.subs[i].visit(append(append(prefix, f.name(i)...), '/'), yield) {
			return false
		}
	}
	return true
}

// All yields every entry in order of name, a folder before what it holds.
func (s *Snapshot) All() iter.Seq[Entry] {
	return s.Named(func(string) bool { return true })
}

// Named yields the entries whose last name matches, in the order of All.
func (s *Snapshot) Named(match func(name string) bool) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		s.top.visit(nil, func(prefix []byte, in *folder, i int) bool {
			return !match(in.name(i)) || yield(Entry{string(prefix) + in.name(i), in.stats[i]})
		})
	}
}

// Walk calls visit for each entry in the order of All, without building a path
// for it: dir is its folder, "" at the top. A folder is entered if visit says so.
func (s *Snapshot) Walk(visit func(dir, name string, stat Stat) (enter bool)) {
	s.top.walk("", visit)
}

func (f *folder) walk(dir string, visit func(dir, name string, stat Stat) bool) {
	for i, stat := range f.stats {
		if stat.Exists && visit(dir, f.name(i), stat) && stat.Mode.IsDir() {
			f.subs[i].walk(tree.Join(dir, f.name(i)), visit)
		}
	}
}

// Len is about the number of entries: one that vanished during the walk counts too.
func (s *Snapshot) Len() (n int) {
	s.top.folders(func(f *folder) { n += len(f.stats) })
	return n
}

// folders visits f and each folder beneath it in no order, without looking at files.
func (f *folder) folders(visit func(*folder)) {
	visit(f)
	for _, sub := range f.subs {
		sub.folders(visit)
	}
}

// Started is when the walk began. It is zero for a snapshot that was read.
func (s *Snapshot) Started() time.Time { return s.started }

// Lookup returns the state of the entry at a relative path.
func (s *Snapshot) Lookup(path string) Stat {
	var stat Stat
	f := s.top
	for name := range strings.SplitSeq(path, "/") {
		if f == nil {
			return Stat{}
		}
		i, ok := f.find(name)
		if !ok {
			return Stat{}
		}
		stat, f = f.stats[i], f.subs[i]
	}
	return stat
}

// Unreadable lists the folders whose entries are unknown; "." is the root.
func (s *Snapshot) Unreadable() []string {
	if s.top.state == unreadable {
		return []string{"."}
	}
	some := false
	s.top.folders(func(f *folder) { some = some || f.state == unreadable })
	if !some {
		return nil
	}
	var paths []string
	s.top.visit(nil, func(prefix []byte, in *folder, i int) bool {
		if in.stats[i].Mode.IsDir() && in.subs[i].state == unreadable {
			paths = append(paths, string(prefix)+in.name(i))
		}
		return true
	})
	return paths
}
