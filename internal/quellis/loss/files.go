package loss

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/quellis/past"
	"example.com/crate/internal/shell"
)

// readFiles looks at what a command removes or overwrites.
func (l *look) readFiles(c *shell.Command) {
	// Unless forced, git refuses to drop changes.
	careful := c.Name() == "git" && !c.Has("-f --force")
	for _, w := range c.Writes {
		switch {
		case w.KeepExisting || c.Name() == "trash":
		case w.Op == shell.Replace || w.Truncates:
			l.replace(c, w)
		case careful:
		case w.Op == shell.Remove && !slices.ContainsFunc(c.Writes, func(w shell.Write) bool { return w.Op == shell.Move }):
			l.remove(c, w)
		case w.Op == shell.Link && !c.Has("-f --force"), c.Has("-b --backup"):
		case w.Op == shell.Copy || w.Op == shell.Move || w.Op == shell.Link:
			for _, source := range expand(w.Source, w.Glob) {
				l.transfer(c, w, source)
			}
		}
	}
}

func (l *look) remove(c *shell.Command, w shell.Write) {
	files, how := l.targets(w.Path, w.Glob)
	r := removal(how)
	r.untracked, r.ignored = c.Name() != "git", c.Name() != "git"
	// find -delete takes a folder only once it is empty, which is as rm without -r.
	keepsFolders := c.Name() == "rm" && !c.Has("-r -R --recursive") || c.Name() == "unlink"
	for _, path := range files {
		// With a slash after it, a link stands for the folder that it leads to.
		if slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasSuffix(arg, "/") && paths.From(c.Dir, arg) == path }) {
			path = change.Real(path)
		}
		if !keepsFolders || !paths.IsDir(path) {
			l.walk(path, r)
		}
	}
}

// targets lists the files that an argument stands for.
func (l *look) targets(path string, glob bool) ([]string, aim) {
	if files, ok := l.listed(path); ok {
		return files, gathered
	}
	if glob && !paths.Exists(path) {
		return expand(path, true), gathered
	}
	return []string{path}, named
}

// expand lists a wildcard's files as a shell would.
func expand(path string, glob bool) []string {
	if !glob {
		return []string{path}
	}
	found, _ := doublestar.FilepathGlob(path, doublestar.WithNoHidden(), doublestar.WithNoFollow()) // a bad pattern matches nothing
	return found
}

// replace looks at a file that gets new content. An agent that knows a file and
// writes it anew is editing it; one that empties it, or fills it from git, is not.
func (l *look) replace(c *shell.Command, w shell.Write) {
	how := rewritten
	if strings.TrimSpace(w.Text) == "" || c.Name() == "truncate" || c.Name() == "git" || slices.Contains(c.Args, os.DevNull) {
		how = named
	}
	files, _ := l.targets(w.Path, w.Glob)
	for _, path := range files {
		if !paths.IsDir(path) && (how == named || !l.isReadFirst(path)) {
			l.walk(change.Real(path), removal(how))
		}
	}
}

// isReadFirst reports whether an earlier command of the call takes the file as
// input, as in "jq . a.json > new && mv new a.json".
func (l *look) isReadFirst(path string) bool {
	return slices.ContainsFunc(l.commands[:l.index], func(c shell.Command) bool {
		return strings.Contains(c.Typed, "<") && strings.Contains(c.Typed, filepath.Base(path)) ||
			(c.Stdout != "" || c.Piped || c.Substituted) && c.Name() != "git" &&
				slices.ContainsFunc(c.Args[1:], func(arg string) bool { return paths.From(c.Dir, arg) == path })
	}) || l.command().Has("-o --output") && slices.Contains(operandPaths(l.command(), l.command().Dir, l.command().Operands()), path)
}

// transfer looks at what cp, mv, ln or rsync would overwrite, or delete to match its source.
func (l *look) transfer(c *shell.Command, w shell.Write, source string) {
	dest := filepath.Clean(w.Path)
	// "rsync a/ b" and "cp -r a/. b" copy what is in a, not a itself.
	contents := c.Has("-T --no-target-directory") || slices.ContainsFunc(c.Args, func(arg string) bool {
		return paths.From(c.Dir, arg) == source && (filepath.Base(arg) == "." || c.Name() == "rsync" && strings.HasSuffix(arg, "/"))
	})
	if paths.IsDir(dest) && !contents {
		dest = filepath.Join(dest, filepath.Base(source))
	}
	switch {
	case !paths.Exists(dest):
	case paths.IsDir(dest):
		if w.Op == shell.Copy {
			l.copyFolder(c, source, change.Real(dest))
		}
	case sameContent(source, dest) || l.isReadFirst(dest):
	case source == os.DevNull:
		l.walk(change.Real(dest), removal(named))
	case !paths.Exists(source) || l.temp.Holds(source) || strings.HasPrefix(source, dest):
		l.walk(dest, removal(rewritten))
	default:
		found := len(l.losses)
		l.walk(dest, removal(named))
		if len(l.losses) > found && l.Past().Made(change.Real(source)) != past.NotMade {
			l.losses[found].aim = rewritten
		}
	}
}

func (l *look) copyFolder(c *shell.Command, source, dest string) {
	mirrors := slices.ContainsFunc(c.Args, func(arg string) bool { return strings.HasPrefix(arg, "--del") })
	var excluded []string
	if !c.Has("--delete-excluded") {
		excluded = shell.Split(c.Args[1:], "--exclude").Values("--exclude")
	}
	// Nothing is known of a source on another host, or of one that the call has yet to make.
	if !paths.IsDir(source) && !mirrors {
		return
	}
	r := removal(swept)
	r.spares = func(path string, isDir bool) bool {
		rel := strings.TrimPrefix(path, dest+"/")
		twin := filepath.Join(source, rel)
		switch {
		case matchesPattern(excluded, rel):
			return true
		case !paths.Exists(twin):
			return !mirrors
		}
		return !isDir && sameContent(twin, path)
	}
	l.walk(dest, r)
}

// matchesPattern reads patterns as rsync and git clean do: one without a slash
// matches a name at any depth.
func matchesPattern(patterns []string, rel string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = strings.Trim(pattern, "/")
		return doublestar.MatchUnvalidated(pattern, rel) || doublestar.MatchUnvalidated(pattern, filepath.Base(rel))
	})
}
