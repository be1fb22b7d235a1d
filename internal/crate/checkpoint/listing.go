package checkpoint

import (
	"bufio"
	"cmp"
	"hash/crc32"
	"io"
	"os"
	"slices"
	"sort"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/crate/pkg/snapshot"
)

// An entry is a path's latest version, and the means to tell that it still is.
type entry struct {
	path string
	Version
	// ctime, which no command can set, and inode tell that a file was not written
	// since. ctime is zero if it was too recent to tell that.
	ctime int64
	inode uint64
}

func (e *entry) describes(st snapshot.Stat) bool {
	return e.ctime == st.Ctime && e.inode == st.Inode && e.Size == st.Size && e.Mode == st.Mode
}

// entryHeader is the length of a stored entry without its path.
const entryHeader = versionSize + 8 + 8 + 4

func appendEntry(b []byte, e *entry) []byte {
	b = appendVersion(b, &e.Version)
	b = le.AppendUint64(b, uint64(e.ctime))
	b = le.AppendUint64(b, e.inode)
	b = le.AppendUint32(b, uint32(len(e.path)))
	return append(b, e.path...)
}

// pathAt returns the path of the entry at the start of b, which it shares, and
// the entry's length. That is zero if no entry is whole.
func pathAt(b []byte) (path string, size int) {
	if len(b) <= entryHeader {
		return "", 0
	}
	n := int(le.Uint32(b[entryHeader-4:]))
	if entryHeader+n > len(b) {
		return "", 0
	}
	return unsafe.String(&b[entryHeader], n), entryHeader + n
}

func (e *entry) decode(b []byte) (size int) {
	e.path, size = pathAt(b)
	if size == 0 {
		*e = entry{}
		return 0
	}
	e.Version.decode(b)
	e.ctime, e.inode = int64(le.Uint64(b[versionSize:])), le.Uint64(b[versionSize+8:])
	return size
}

// A listing is the workspace as the latest checkpoint saw it. Its file has
// entries in the order of a walk, which every run reads in place, and then the
// newer entries that overrule them. Paths that it gives last until it is closed.
type listing struct {
	mark   listingMark
	mapped []byte
	sorted []byte
	newer  []entry
	// starts has the offset of each sorted entry, once one has been looked up.
	starts []int
}

// A listingMark says which file is the listing, and how much of it counts.
type listingMark struct {
	Number, Sorted, Length int64
	Sum                    uint32
}

func openListing(path string, mark listingMark) (*listing, error) {
	l := &listing{mark: mark}
	var err error
	if l.mapped, err = mapFile(path, mark.Length); err != nil {
		return nil, err
	}
	if mark.Sorted > mark.Length || crc32.ChecksumIEEE(l.mapped) != mark.Sum {
		l.close()
		return nil, damaged(path + " is not as it was written")
	}
	l.sorted = l.mapped[:mark.Sorted]
	var newer []entry
	for rest := l.mapped[mark.Sorted:]; len(rest) > 0; {
		var e entry
		rest = rest[cmp.Or(e.decode(rest), len(rest)):]
		newer = append(newer, e)
	}
	l.overrule(newer)
	return l, nil
}

// mapFile maps the first bytes of one of the store's files, which never change.
func mapFile(path string, length int64) ([]byte, error) {
	if length == 0 {
		return nil, nil
	}
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, unopened(path, err)
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if unix.Fstat(fd, &st) != nil || st.Size < length {
		return nil, damaged(path + " is cut short")
	}
	return unix.Mmap(fd, 0, int(length), unix.PROT_READ, unix.MAP_SHARED)
}

func (l *listing) close() {
	if l != nil && l.mapped != nil {
		_ = unix.Munmap(l.mapped)
	}
}

// overrule lays entries over the listing. Of two for a path, the later stays.
func (l *listing) overrule(entries []entry) {
	all := slices.Concat(l.newer, entries)
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(ComparePaths(all[a].path, all[b].path), b-a) })
	l.newer = make([]entry, 0, len(all))
	for n, i := range order {
		if n == 0 || all[i].path != all[order[n-1]].path {
			l.newer = append(l.newer, all[i])
		}
	}
}

