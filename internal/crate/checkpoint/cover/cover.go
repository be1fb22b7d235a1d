// Package cover decides which files a checkpoint keeps. It reads the workspace
// alone, never the store, so the guard can ask it from inside a sandbox.
//
// The answers are for a file seen for the first time. A checkpoint goes on
// keeping whatever it has kept once, so it holds at least what is promised here.
package cover

import (
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/git"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/ignore"
)

// The largest file that is kept: in general, if git ignores it, and in a git folder.
const (
	MaxFile        = 100 << 20
	MaxIgnoredFile = 1 << 20
	MaxGitFile     = 4 << 30
)

// An ignored folder is kept if it holds no more than this.
const (
	maxIgnoredEntries = 1000
	maxIgnoredBytes   = 16 << 20
)

// MaxDepth is how many folders deep a checkpoint goes.
const MaxDepth = 200

// A Gap is the reason why an entry's content is not kept. The values are stored.
type Gap uint8

// The gaps.
const (
	None Gap = iota
	Generated
	LargeFile
	LargeIgnored
	Unreadable
	Special
	OtherWorktree
	TooDeep
)

// String completes "not covered, since".
func (g Gap) String() string {
	switch g {
	case Generated:
		return "they are dependencies or build output"
	case LargeFile:
		return "they are over 100 MiB (4 GiB in a git folder)"
	case LargeIgnored:
		return "git ignores them and they are over 1 MiB (a folder: 16 MiB or 1,000 entries)"
	case Unreadable:
		return "they could not be read"
	case Special:
		return "they are sockets, FIFOs or devices"
	case OtherWorktree:
		return "they are other worktrees"
	case TooDeep:
		return "they are over 200 folders deep"
	}
	return ""
}

var (
	// installed names the folders that only tools fill, whether or not git ignores them.
	installed = []string{"node_modules", "bower_components", "site-packages", "__pycache__", ".pnpm-store", ".gradle", ".next", ".tox"}
	// built names the folders that hold tools' output if git ignores them.
	built = []string{
		"build", "_build", ".build", "dist", "out", "target", "bin", "obj", "vendor", "deps", "Pods", "DerivedData", "coverage",
		".cache", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".dart_tool", ".terraform", ".zig-cache", "zig-out",
	}
	// markers are the files by which a tool claims a folder.
	markers = []string{"CACHEDIR.TAG", "pyvenv.cfg"}
	// compiled lists the endings of a compiler's output.
	compiled = []string{".o", ".a", ".so", ".dylib", ".lo", ".obj", ".class", ".pyc", ".beam"}
)

// A Judge answers for one workspace as it is now. Paths are relative to its
// root. It is not safe for concurrent use.
type Judge struct {
	// WasSource, if set, reports whether a folder was kept while git did not
	// ignore it. A command can't then shut it out with an ignore file or a marker.
	WasSource func(dir string) bool

	root    tree.Dir
	repo    *git.Repo
	rules   map[string]*ignore.Rules
	folders map[string]folder
	index   *git.Index
}

// A folder is the verdict on the untracked files in one.
type folder struct {
	gap Gap
	// measured says that it is ignored, and small with all that it holds.
	measured bool
}

// New returns a judge, which must be closed. repo is nil outside a repository.
// If root can't be opened, nothing in it is held.
func New(root string, repo *git.Repo) *Judge {
	dir, _ := tree.Open(root)
	return &Judge{root: dir, repo: repo, rules: map[string]*ignore.Rules{}, folders: map[string]folder{"": {}}}
}

// Close releases the workspace.
func (j *Judge) Close() { j.root.Close() }

// Source reports whether a file is tracked, or neither ignored nor in a folder that is left out.
func (j *Judge) Source(rel string) bool {
	// With the index at hand, the cheaper question comes first.
	if j.index.Tracked(rel) {
		return true
	}
	dir, _ := tree.Split(rel)
	return j.folder(dir).gap == None && !j.rulesIn(dir).Match(rel, false) || j.Index().Tracked(rel)
}

