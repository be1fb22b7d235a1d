// Package git reads a repository from outside the sandbox: its config, index,
// refs and objects.
//
// A confined command may have written any of them. So every read is bounded,
// never blocks and follows no link, and an object is checked against its id.
// Only objects need the git program; the rest is read from the files.
package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/tree"
)

// Limits on what is read: of a file that names a folder, and of a list of refs or a log.
const (
	maxPointer  = 8 << 10
	maxMetadata = 64 << 20
)

// A Repo locates a repository as one work tree sees it. It holds nothing open.
// A plan's converts to it: (*git.Repo)(p.Git).
type Repo struct {
	// Dir is the work tree's own git folder, with its HEAD and index.
	Dir string
	// CommonDir holds what all work trees share. It differs from Dir in a linked one.
	CommonDir string
}

// Plain is the repository in a git folder that shares nothing with another.
func Plain(dir string) *Repo { return &Repo{Dir: dir, CommonDir: dir} }

// At locates the repository whose work tree starts at dir, or returns nil. It
// does not ask whether a .git file is honest, so the answer must grant nothing.
func At(dir string) *Repo {
	path := ".git"
	info, err := os.Stat(filepath.Join(dir, path))
	if err != nil {
		return nil
	}
	if !info.IsDir() {
		data, _ := tree.ReadFile(dir, ".git", maxPointer)
		target, ok := strings.CutPrefix(string(data), "gitdir: ")
		if !ok {
			return nil
		}
		path = target
	}
	path = Follow(dir, path)
	common := path
	if data, err := tree.ReadFile(path, "commondir", maxPointer); err == nil {
		common = Follow(path, string(data))
	}
	if path == "" || common == "" {
		return nil
	}
	return &Repo{Dir: path, CommonDir: common}
}

// Follow gives the real path that is named by the text of a file in dir, or "".
// The text is not cleaned first: ".." after a link leads elsewhere than it reads.
func Follow(dir, text string) string {
	text = strings.TrimRight(text, "\r\n")
	if text == "" {
		return ""
	} else if !filepath.IsAbs(text) {
		text = dir + "/" + text
	}
	path, _ := filepath.EvalSymlinks(text)
	return path
}

// Config returns the repository's own settings, and then the work tree's. It
// follows no include. After an error it still returns what it had read.
func (r *Repo) Config() ([]gitconfig.Entry, error) {
	shared, err := readConfig(r.CommonDir, "config")
	if err != nil {
		return nil, err
	}
	own, err := readConfig(r.Dir, "config.worktree")
	return append(shared, own...), err
}

func readConfig(dir, name string) (entries []gitconfig.Entry, err error) {
	data, err := tree.ReadFile(dir, name, gitconfig.MaxSize)
	if err == nil {
		entries, err = gitconfig.Parse(data)
	}
	if err != nil && !tree.Absent(err) {
		return nil, fmt.Errorf("%s/%s: %w", dir, name, err)
	}
	return entries, nil
}

// Format is the repository's hash function.
func (r *Repo) Format() Format {
	entries, _ := readConfig(r.CommonDir, "config")
	if gitconfig.Last(entries, "extensions.objectformat") == string(SHA256) {
		return SHA256
	}
	return SHA1
}
