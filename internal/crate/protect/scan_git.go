package protect

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
)

// noTop is for a git folder itself: a plan for a linked worktree grants one,
// and must lift nothing by that.
const noTop = "\x00"

func (s *scanner) watchDotGit(dir string) {
	path := filepath.Join(dir, ".git")
	s.watch(target{path, dotGit, site{home: dir, top: noTop}})
}

func gitTarget(dir string) target {
	return target{dir, gitFolder, site{home: dir, top: noTop}}
}

func (s *scanner) watchGitFolder(dir string) { s.watch(gitTarget(dir)) }

// isGitFolder is git's own test, less the content of HEAD.
func (s *scanner) isGitFolder(dir string) bool {
	has := func(name string) bool { return s.disk.exists(filepath.Join(dir, name)) }
	return has("HEAD") && (has("commondir") || has("objects") && has("refs"))
}

func (s *scanner) enterDotGit(t target, v version) {
	dir := t.path
	if !v.mode.IsDir() {
		// Watch the way there too, which a link could lead out of the workspace.
		if text, ok := strings.CutPrefix(v.data, "gitdir: "); ok || v.isLink() {
			named := resolve(t.home, strings.TrimRight(text, "\r\n"))
			if paths.WithinAny(named, s.disk.Hostile) && !s.disk.isFolder(named) {
				s.watchGitFolder(named)
			}
		}
		g := git.At(t.home)
		if g == nil {
			return
		}
		dir = g.Dir
	}
	s.worktrees[t.home] = dir
	if paths.WithinAny(dir, s.disk.Hostile) && (dir == t.path || s.isGitFolder(dir)) {
		s.watchGitFolder(dir)
	}
}

func (s *scanner) enterGit(t target) {
	child := func(name string, shape shape, syntax syntax) target {
		path := filepath.Join(t.path, name)
		return target{path, shape, site{home: t.home, top: path, syntax: syntax, linked: t.linked}}
	}
	if t.shape == gitFolders {
		for _, name := range s.list(t.path) {
			// A submodule's name may hold slashes.
			if sub := child(name, gitFolders, opaque); s.disk.isFolder(sub.path) && s.disk.exists(sub.path+"/HEAD") {
				s.watchGitFolder(sub.path)
			} else {
				s.visit(sub)
			}
		}
		return
	}
	// Of a folder that has only now become a git folder, hooks/ may be anything.
	hooks := whole
	if s.before != nil && !s.before.targets[t] {
		hooks = hooksOnly
	}
	s.visit(child("config", single, gitConfig))
	s.visit(child("config.worktree", single, gitConfig))
	s.visit(child("commondir", single, commonDir))
	// A common folder needs no HEAD, so nothing else would give it away.
	if strings.TrimRight(s.files[t.path+"/commondir"].data, "\r\n") == "../.." {
		s.watchGitFolder(resolve(t.path, "../.."))
	}
	s.visit(child("hooks", hooks, opaque))
	s.visit(child("modules", gitFolders, opaque))
	s.visit(child("worktrees", gitFolders, opaque))
}

// commonOf is the git folder that holds the hooks, config and objects of dir.
func (s *scanner) commonOf(dir string) string {
	pointer := s.files[dir+"/commondir"].data
	if !paths.WithinAny(dir, s.grants) {
		pointer = s.disk.read(dir + "/commondir")
	}
	return resolve(dir, strings.TrimRight(pointer, "\r\n"))
}

// followConfig watches the files that git config includes and the folders that
// core.hooksPath names. It returns the relative ones, which hold in new work trees too.
func (s *scanner) followConfig() (relative []string) {
	if len(s.worktrees) == 0 {
		return nil
	}
	var shared []string
	for _, path := range git.UserConfigs() {
		shared = append(shared, s.hooksPaths(path, s.root)...)
	}
	for worktree, dir := range s.worktrees {
		paths := slices.Concat(shared, s.hooksPaths(s.commonOf(dir)+"/config", worktree), s.hooksPaths(dir+"/config.worktree", worktree))
		for _, path := range paths {
			s.watchHooks(worktree, path, whole)
			if !filepath.IsAbs(path) {
				// Git runs some hooks from the git folder.
				s.watchHooks(dir, path, hooksOnly)
				relative = append(relative, path)
			}
		}
	}
	return append(relative, slices.DeleteFunc(shared, filepath.IsAbs)...)
}

func (s *scanner) watchHooks(home, setting string, shape shape) {
	path := resolve(home, setting)
	// Husky's hooks only call the files of the same name one folder up.
	if filepath.Base(path) == "_" {
		s.watchLinked(target{shape: hooksOnly, site: site{home: home}}, filepath.Dir(path))
	}
	if shape == whole && !isForHooks(path) {
		shape = hooksOnly
		s.watchHelpers(home, path)
	}
	s.watchLinked(target{shape: shape, site: site{home: home}}, path)
}

// isForHooks tells a folder such as .githooks or .husky/_ from one such as
// scripts, most of whose files git never runs.
func isForHooks(dir string) bool {
	name := strings.ToLower(filepath.Base(dir))
	return strings.Contains(name, "hook") || name == "_" || name == ".husky"
}

// watchHelpers watches the entries of dir that its hooks name, and those that they name in turn.
func (s *scanner) watchHelpers(home, dir string) {
	if paths.Within(home, dir) {
		return // at the top of a project, a hook names what it checks
	}
	entries, _ := os.ReadDir(dir)
	unnamed := map[string]bool{}
	var queue []string
	for _, e := range entries {
		if slices.Contains(git.HookNames, strings.TrimSuffix(e.Name(), ".d")) {
			queue = append(queue, e.Name())
		} else {
			unnamed[e.Name()] = true
		}
	}
	separates := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("/\"'`;|&()<>=", r) }
	for ; len(queue) > 0; queue = queue[1:] {
		path := filepath.Join(dir, queue[0])
		if !slices.Contains(git.HookNames, queue[0]) {
			s.watchLinked(target{shape: whole, site: site{home: home}}, path)
		}
		for word := range strings.FieldsFuncSeq(readFollowing(path, maxFile), separates) {
			if unnamed[word] {
				delete(unnamed, word)
				queue = append(queue, word)
			}
		}
	}
}

// hooksPaths returns every core.hooksPath in a config file and in those that it
// may include, whichever of them counts today.
func (s *scanner) hooksPaths(config, home string) (paths []string) {
	text := s.configText(config)
	if !strings.Contains(strings.ToLower(text), "path") {
		return nil
	}
	entries, _ := gitconfig.Parse([]byte(text))
	for _, e := range entries {
		value := e.Path()
		switch {
		case value == "":
		case e.Key == "core.hookspath":
			paths = append(paths, value)
		case e.IsInclude():
			t := target{resolve(filepath.Dir(config), value), single, site{home: home, syntax: gitConfig}}
			if s.first(home, t.path) {
				s.watchLinked(t, t.path)
				paths = append(paths, s.hooksPaths(t.path, home)...)
			}
		}
	}
	return paths
}

// configText follows links, as git does. The text only tells where else to look.
func (s *scanner) configText(path string) string {
	if f := s.files[path]; f.isFile() && f.loaded {
		return f.data
	}
	return readFollowing(path, gitconfig.MaxSize)
}

// readFollowing returns the start of a regular file, or "".
func readFollowing(path string, limit int64) string {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY, 0)
	if err != nil {
		return ""
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	data, _ := io.ReadAll(io.LimitReader(f, limit))
	return string(data)
}
