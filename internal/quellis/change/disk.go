package change

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/shell"
)

// MaxText is the size of the largest file whose content is read.
const MaxText = 4 << 20

// maxEntries bounds the folder entries that one call's wildcards may list.
const maxEntries = 20_000

// read returns a regular file's text, "" if there is none, or shell.Unknown.
func read(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO may have taken its place
	if err != nil {
		return shell.Unknown
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxText+1))
	if err != nil || len(data) > MaxText {
		return shell.Unknown
	}
	return clean(string(data))
}

// clean lets a file that Windows saved read like any other.
func clean(text string) string {
	return strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
}

// Real follows the symbolic links in path, though its end may not exist yet.
func Real(path string) string { return paths.Follow(path, nil) }

// A Finder lists files by wildcard, within a budget of work.
type Finder struct{ seen int }

// Glob returns what pattern matches beneath dir, leaving out dependencies and
// git's own files. As in a shell, a wildcard alone does not match a hidden name.
func (f *Finder) Glob(dir, pattern string, options ...doublestar.GlobOption) []string {
	options = append(options, doublestar.WithNoFollow(), doublestar.WithNoHidden())
	found, _ := doublestar.Glob(budgetFS{os.DirFS(dir), f}, pattern, options...) // a bad pattern matches nothing
	for i := range found {
		found[i] = filepath.Join(dir, found[i])
	}
	return found
}

// Read returns the text of a file that Glob found.
func (f *Finder) Read(path string) string { return read(path) }

type budgetFS struct {
	fs.FS
	*Finder
}

func (b budgetFS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(b.FS, name) }

func (b budgetFS) ReadDir(name string) ([]fs.DirEntry, error) {
	b.seen++
	if b.seen > maxEntries {
		return nil, nil
	}
	entries, err := fs.ReadDir(b.FS, name)
	b.seen += len(entries)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "node_modules" || e.Name() == ".git" }), err
}
