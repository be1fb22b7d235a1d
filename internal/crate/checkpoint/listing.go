package checkpoint

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/document"
	"example.com/crate/pkg/snapshot"
)

// A File is the state of a file or link. With no Mode, it is gone.
type File struct {
	Path string `json:"path"`
	// ID is git's for the content. It is empty if the file was too costly to
	// read: then any write counts as a change.
	ID string `json:"id,omitempty"`
	// Mode is git's: 0o100644, 0o100755 or 0o120000.
	Mode uint32 `json:"mode,omitempty"`
	Size int64  `json:"size,omitempty"`
	// Ctime, which no command can set, and Inode tell that the file was not
	// written since. Ctime is zero if it was too recent to tell that.
	Ctime int64  `json:"ctime,omitempty"`
	Inode uint64 `json:"inode,omitempty"`
}

const (
	modePlain = 0o100644
	modeExec  = 0o100755
	modeLink  = 0o120000
)

func isFile(st snapshot.Stat) bool {
	return st.Exists && (st.Mode.IsRegular() || st.Mode&fs.ModeSymlink != 0)
}

func fileOf(path string, st snapshot.Stat) File {
	f := File{Path: path, Mode: modePlain, Size: st.Size, Ctime: st.Ctime, Inode: st.Inode}
	if st.Mode&fs.ModeSymlink != 0 {
		f.Mode = modeLink
	} else if st.Mode&0o100 != 0 {
		f.Mode = modeExec
	}
	return f
}

func (f *File) exists() bool { return f.Mode != 0 }

func (f *File) describes(st snapshot.Stat) bool {
	return f.Ctime == st.Ctime && f.Inode == st.Inode && f.Size == st.Size
}

// comparePaths gives the order of a walk, in which a slash precedes every other byte.
func comparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

// A listing is a file of records in the order of a walk: a header of size,
// ctime, inode, mode and two lengths, then the id and the path. It is read in
// place on every run, which JSON would not allow.
const (
	listingSuffix = ".v1"
	headerSize    = 3*8 + 2 + 2 + 4
	keptListings  = 8
)

func writeListing(dir string, fill func(add func(File))) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	name := state.NewID(time.Now()) + listingSuffix
	err := document.ReplaceWith(filepath.Join(dir, name), 0o600, func(w io.Writer) error {
		out := bufio.NewWriterSize(w, 64<<10)
		fill(func(f File) {
			le, b := binary.LittleEndian, out.AvailableBuffer()
			b = le.AppendUint64(le.AppendUint64(le.AppendUint64(b, uint64(f.Size)), uint64(f.Ctime)), f.Inode)
			b = le.AppendUint32(le.AppendUint16(le.AppendUint16(b, uint16(f.Mode)), uint16(len(f.ID))), uint32(len(f.Path)))
			_, _ = out.Write(append(append(b, f.ID...), f.Path...)) // Flush reports it
		})
		return out.Flush()
	})
	pruneListings(dir)
	return name, err
}

// pruneListings drops the oldest. Their receipts then hold for no tree.
func pruneListings(dir string) {
	entries, _ := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		info, err := e.Info()
		// Runs side by side each make their own, and all are in use.
		return !strings.HasSuffix(e.Name(), listingSuffix) || err != nil || time.Since(info.ModTime()) < time.Minute
	})
	for _, e := range entries[:max(0, len(entries)-keptListings)] {
		_ = os.Remove(filepath.Join(dir, e.Name()))
	}
}

// openListing maps a listing for the life of the process. Listings never change.
func openListing(dir, name string) (string, error) {
	if !strings.HasSuffix(name, listingSuffix) || filepath.Base(name) != name {
		return "", fmt.Errorf("no listing is called %q: %w", name, fs.ErrNotExist)
	}
	f, err := state.Open(filepath.Join(dir, name), os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Size() == 0 {
		return "", err
	}
	data, err := unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	return unsafe.String(unsafe.SliceData(data), len(data)), err
}

// pageOut frees the memory that reading a listing took. It can still be read.
func pageOut(listing string) {
	_ = unix.Madvise(unsafe.Slice(unsafe.StringData(listing), len(listing)), unix.MADV_DONTNEED)
}

// A cursor moves through a listing with newer files laid over it.
type cursor struct {
	// head does not exist at the end.
	head    File
	listing string
	files   []File
}

func newCursor(listing string, files []File) *cursor {
	c := &cursor{listing: listing, files: files}
	c.next()
	return c
}

func (c *cursor) next() {
	for {
		size := decode(c.listing, &c.head)
		order := -1
		if len(c.files) > 0 {
			order = 1
			if size > 0 {
				order = comparePaths(c.head.Path, c.files[0].Path)
			}
		}
		if order <= 0 {
			c.listing = c.listing[size:]
		}
		if order < 0 {
			return
		}
		c.head, c.files = c.files[0], c.files[1:]
		if c.head.exists() {
			return
		}
	}
}

// decode reads the first record and returns its size, or zero if none is whole.
func decode(listing string, f *File) int {
	if len(listing) >= headerSize {
		le, b := binary.LittleEndian, []byte(listing[:headerSize])
		path := headerSize + int(le.Uint16(b[26:]))
		if end := path + int(le.Uint32(b[28:])); end <= len(listing) {
			*f = File{
				Path: listing[path:end], ID: listing[headerSize:path], Mode: uint32(le.Uint16(b[24:])),
				Size: int64(le.Uint64(b)), Ctime: int64(le.Uint64(b[8:])), Inode: le.Uint64(b[16:]),
			}
			return end
		}
	}
	*f = File{}
	return 0
}
