package snapshot

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// ReadFile is Read for the file at path, which its errors name.
func ReadFile(path string) (*Snapshot, error) { return readFile(path, Read) }

// ReadDiffFile is ReadDiff for the file at path, which its errors name.
func ReadDiffFile(path string) (*Diff, error) { return readFile(path, ReadDiff) }

// Omit drops the changes to these regular files, such as a snapshot that was
// saved in its own tree. A path at which there is none is passed over.
func (d *Diff) Omit(paths ...string) {
	for _, path := range paths {
		var st unix.Stat_t
		if unix.Stat(path, &st) != nil || !StatOf(&st).Mode.IsRegular() {
			continue
		}
		d.Changes = slices.DeleteFunc(d.Changes, func(c Change) bool {
			var other unix.Stat_t
			return c.After.Inode == st.Ino && unix.Lstat(filepath.Join(d.Root, c.Path), &other) == nil && other.Dev == st.Dev
		})
	}
}

func readFile[T any](path string, read func(io.Reader) (*T, error)) (*T, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	doc, err := read(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return doc, nil
}
