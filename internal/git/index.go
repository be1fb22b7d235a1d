package git

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"sort"
	"strings"
	"time"

	"example.com/crate/internal/tree"
)

// maxIndex bounds an index, and its paths once spelt out: about four million files.
const maxIndex = 512 << 20

// An Index is the list of a work tree's tracked paths. The nil Index is empty.
type Index struct {
	Format Format
	// ModTime is when git wrote it. An entry whose Mtime is not before that may
	// have been changed without its stat data showing it.
	ModTime time.Time

	rows []row
}

// A row is an entry still in its stored form, since few are ever looked at.
type row struct {
	path  string
	fixed string // stat data, id and flags
}

// An IndexEntry is one tracked path. Git keeps the low 32 bits of size and inode.
type IndexEntry struct {
	Path string
	// ID is the blob's, in hex.
	ID string
	// Mode is git's: 0o100644, 0o100755, 0o120000 for a link, 0o160000 for a submodule.
	Mode uint32
	// Ctime and Mtime are nanoseconds since 1970.
	Ctime, Mtime int64
	Inode, Size  uint32
	// Stage is not zero during a conflict.
	Stage                                  int
	AssumeValid, SkipWorktree, IntentToAdd bool
}

// Index reads the work tree's index, of version 2 to 4, whole or split. With no
// repository or no index it is empty.
func (r *Repo) Index() (*Index, error) {
	if r == nil {
		return &Index{Format: SHA1}, nil
	}
	x := &Index{Format: r.Format()}
	if err := x.load(r.Dir); err != nil {
		return nil, fmt.Errorf("read %s: %w", filepath.Join(r.Dir, "index"), err)
	}
	return x, nil
}

func (x *Index) load(dir string) error {
	data, modTime, err := readIndexFile(dir, "index")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	x.ModTime = modTime
	size := x.Format.Size()
	var link string
	if x.rows, link, err = parseIndex(data, size); err != nil || len(link) < size || strings.Trim(link[:size], "\x00") == "" {
		return err
	}
	if data, _, err = readIndexFile(dir, "sharedindex."+hex.EncodeToString([]byte(link[:size]))); err != nil {
		return err
	}
	shared, _, err := parseIndex(data, size)
	if err == nil {
		x.rows, err = merge(shared, x.rows, link[size:])
	}
	return err
}

// SameStaged reports whether two index files, given by their content, stage the
// same things, whatever their stat data. It says no if either can't be read.
func SameStaged(a, b string) bool {
	const modeAt = 24
	same := func(x, y row) bool {
		return x.path == y.path && x.fixed[modeAt:modeAt+4] == y.fixed[modeAt:modeAt+4] && x.fixed[statSize:] == y.fixed[statSize:]
	}
	for _, format := range []Format{SHA1, SHA256} {
		rowsA, linkA, errA := parseIndex(a, format.Size())
		rowsB, linkB, errB := parseIndex(b, format.Size())
		if errA == nil && errB == nil {
			return linkA == linkB && slices.EqualFunc(rowsA, rowsB, same)
		}
	}
	return false
}

func readIndexFile(dir, name string) (string, time.Time, error) {
	d, err := tree.Open(dir)
	if err != nil {
		return "", time.Time{}, err
	}
	defer d.Close()
	f, err := d.File(name)
	if err != nil {
		return "", time.Time{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", time.Time{}, err
	}
	if info.Size() > maxIndex {
		return "", time.Time{}, errTooLarge
	}
	var data strings.Builder
	data.Grow(int(info.Size()))
	_, err = io.CopyN(&data, f, info.Size())
	return data.String(), info.ModTime(), err
}

// Len counts the entries.
func (x *Index) Len() int {
	if x == nil {
		return 0
	}
	return len(x.rows)
}

func (x *Index) search(path string) int {
	return sort.Search(x.Len(), func(i int) bool { return x.rows[i].path >= path })
}

// Lookup finds a path, relative to the work tree. Of a conflict it gives the lowest stage.
func (x *Index) Lookup(path string) (IndexEntry, bool) {
	if i := x.search(path); i < x.Len() && x.rows[i].path == path {
		return x.rows[i].entry(x.Format.Size()), true
	}
	return IndexEntry{}, false
}

// Tracked reports whether path is in the index.
func (x *Index) Tracked(path string) bool {
	_, found := x.Lookup(path)
	return found
}

// TracksUnder reports whether anything beneath the folder dir is in the index.
func (x *Index) TracksUnder(dir string) bool {
	i := x.search(dir + "/")
	return i < x.Len() && strings.HasPrefix(x.rows[i].path, dir+"/")
}

// HasBlob reports whether some tracked file has the content that id names.
func (x *Index) HasBlob(id string) bool {
	raw, err := hex.DecodeString(id)
	for i := range x.Len() {
		if err == nil && x.rows[i].fixed[statSize:][:x.Format.Size()] == string(raw) {
			return true
		}
	}
	return false
}

// All yields the entries in order of path. In a sparse index, a folder that is
// not checked out is one entry whose path ends in a slash.
func (x *Index) All() iter.Seq[IndexEntry] {
	return func(yield func(IndexEntry) bool) {
		for i := range x.Len() {
			if !yield(x.rows[i].entry(x.Format.Size())) {
				return
			}
		}
	}
}
