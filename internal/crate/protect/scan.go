package protect

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"example.com/crate/internal/client"
	"example.com/crate/internal/git"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/snapshot"
)

// These are Linux's limits: no tool follows more links in a row, or opens a longer path.
const (
	maxHops = 40
	maxPath = 4096
)

// A scanner gathers a state.
type scanner struct {
	state
	disk   *disk
	root   string
	grants grants
	// before is nil before the run. After it, no link or setting is followed
	// anew: the command could aim one at anything, and it is itself put back.
	before *state
	// probes has it find out which files may be open for writing, and list them in open.
	probes bool
	open   map[string]bool
	// unwatched lists the files found in other places than those in known, which earlier looks have covered.
	known      map[target]bool
	unwatched  map[string]bool
	inNewPlace bool

	loaded int64
	hops   int
	done   map[[2]string]bool
	errs   []error
}

func newScanner(d *disk, root string, g grants, before *state) *scanner {
	return &scanner{
		state: state{map[string]file{}, map[target]bool{}, map[string]string{}},
		disk:  d, root: root, grants: g, before: before, done: map[[2]string]bool{},
		open: map[string]bool{}, unwatched: map[string]bool{},
	}
}

// scan looks at the root and at the places that the snapshot's names give away.
func (s *scanner) scan(snap *snapshot.Snapshot) {
	if runtime.GOOS == "darwin" { // APFS equates more names than EqualFold does
		s.watchTop()
	}
	s.watchDotGit(s.root)
	if snap == nil {
		s.search(s.root)
	} else {
		s.discover(s.root, snap)
	}
}

// watchTop watches every tool's place in the root, whether or not anything is there yet.
func (s *scanner) watchTop() {
	for i := range tools {
		s.watchTool(s.root, &tools[i])
	}
}

func (s *scanner) discover(top string, snap *snapshot.Snapshot) {
	for e := range snap.Named(MayBe) {
		dir, name := filepath.Dir(filepath.Join(top, e.Path)), filepath.Base(e.Path)
		switch t := toolNamed(name); {
		case s.isDependency(dir), len(dir) > maxPath:
		case t != nil:
			s.watchTool(dir, t)
		case strings.EqualFold(name, ".git"):
			s.watchDotGit(dir)
		case s.isGitFolder(dir):
			s.watchGitFolder(dir)
		}
	}
	// A program can open a file by name in a folder that cannot be listed.
	for _, rel := range snap.Unreadable() {
		if dir := filepath.Join(top, rel); s.grants.touch(dir) && !s.isDependency(dir) {
			s.search(dir)
		}
	}
}

func (s *scanner) search(dir string) {
	if !s.first("search", dir) {
		return
	}
	s.disk.Unlock(dir)
	snap, err := snapshot.Take(dir, snapshot.Options{Only: MayBe})
	if err == nil {
		s.discover(dir, snap)
	}
	s.note(dir, err)
}

// first stops a cycle: it reports whether job is yet to be done for path.
func (s *scanner) first(job, path string) bool {
	key := [2]string{job, path}
	was := s.done[key]
	s.done[key] = true
	return !was
}

func (s *scanner) isDependency(dir string) bool {
	return inDependencies(strings.TrimPrefix(dir, s.root))
}

func (s *scanner) note(path string, err error) {
	// What we cannot reach, the user's other programs cannot either.
	if err != nil && !tree.Absent(err) && !errors.Is(err, os.ErrPermission) && !errors.Is(err, syscall.ENAMETOOLONG) {
		s.errs = append(s.errs, fmt.Errorf("check %s: %w", path, err))
	}
}

func (s *scanner) watchTool(dir string, t *tool) {
	path, shape := filepath.Join(dir, t.name), single
	if t.isFolder() {
		shape = toolFolder
	}
	s.watch(target{path, shape, site{home: dir, top: path, tool: t.name}})
}

// watch looks at a target once, and notes it so as to look again after the run.
func (s *scanner) watch(t target) {
	if s.targets[t] {
		return
	}
	outer := s.inNewPlace
	s.targets[t], s.inNewPlace = true, !s.known[t]
	s.visit(t)
	s.inNewPlace = outer
}

