// Package settings edits a client's JSON settings in place. Whatever an edit
// does not touch keeps its bytes: order, numbers, comments, layout and line ends.
package settings

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/tailscale/hujson"

	"example.com/crate/internal/document"
)

// Limits on a settings file. Counting brackets bounds the parser's recursion.
const (
	maxBytes    = 4 << 20
	maxBrackets = 100_000
)

const bom = "\ufeff"

// A File is a settings file, which need not exist.
type File struct {
	Path string
	Root Node

	saved []byte      // what is on disk
	info  fs.FileInfo // nil if nothing is
	bom   bool
	style style
}

// Load reads the file at path. A missing or blank one is an empty object.
func Load(path string) (*File, error) {
	data, info, err := read(path)
	if err != nil {
		return nil, err
	}
	f, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.Path, f.info = path, info
	return f, nil
}

func read(path string) ([]byte, fs.FileInfo, error) {
	r, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		if target, err := os.Readlink(path); err == nil {
			return nil, nil, fmt.Errorf("%s is a symlink to %s, which is missing; mend or remove the link", path, target)
		}
		return nil, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	info, err := r.Stat()
	if err != nil {
		return nil, nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fmt.Errorf("%s is not a regular file; move it away", path)
	}
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	return data, info, err
}

func parse(data []byte) (*File, error) {
	if len(data) > maxBytes || bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxBrackets {
		return nil, fmt.Errorf("too large for a settings file: the limits are %d MB and %d brackets", maxBytes>>20, maxBrackets)
	}
	body, hasBOM := bytes.CutPrefix(data, []byte(bom))
	if len(bytes.TrimSpace(body)) == 0 {
		body = []byte("{}\n")
	}
	root, err := hujson.Parse(bytes.Clone(body))
	if err != nil {
		return nil, fmt.Errorf("not JSON in UTF-8 (%w); mend it and run this again", err)
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("the settings are not a JSON object; mend them and run this again")
	}
	return &File{Root: Node{&root}, saved: data, bom: hasBOM, style: styleOf(&root, body)}, nil
}

// Same reports whether both names lead to one file.
func (f *File) Same(other *File) bool {
	return f.info != nil && other.info != nil && os.SameFile(f.info, other.info)
}

// A Form is a departure from plain JSON, which only some clients read.
type Form string

// The forms.
const (
	BOM           Form = "a byte order mark"
	Comment       Form = "a comment"
	TrailingComma Form = "a trailing comma"
)

// Has reports whether the file uses the form.
func (f *File) Has(form Form) bool {
	if form == BOM {
		return f.bom
	}
	for v := range f.Root.v.All() {
		c := containerOf(v)
		comment := !v.BeforeExtra.IsStandard() || !v.AfterExtra.IsStandard() || c != nil && !c.end.IsStandard()
		if form == Comment && comment || form == TrailingComma && c != nil && c.trailingComma() {
			return true
		}
	}
	return false
}

func (f *File) bytes() []byte {
	if f.bom {
		return append([]byte(bom), f.Root.v.Pack()...)
	}
	return f.Root.v.Pack()
}

// Save writes the file if it changed, through a symlink and with the mode and
// owner that it had. A plain file with nothing left in it is removed, and so is
// its folder if that is then empty, up to the one whose name starts with a dot.
func (f *File) Save() error {
	data := f.bytes()
	if bytes.Equal(data, f.saved) {
		return nil
	}
	if now, _, err := read(f.Path); err != nil || !bytes.Equal(now, f.saved) {
		return fmt.Errorf("%s changed while it was being edited; run this again", f.Path)
	}
	if _, err := os.Readlink(f.Path); err != nil && string(bytes.TrimSpace(data)) == "{}" {
		if err := os.Remove(f.Path); err != nil && f.info != nil {
			return err
		}
		dir := filepath.Dir(f.Path)
		if syscall.Rmdir(dir) == nil && filepath.Base(dir)[0] != '.' && filepath.Base(filepath.Dir(dir))[0] == '.' {
			_ = syscall.Rmdir(filepath.Dir(dir))
		}
		return nil
	}
	if err := f.write(data); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Path, err)
	}
	return nil
}

func (f *File) write(data []byte) error {
	if f.info == nil {
		if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
			return err
		}
		return document.ReplaceFile(f.Path, 0o666, data)
	}
	target, err := filepath.EvalSymlinks(f.Path)
	if err != nil {
		return err
	}
	if err := document.ReplaceFile(target, f.info.Mode().Perm(), data); err != nil {
		return err
	}
	if stat, ok := f.info.Sys().(*syscall.Stat_t); ok {
		_ = os.Chown(target, int(stat.Uid), int(stat.Gid)) // only root can give a file away
	}
	return os.Chmod(target, f.info.Mode().Perm())
}

// DropBOM saves the file without a byte order mark.
func (f *File) DropBOM() { f.bom = false }
