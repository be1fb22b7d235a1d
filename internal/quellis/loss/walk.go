package loss

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/secretfile"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/quellis/pattern"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/ignore"
	"example.com/crate/internal/tree/pool"
)

// A reach says which of the files beneath a path a command destroys.
type reach struct {
	tracked, untracked, ignored bool
	// staged says that the index loses its version too.
	staged bool
	// nested says that it enters other repositories, and removes .git folders.
	nested bool
	aim    aim
	// spares, if set, picks out files and folders that stay.
	spares func(path string, isDir bool) bool
}

func removal(how aim) reach {
	return reach{tracked: true, untracked: true, ignored: true, nested: true, aim: how}
}

// A folder is what is known of the files in one.
type folder struct {
	path  string
	tree  *worktree // nil outside a repository
	rules *ignore.Rules
	// ignored counts the folders, down to this one, that git ignores.
	ignored int
	// rebuilt says that it is, or is in, a tool's output.
	rebuilt bool
}

// maxIgnoredDepth is how far into an ignored folder secrets and repositories are sought.
const maxIgnoredDepth = 3

// folderAt describes the folder at a real path.
func (l *look) folderAt(path string) *folder {
	f := l.folders[path]
	if f != nil {
		return f
	}
	parent := &folder{}
	if path != "/" {
		parent = l.folderAt(filepath.Dir(path))
	}
	f = l.enter(parent, path, paths.Exists(path+"/.git"), true)
	l.folders[path] = f
	return f
}

func (l *look) enter(parent *folder, path string, hasGit, mayHaveRules bool) *folder {
	f := *parent
	f.path = path
	if f.ignored > 0 || f.tree != nil && !f.tracks() && f.rules.Match(f.tree.rel(path), true) {
		f.ignored++
	}
	// The name of a folder above the project, such as /tmp or ~/build, says nothing of it.
	f.rebuilt = !paths.Within(l.Root, path) && !paths.Within(l.home, path) && (f.rebuilt || !f.tracks() && l.isRebuilt(path))
	// A repository of dotfiles does not make one project of all that the user has.
	if hasGit && path != l.home {
		if t := l.worktreeAt(path); t != nil {
			f.tree, f.rules, f.ignored = t, t.rules(), 0
		}
	}
	if mayHaveRules && f.tree != nil && f.ignored == 0 {
		if text, ok := readSmall(path + "/.gitignore"); ok {
			f.rules = f.rules.With(f.tree.rel(path), text)
		}
	}
	return &f
}

// tracks reports whether git has any file beneath the folder.
func (f *folder) tracks() bool {
	return f.tree != nil && (f.path == f.tree.root || f.tree.index().TracksUnder(f.tree.rel(f.path)))
}

// walk notes the losses at and beneath a path, which is not followed if it is a link.
func (l *look) walk(path string, r reach) {
	path = filepath.Join(change.Real(filepath.Dir(path)), filepath.Base(path))
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil || l.temp.Holds(path) || l.over() {
		return
	}
	if gitDir, inner, ok := strings.Cut(path+"/", "/.git/"); ok {
		if r.nested && (inner == "" || strings.HasPrefix(inner, "objects/") || inner == "refs/" || inner == "refs/heads/") {
			l.removeRepository(gitDir)
		}
		return
	}
	if !tree.Mode(&st).IsDir() {
		l.file(l.folderAt(filepath.Dir(path)), path, &st, r)
		return
	}
	r.aim = min(r.aim, gathered)
	if l.folderAt(path).tracks() {
		r.aim = swept
	}
	pool.Run(func(p *pool.Pool) {
		w := walker{look: l, reach: r, pool: p}
		w.visit(l.folderAt(filepath.Dir(path)), path, true)
	})
}

type walker struct {
	*look
	reach
	pool    *pool.Pool
	visited atomic.Int32
}