// A cursor moves through a listing in the order of a walk.
type cursor struct {
	// head does not exist at the end.
	head   entry
	sorted []byte
	newer  []entry
}

func (l *listing) all() *cursor {
	c := &cursor{sorted: l.sorted, newer: l.newer}
	c.next()
	return c
}

// from starts at path, or at what follows it.
func (l *listing) from(path string) *cursor {
	if l.starts == nil {
		for at := 0; at < len(l.sorted); {
			_, size := pathAt(l.sorted[at:])
			l.starts = append(l.starts, at)
			at += cmp.Or(size, len(l.sorted))
		}
	}
	c := &cursor{}
	i := sort.Search(len(l.starts), func(i int) bool {
		other, _ := pathAt(l.sorted[l.starts[i]:])
		return ComparePaths(other, path) >= 0
	})
	if i < len(l.starts) {
		c.sorted = l.sorted[l.starts[i]:]
	}
	c.newer = l.newer[sort.Search(len(l.newer), func(i int) bool { return ComparePaths(l.newer[i].path, path) >= 0 }):]
	c.next()
	return c
}

func (l *listing) find(path string) Version {
	if c := l.from(path); c.head.path == path {
		return c.head.Version
	}
	return Version{}
}

func (c *cursor) next() {
	for {
		size := c.head.decode(c.sorted)
		order := -1
		if len(c.newer) > 0 {
			order = 1
			if size > 0 {
				order = ComparePaths(c.head.path, c.newer[0].path)
			}
		}
		if order <= 0 {
			c.sorted = c.sorted[size:]
		}
		if order < 0 {
			return
		}
		c.head, c.newer = c.newer[0], c.newer[1:]
		if c.head.Exists {
			return
		}
	}
}

// skipFolder moves past what a folder holds.
func (c *cursor) skipFolder(dir string) {
	for c.head.Exists && beneath(c.head.path, dir) {
		c.next()
	}
}

// hasRoomFor reports whether entries may be appended. Each run sorts the newer
// ones, so past a small share of the whole the file is written anew.
func (l *listing) hasRoomFor(updates []*update) bool {
	const usualEntry = entryHeader + 40
	return l.mark.Length > 0 && l.mark.Length-l.mark.Sorted+int64(len(updates))*usualEntry < 8<<10+l.mark.Sorted/64
}

// appendTo adds updates to the listing's file, and returns the mark that takes them in.
func (l *listing) appendTo(path string, updates []*update) (listingMark, error) {
	var b []byte
	for _, u := range updates {
		b = appendEntry(b, &u.entry)
	}
	mark := l.mark
	mark.Length += int64(len(b))
	mark.Sum = crc32.Update(mark.Sum, crc32.IEEETable, b)
	return mark, writeAt(path, b, l.mark.Length)
}

// writeListing makes a new file of the entries that fill adds, in the order of a walk.
func writeListing(path string, number int64, fill func(add func(*entry))) (listingMark, error) {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return listingMark{}, err
	}
	mark, sum := listingMark{Number: number}, crc32.NewIEEE()
	out := bufio.NewWriterSize(io.MultiWriter(f, sum), 64<<10)
	fill(func(e *entry) {
		n, _ := out.Write(appendEntry(out.AvailableBuffer(), e)) // Flush reports a failure
		mark.Length += int64(n)
	})
	err = cmp.Or(out.Flush(), f.Close())
	mark.Sorted, mark.Sum = mark.Length, sum.Sum32()
	return mark, err
}

// merge calls add for each entry that the listing has once updates, in the order of a walk, are made.
func (l *listing) merge(updates []*update, add func(*entry)) {
	known := l.all()
	for _, u := range updates {
		for ; known.head.Exists && ComparePaths(known.head.path, u.path) <= 0; known.next() {
			if known.head.path != u.path {
				add(&known.head)
			}
		}
		if u.Exists {
			add(&u.entry)
		}
	}
	for ; known.head.Exists; known.next() {
		add(&known.head)
	}
}
