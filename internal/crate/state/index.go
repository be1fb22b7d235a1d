package state

import (
	"bytes"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"example.com/crate/internal/document"
)

// IndexFile is in a workspace's folder. It gets a run's id as a line when the run
// starts and again when it ends. It is read from its end, so the newest runs
// cost the same however many are stored.
const IndexFile = "index"

// JoinIndex opens the index in dir for appending, and keeps the workspace's
// caches from being pruned until the file is closed.
func JoinIndex(dir string) (*os.File, error) {
	path := filepath.Join(dir, IndexFile)
	for tries := 1; ; tries++ {
		var f *os.File
		err := WithParent(path, func() (err error) {
			f, err = os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
			return err
		})
		if errors.Is(err, fs.ErrNotExist) && tries < 5 {
			continue // pruned between the two steps
		}
		if err != nil {
			return nil, err
		}
		Lock(f, Shared)
		if !unlinked(f) {
			return f, nil
		}
		_ = f.Close() // pruning replaced it while we waited
	}
}

func unlinked(f *os.File) bool {
	var st syscall.Stat_t
	return syscall.Fstat(int(f.Fd()), &st) == nil && st.Nlink == 0
}

// Note appends id to an index. The line end comes first, so that a line cut
// short by a full disk cannot spoil the next.
func Note(index *os.File, id string) error {
	_, err := index.WriteString("\n" + id)
	return err
}

// Newest yields each id in dir's index once, the latest to start or end first.
func Newest(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		f, err := Open(filepath.Join(dir, IndexFile), os.O_RDONLY)
		if err != nil {
			return
		}
		defer f.Close()
		info, err := f.Stat()
		if err != nil {
			return
		}
		const block, overlap = 4096, 64 // the overlap is longer than a line
		seen := map[string]bool{}
		buf := make([]byte, block)
		for end := info.Size(); end > 0; end -= block - overlap {
			start := max(end-block, 0)
			n, _ := f.ReadAt(buf[:end-start], start)
			lines := bytes.Split(buf[:n], []byte("\n"))
			for _, v := range slices.Backward(lines) {
				id := string(v)
				if _, ok := ParseID(id); !ok || seen[id] {
					continue
				}
				seen[id] = true
				if !yield(id) {
					return
				}
			}
		}
	}
}

// Compact drops from dir's index the runs that are gone, and dir itself once
// it holds nothing else. The caller has the index's exclusive lock.
func Compact(dir string, gone func(id string) bool) error {
	path := filepath.Join(dir, IndexFile)
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	listed := slices.Collect(Newest(dir))
	ids := slices.DeleteFunc(listed, gone)
	if entries, _ := os.ReadDir(dir); len(ids) == 0 && len(entries) == 1 {
		err := os.Remove(path)
		_ = os.Remove(dir) // it fails if a run has just begun
		return err
	}
	if len(ids) == len(listed) {
		return nil
	}
	slices.Reverse(ids)
	if err := document.ReplaceFile(path, 0o600, []byte(strings.Join(ids, "\n"))); err != nil {
		return err
	}
	// The time says when the workspace was last used.
	return os.Chtimes(path, info.ModTime(), info.ModTime())
}
