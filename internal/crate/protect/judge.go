package protect

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/client"
	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
)

// A change is a protected file that is not as it should be.
type change struct {
	path           string
	site           site
	was, now, want version
}

// A judge tells everyday work from changes that must be put back.
type judge struct {
	*Guard
	before *state
	after  *scanner
	// displacing holds the links that stand in for a project folder and will go.
	displacing []string
	histories  map[string]*git.History // by common git folder
	heads      map[string]string       // by git folder
	twins      map[string]bool
}

func (g *Guard) newJudge(after *scanner) *judge {
	return &judge{Guard: g, before: g.trusted(), after: after, histories: map[string]*git.History{}, heads: map[string]string{}}
}

func (j *judge) close() {
	for _, h := range j.histories {
		if h != nil {
			if h.Err != nil {
				j.warn("could not compare protected files with earlier commits: %v", h.Err)
			}
			h.Close()
		}
	}
}

// changes lists what must be put back, a folder before what it holds.
func (j *judge) changes() (changes []change) {
	var paths []string
	for path := range j.journal.entries {
		if j.isSuspect(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	for _, path := range paths {
		was, now := j.before.files[path], j.after.files[path]
		e := j.journal.entries[path]
		if j.isHeld(path, e, j.after.disk) || !was.exists && !e.mixed && j.cameDuringRest(path, j.after.disk) {
			continue
		}
		c := change{path: path, site: was.site, was: was.version, now: now.version}
		if !was.exists {
			c.site = now.site
		}
		c.want = j.wanted(c)
		if !c.want.same(c.now) {
			changes = append(changes, c)
			if c.now.isLink() && c.site.syntax != gitFile {
				j.displacing = append(j.displacing, path)
			}
		}
	}
	return changes
}

// wanted is the version that should be at the changed path.
func (j *judge) wanted(c change) version {
	switch {
	case c.site.isProse(c.path) && c.isOnlyProse():
		return c.now
	case !c.now.exists:
		if j.mayGo(c) {
			return c.now
		}
	case c.now.mode.IsDir():
		if !c.was.exists || c.site.syntax == gitFile && !c.was.mode.IsDir() && c.site.home != j.root {
			return c.now
		}
	case c.site.isSample(c.path) && !c.was.loaded:
		// One that was edited goes, lest someone switch it on unread.
		if !c.was.exists || c.was.size == c.now.size {
			return c.now
		}
		return version{}
	case !c.now.loaded, c.was.sameContent(c.now) && (c.was.mode^c.now.mode)&0o100 == 0:
		// Nothing excuses a change of mode alone, or a file that we cannot read.
	case c.site.syntax == gitFile:
		if j.isSafePointer(c) {
			return c.now
		}
	case c.site.syntax == commonDir:
		if filepath.Base(filepath.Dir(c.site.home)) == "worktrees" && c.now.isFile() && c.now.data == "../..\n" && !c.was.exists {
			return c.now
		}
	case j.isCopy(c), j.isCommitted(c):
		return c.now
	case c.site.syntax == gitConfig && c.now.isFile() && (!c.was.exists || c.was.isFile() && c.was.loaded):
		return j.wantedConfig(c)
	}
	return c.was
}

// isOnlyProse reports whether a change in a folder of instructions gives a client nothing new to run.
func (c change) isOnlyProse() bool {
	var before []byte
	if c.was.isFile() {
		before = []byte(c.was.data)
	}
	if !c.now.exists {
		return !c.was.isFile() || client.OnlyProse(c.site.asRead(c.path), before, nil)
	}
	return c.now.isFile() && c.now.loaded && client.OnlyProse(c.site.asRead(c.path), before, []byte(c.now.data))
}

func (j *judge) mayGo(c change) bool {
	switch {
	case c.was.mode.IsDir(), c.site.isSample(c.path): // a folder comes back with its files
		return true
	case c.site.syntax == gitFile:
		return c.site.home != j.root
	case !j.after.disk.isFolder(c.site.home), j.isCleared(c.site.home):
		// With its project folder gone, nothing is left for the file to govern.
		return !paths.WithinAny(c.site.home, j.displacing)
	case c.site.syntax == commonDir:
		return false
	case c.site.syntax == gitConfig && c.was.isFile() && c.was.loaded:
		if !gitconfig.AnyRuns(c.was.data) {
			return true
		}
	}
	return c.was.loaded && j.anyWorktree(c.path, func(h *git.History, worktree, rel string) bool {
		dir := j.before.worktrees[worktree]
		return dir != "" && h.Drops(rel, stored(h.Format, c.was), j.refs[dir].Head(), j.headNow(worktree))
	})
}

// isCleared reports whether dir is a submodule's folder after git submodule deinit.
func (j *judge) isCleared(dir string) bool {
	if dir == j.root || j.before.worktrees[dir] == "" {
		return false
	}
	names, err := j.after.disk.List(dir)
	return err == nil && len(names) == 0
}

// isSafePointer reports whether a .git file or link leads only to a place whose
// hooks and config are checked, as those of git worktree and git submodule do.
func (j *judge) isSafePointer(c change) bool {
	if c.site.home == j.root && c.was.exists {
		return false
	}
	text, isPointer := strings.CutPrefix(c.now.data, "gitdir: ")
	if !isPointer && !c.now.isLink() {
		return !c.was.exists // some caches leave an empty one, to stop git's search
	}
	if c.now.isLink() {
		text = c.now.data
	}
	// Only leading ".." keep the path that we read the one that git resolves.
	text = strings.TrimRight(text, "\r\n")
	if filepath.Clean(text) != text || strings.Contains(text, "\x00") {
		return false
	}
	dir := resolve(c.site.home, text)
	if !paths.WithinAny(dir, j.places) {
		return false
	}
	_, err := j.after.disk.Folder(dir)
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

// isCopy reports whether c came with a project folder that was copied or moved,
// and is the same there as it was in another.
func (j *judge) isCopy(c change) bool {
	if c.was.exists || !c.now.isFile() || c.site.syntax != opaque || !j.isNew(c.site.home) {
		return false
	}
	key := func(path string, f file) string { return strings.TrimPrefix(path, f.home) + "\x00" + f.data }
	if j.twins == nil {
		j.twins = map[string]bool{}
		for path, f := range j.before.files {
			// A copy that gains the execute bit would wake a hook that was off.
			if f.isFile() && f.loaded {
				j.twins[key(path, f)] = j.twins[key(path, f)] || f.mode&0o100 != 0
			}
		}
	}
	executable, found := j.twins[key(c.path, file{c.site, c.now})]
	return found && (executable || c.now.mode&0o100 == 0)
}

func (j *judge) isNew(dir string) bool {
	rel, inRoot := strings.CutPrefix(dir, j.root+"/")
	return inRoot && j.snapshot != nil && !j.snapshot.Lookup(rel).Exists && !j.before.targets[gitTarget(dir)]
}
