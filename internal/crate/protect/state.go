package protect

import (
	"io/fs"
	"path/filepath"
	"strings"

	"example.com/crate/internal/client"
)

// How much content is held for putting back. Past that a change is still seen,
// and the changed file is taken away.
const (
	maxFile  = 8 << 20
	maxTotal = 64 << 20
)

// A state is the protected files at one moment, by absolute path.
type state struct {
	files map[string]file
	// targets are the places that were looked at, whether or not anything was there.
	targets map[target]bool
	// worktrees maps each folder with a .git entry to the git folder that it names.
	worktrees map[string]string
}

// A target is a place to look at.
type target struct {
	path  string
	shape shape
	site
}

// A shape says what counts in a target that is a folder.
type shape uint8

const (
	whole      shape = iota // everything
	single                  // nothing: it should be a file
	toolFolder              // what the tool at site.top reads
	dotGit                  // a git folder, or a pointer to one
	gitFolder               // hooks and config
	gitFolders              // the git folders beneath it
	hooksOnly               // files with a hook's name
)

// A site says why a file is protected.
type site struct {
	// home is the project folder or git folder that the file serves.
	home string
	// top is the outermost path whose grant lifts the protection.
	top    string
	syntax syntax
	// tool is the name of the tool's file or folder, or "" for git's.
	tool string
	// linked marks what a link or a setting in git config leads to.
	linked bool
	// alias is the name from home by which a tool reaches top, if that is through a link.
	alias string
}

// asRead gives path as its tool knows it, from the project folder.
func (s site) asRead(path string) string {
	if s.alias != "" {
		return s.alias + strings.TrimPrefix(path, s.top)
	}
	return strings.TrimPrefix(path, s.home+"/")
}

// isProse reports whether path is, or lies in, a client's folder of instructions.
func (s site) isProse(path string) bool { return s.tool != "" && client.InProse(s.asRead(path)+"/any") }

// isSample reports whether path is one of the hooks that git init leaves and git never runs.
func (s site) isSample(path string) bool {
	return strings.HasSuffix(path, ".sample") && filepath.Dir(path) == s.home+"/hooks"
}

// A syntax says which changes to a file are harmless.
type syntax uint8

const (
	opaque    syntax = iota // none
	gitConfig               // those to keys that run nothing
	gitFile                 // a .git that points into the workspace
	commonDir               // the one that git worktree add writes
)

type file struct {
	site
	version
}

// A version is what was at a path. The zero version means nothing.
type version struct {
	exists bool
	mode   fs.FileMode
	size   int64
	// mtime is put back too, or direnv and editors would take the file for changed.
	mtime int64
	// data is a file's content or a link's target, if loaded.
	data   string
	loaded bool
	// sum is the digest of a file that is not loaded, if it could be had.
	sum string
	// aliased marks a file that has another name too.
	aliased bool
	stamp
}

type stamp struct {
	inode uint64
	ctime int64
}

func (v version) isFile() bool { return v.exists && v.mode.IsRegular() }
func (v version) isLink() bool { return v.mode&fs.ModeSymlink != 0 }

func (v version) same(w version) bool {
	return v.mode == w.mode && v.sameContent(w)
}

func (v version) sameContent(w version) bool {
	switch {
	case v.exists != w.exists || v.mode.Type() != w.mode.Type():
		return false
	case v.loaded && w.loaded:
		return v.data == w.data
	case v.sum != "" && w.sum != "":
		return v.sum == w.sum
	case v.isFile():
		return v.stamp == w.stamp && v.size == w.size
	}
	return true
}
