// Package gitdir answers small questions about a repository from its files.
// A confined command may have written them, so reads are bounded and never block.
package gitdir

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"os"
	"path/filepath"
	"strings"

	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
)

const maxPointer = 8 << 10

// Of locates the repository whose work tree starts at dir, or returns nil. It
// does not ask whether a .git file is honest: the answer must grant nothing.
func Of(dir string) *plan.Git {
	path := filepath.Join(dir, ".git")
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if !info.IsDir() {
		data, _ := ReadFile(dir, ".git", maxPointer)
		target, ok := strings.CutPrefix(string(data), "gitdir: ")
		if !ok {
			return nil
		}
		path = Pointer(dir, target)
	}
	if path, err = filepath.EvalSymlinks(path); err != nil {
		return nil
	}
	g := &plan.Git{Dir: path, CommonDir: path}
	if data, err := ReadFile(path, "commondir", maxPointer); err == nil {
		if g.CommonDir, err = filepath.EvalSymlinks(Pointer(path, string(data))); err != nil {
			return nil
		}
	}
	return g
}

// Pointer is the path named by the text of a file in dir. It is left uncleaned,
// because ".." after a symbolic link leads elsewhere than it reads.
func Pointer(dir, text string) string {
	text = strings.TrimRight(text, "\r\n")
	if filepath.IsAbs(text) {
		return text
	}
	return dir + "/" + text
}

// ReadFile reads a regular file beneath dir through no symbolic link.
func ReadFile(dir, name string, limit int64) ([]byte, error) {
	d, err := tree.Open(dir)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	return d.ReadFile(name, limit)
}

// A Format is a repository's hash function.
type Format string

// The formats.
const (
	SHA1   Format = "sha1"
	SHA256 Format = "sha256"
)

// FormatOf reads the format from the repository's config.
func FormatOf(g *plan.Git) Format {
	data, _ := ReadFile(g.CommonDir, "config", gitconfig.MaxSize)
	entries, _ := gitconfig.Parse(data)
	return FormatIn(entries)
}

// FormatIn is FormatOf for a config that has been read.
func FormatIn(config []gitconfig.Entry) Format {
	if gitconfig.Last(config, "extensions.objectformat") == string(SHA256) {
		return SHA256
	}
	return SHA1
}

// Size is the length of an object id in bytes.
func (f Format) Size() int {
	if f == SHA256 {
		return sha256.Size
	}
	return sha1.Size
}

// Hash starts the id of an object of that kind and size; write its content next.
func (f Format) Hash(kind string, size int64) hash.Hash {
	h := sha1.New()
	if f == SHA256 {
		h = sha256.New()
	}
	fmt.Fprintf(h, "%s %d\x00", kind, size)
	return h
}

// ID names an object, in hex. The kind of a file's content is "blob".
func (f Format) ID(kind string, data []byte) string {
	h := f.Hash(kind, int64(len(data)))
	h.Write(data)
	return hex.EncodeToString(h.Sum(nil))
}