// File says whether a file or link is kept, and whether it is source.
func (j *Judge) File(rel string, size int64) (gap Gap, source bool) {
	dir, name := tree.Split(rel)
	switch source = j.Source(rel); {
	case source && size > MaxFile:
		return LargeFile, true
	case source:
		return None, true
	case j.folder(dir).gap != None:
		return j.folder(dir).gap, false
	case slices.Contains(compiled, path.Ext(name)):
		return Generated, false
	case size > MaxIgnoredFile:
		return LargeIgnored, false
	}
	return None, false
}

// Folder says whether a checkpoint enters a folder, and whether git heeds its new files.
func (j *Judge) Folder(rel string) (gap Gap, source bool) {
	f := j.folder(rel)
	if f.gap != None && f.gap != TooDeep && j.Index().TracksUnder(rel) {
		return None, false
	}
	return f.gap, f.gap == None && !f.measured
}

func (j *Judge) folder(rel string) folder {
	f, ok := j.folders[rel]
	if !ok {
		f = j.judgeFolder(rel)
		j.folders[rel] = f
	}
	return f
}

func (j *Judge) judgeFolder(rel string) folder {
	if strings.Count(rel, "/") >= MaxDepth {
		return folder{gap: TooDeep}
	}
	dir, name := tree.Split(rel)
	parent := j.folder(dir)
	if parent.gap != None {
		return parent
	}
	ignored := j.rulesIn(dir).Match(rel, true)
	if slices.Contains(installed, name) || ignored && slices.Contains(built, name) {
		return folder{gap: Generated}
	}
	if j.WasSource != nil && j.WasSource(rel) {
		return folder{}
	}
	if gap := j.claimed(rel); gap != None || !ignored {
		return folder{gap: gap}
	}
	left := room{maxIgnoredEntries, maxIgnoredBytes}
	if parent.measured || left.fits(j.root, rel) {
		return folder{measured: true}
	}
	return folder{gap: LargeIgnored}
}

// claimed looks for the signs that a folder belongs to a tool or to another worktree.
func (j *Judge) claimed(rel string) Gap {
	dir, err := j.root.Sub(rel)
	if err != nil {
		return None
	}
	defer dir.Close()
	var st unix.Stat_t
	if slices.ContainsFunc(markers, func(name string) bool { return dir.Lstat(name, &st) == nil }) {
		return Generated
	}
	pointer, _ := dir.ReadFile(".git", 8<<10)
	if path.Base(path.Dir(strings.TrimSpace(string(pointer)))) == "worktrees" {
		return OtherWorktree
	}
	return None
}

// room is what an ignored folder may still hold.
type room struct{ entries, bytes int64 }

func (r *room) fits(parent tree.Dir, rel string) bool {
	dir, err := parent.Sub(rel)
	if err != nil {
		return true
	}
	defer dir.Close()
	var folders []string
	_ = dir.List(func(name []byte, _ bool) {
		var st unix.Stat_t
		r.entries--
		if r.entries < 0 || dir.Lstat(string(name), &st) != nil {
			return
		}
		switch isDir := tree.Mode(&st).IsDir(); {
		case isDir && !slices.Contains(installed, string(name)):
			folders = append(folders, string(name))
		case !isDir && st.Size <= MaxIgnoredFile: // a larger one is left out, and takes no room
			r.bytes -= st.Size
		}
	})
	return r.entries >= 0 && r.bytes >= 0 && !slices.ContainsFunc(folders, func(name string) bool { return !r.fits(dir, name) })
}

// Index returns git's index. It can only add to what is kept, so a forged one does no harm.
func (j *Judge) Index() *git.Index {
	if j.index == nil {
		j.index, _ = j.repo.Index()
	}
	if j.index == nil {
		j.index = &git.Index{} // a damaged index tracks nothing
	}
	return j.index
}

// Variable is set by crate agent, to the workspace of which it takes checkpoints.
const Variable = "CRATE_CHECKPOINTS"

// Active reports whether this process belongs to a crate agent that takes checkpoints of root.
func Active(root string) bool { return root != "" && os.Getenv(Variable) == root }