func (s *scanner) visit(t target) {
	v, err := s.disk.lstat(t.path)
	if end, ok := errors.AsType[tree.NotFolderError](err); ok {
		s.visitLinkOnWay(t, string(end))
		return
	} else if err != nil {
		s.note(t.path, err)
		return
	}
	if v.isFile() && t.tool != "" && client.IsInert(t.asRead(t.path)) {
		return
	}
	if t.shape == dotGit {
		t.syntax = gitFile
	}
	// A file where git or a tool wants a folder does nothing.
	if v.isFile() && t.shape != whole && t.shape != single && t.shape != dotGit {
		return
	}
	v = s.record(t.path, t.site, v)
	switch {
	case t.shape == dotGit:
		s.enterDotGit(t, v)
	case v.isLink():
		s.follow(t, t.path, v.data)
	case v.mode.IsDir() && len(t.path) <= maxPath:
		s.enter(t)
	}
}

// visitLinkOnWay handles a target whose path leads through link.
func (s *scanner) visitLinkOnWay(t target, link string) {
	v, _ := s.disk.lstat(link)
	if !v.isLink() {
		return
	}
	// A link in place of a whole project folder matters only if it offers such a file.
	if paths.Within(t.home, link) {
		if _, err := os.Lstat(t.path); tree.Absent(err) {
			return
		}
	}
	v = s.record(link, site{home: t.home, top: link, linked: t.linked}, v)
	s.follow(t, link, v.data)
}

func (s *scanner) record(path string, at site, v version) version {
	if f, ok := s.files[path]; ok {
		return f.version
	}
	guarded := s.grants.guard(path, at)
	// This comes before the reading, or a write between the two would go unseen.
	if guarded && s.probes && v.isFile() && !at.isSample(path) {
		s.open[path] = s.disk.mayBeOpen(path)
		if now, err := s.disk.lstat(path); err == nil {
			v = now
		}
	}
	// Reading the samples, or a hook's thousands of dependencies, would slow every run.
	worth := v.size <= maxFile && s.loaded < maxTotal && !at.isSample(path) && !inDependencies(strings.TrimPrefix(path, at.top))
	if v.isLink() || v.isFile() && worth && (guarded || at.syntax == gitFile) {
		v = s.disk.load(path, v)
		s.loaded += v.size
	}
	if guarded {
		s.files[path], s.unwatched[path] = file{at, v}, s.inNewPlace
	}
	return v
}

// follow watches what t's path comes to, given that link leads to dest.
func (s *scanner) follow(t target, link, dest string) {
	if s.before != nil || s.hops == maxHops || !s.grants.guard(link, t.site) && paths.WithinAny(link, s.grants) {
		return
	}
	if t.tool != "" {
		t.alias = t.asRead(t.path)
	}
	s.watchLinked(t, filepath.Join(resolve(filepath.Dir(link), dest), strings.TrimPrefix(t.path, link)))
}

// watchLinked watches path in the way of t.
func (s *scanner) watchLinked(t target, path string) {
	if !paths.WithinAny(path, s.disk.Hostile) {
		// It may lead back in, as /tmp does to /private/tmp on macOS.
		var err error
		if path, err = filepath.EvalSymlinks(path); err != nil || !paths.WithinAny(path, s.disk.Hostile) {
			return
		}
	}
	t.path, t.top, t.linked = path, path, true
	if paths.Within(t.home, path) && t.shape == whole {
		t.shape = hooksOnly // a link to the project itself must not freeze all of it
	}
	s.hops++
	s.watch(t)
	s.hops--
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (s *scanner) enter(t target) {
	child := func(name string) target { return target{filepath.Join(t.path, name), whole, t.site} }
	switch t.shape {
	case whole:
		for _, name := range s.list(t.path) {
			s.visit(child(name))
		}
	case toolFolder:
		tool := toolNamed(t.tool)
		for _, name := range slices.Concat(tool.inside, tool.prose) {
			s.visit(child(name))
		}
		if tool.patterns == nil {
			return
		}
		for _, name := range s.list(t.path) {
			if tool.holds(name) && !slices.ContainsFunc(tool.inside, func(known string) bool { return strings.EqualFold(known, name) }) {
				s.visit(child(name))
			}
		}
	case hooksOnly:
		for _, name := range git.HookNames {
			hook := child(name)
			if paths.Within(t.home, t.path) {
				hook.top = hook.path
			}
			s.visit(hook)
		}
	case gitFolder, gitFolders:
		s.enterGit(t)
	}
}

func (s *scanner) list(dir string) []string {
	names, err := s.disk.List(dir)
	s.note(dir, err)
	return names
}