// visit judges a folder's files, and queues its folders.
func (w *walker) visit(parent *folder, path string, top bool) {
	defer func() {
		// Left alone, a panic on another goroutine would exit 2, which clients read as a block.
		if fault := recover(); fault != nil {
			w.fail(fmt.Errorf("internal error: %v", fault))
		}
	}()
	const large = 16 // folders
	if w.visited.Add(1) == large {
		w.pool.Spread()
	}
	dir, err := tree.Open(path)
	if err != nil {
		return // what can't be listed can't be emptied
	}
	defer dir.Close()
	var names []string
	_ = dir.List(func(name []byte, _ bool) { names = append(names, string(name)) })
	f := w.enter(parent, path, slices.Contains(names, ".git"), slices.Contains(names, ".gitignore"))
	if w.over() || !top && f.tree != parent.tree && !w.nested || !w.needs(f) || slices.Contains(names, "pyvenv.cfg") || slices.Contains(names, "CACHEDIR.TAG") {
		return
	}
	for _, name := range names {
		var st unix.Stat_t
		child := strings.TrimSuffix(path, "/") + "/" + name
		if dir.Lstat(name, &st) != nil {
			continue
		}
		isDir := tree.Mode(&st).IsDir()
		switch {
		case w.spares != nil && w.spares(child, isDir):
		case name == ".git":
			if w.nested && isDir {
				w.removeRepository(path)
			}
		case !isDir:
			w.file(f, child, &st, w.reach)
		case f.tree != nil || !w.temp.Holds(child) && child != "/proc" && child != "/sys":
			w.pool.Go(func() { w.visit(f, child, false) })
		}
	}
}

// needs reports whether a folder can hold anything that the command would lose.
func (w *walker) needs(f *folder) bool {
	switch {
	case f.rebuilt:
		return false
	case f.tracks():
		return true
	case f.ignored > 0:
		return w.ignored && f.ignored <= maxIgnoredDepth
	}
	return w.untracked || w.ignored
}

// file notes the loss of one file, unless it can be had again.
func (l *look) file(f *folder, path string, st *unix.Stat_t, r reach) {
	if !tree.Mode(st).IsRegular() || st.Size == 0 || f.rebuilt {
		return
	}
	kind := l.kindOf(f, path, st, r)
	if kind == "" || l.isRebuilt(path) {
		return
	}
	ignored := kind != Edits && f.ignores(path)
	if !l.saved.holds(path, kind == Edits, ignored) && (kind == Edits || !isProgram(path, st)) {
		l.add(Loss{Kind: kind, Path: path, aim: r.aim, tree: f.tree})
	}
}

func (f *folder) ignores(path string) bool {
	return f.tree != nil && (f.ignored > 0 || f.rules.Match(f.tree.rel(path), false))
}

func (l *look) kindOf(f *folder, path string, st *unix.Stat_t, r reach) Kind {
	if f.tree == nil && !paths.Within(path, l.Root) {
		return Outside
	}
	if f.tree != nil {
		if entry, ok := f.tree.index().Lookup(f.tree.rel(path)); ok {
			if r.tracked && entry.Stage == 0 && (f.tree.differs(entry, path, st) || r.staged && f.tree.staged()[entry.Path]) {
				return Edits
			}
			return ""
		}
		if f.tree.index() == nil { // it could not be read, so nothing is known
			return ""
		}
	}
	ignored := f.ignores(path)
	switch {
	case ignored && !r.ignored, !ignored && !r.untracked:
		return ""
	case isSecret(path):
		return Secret
	case ignored:
		return ""
	}
	return Untracked
}

// isSecret goes by names alone. It is asked only of files that git does not have.
func isSecret(path string) bool {
	name := filepath.Base(path)
	// Terraform's state holds passwords, and is the only record of what it made.
	return secretfile.MayBe(name) || strings.HasSuffix(name, ".tfstate") || strings.TrimPrefix(filepath.Base(filepath.Dir(path)), ".") == "secrets"
}

// isProgram reports whether a compiler made the file.
func isProgram(path string, st *unix.Stat_t) bool {
	if st.Mode&0o100 == 0 {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	magic := make([]byte, 4)
	_, _ = f.Read(magic)
	return bytes.Equal(magic, []byte("\x7fELF")) || bytes.Equal(magic, []byte("\xcf\xfa\xed\xfe"))
}

func (l *look) isRebuilt(path string) bool { return l.isListed(l.Rebuilt, path) }

// isScratch reports whether the file, or a folder above it, has a throwaway's name.
func (l *look) isScratch(path string) bool {
	for ; !paths.Within(l.Root, path) && !paths.Within(l.home, path); path = filepath.Dir(path) {
		if l.isListed(l.Scratch, path) {
			return true
		}
	}
	return false
}

func (l *look) isListed(globs []string, path string) bool {
	name, short := filepath.Base(path), paths.Shorten(path, l.home)
	return slices.ContainsFunc(globs, func(glob string) bool {
		if strings.Contains(glob, "/") {
			return pattern.Word(glob, short)
		}
		return pattern.Word(glob, name)
	})
}
