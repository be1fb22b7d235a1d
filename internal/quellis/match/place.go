package match

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/change"
)

// A Place is a file's path as rules see it.
type Place struct {
	// Rel is relative to the project, or to the other repository that holds the
	// file. Outside both it is the absolute path.
	Rel     string
	Outside bool

	abs            string
	elsewhere      bool // not in the project, though perhaps in a repository
	hidden         bool // some name in abs starts with a dot
	words, folders []string
}

// PlaceOf locates path, given the names of the project's root.
func PlaceOf(path string, roots ...string) Place {
	p := Place{Rel: path, Outside: true, abs: path, hidden: strings.Contains("/"+path, "/.")}
	within := func(root string) bool { return strings.HasPrefix(path, strings.TrimSuffix(root, "/")+"/") }
	var root string
	if i := slices.IndexFunc(roots, within); i >= 0 {
		root = roots[i]
	} else {
		root, p.elsewhere = paths.Project(filepath.Dir(path), ".git"), true
	}
	if root != "" {
		p.Rel, p.Outside = strings.TrimPrefix(path[len(root):], "/"), false
	}
	// A worktree's name is a task's, and says nothing of the code in it.
	for _, prefix := range []string{".claude/worktrees/", ".worktrees/"} {
		if rest, ok := strings.CutPrefix(p.Rel, prefix); ok && strings.Contains(rest, "/") {
			_, p.Rel, _ = strings.Cut(rest, "/")
		}
	}
	dir, name := filepath.Split(p.Rel)
	p.folders = words(dir)
	p.words = append(words(strings.TrimSuffix(name, filepath.Ext(name))), p.folders...)
	return p
}

// words splits at anything but a letter, and at the humps of camelCase. Each two
// neighbours also make a word, so that OAuth, sign-in and access_control are found.
func words(path string) (list []string) {
	for part := range strings.SplitSeq(path, "/") {
		previous := ""
		add := func(word string) {
			list = append(list, word)
			if previous != "" {
				list = append(list, previous+word)
			}
			previous = word
		}
		for _, run := range strings.FieldsFunc(part, func(r rune) bool { return !unicode.IsLetter(r) }) {
			letters, start := []rune(run), 0
			for i := 1; i < len(letters); i++ {
				lowerNext := i+1 < len(letters) && unicode.IsLower(letters[i+1])
				if unicode.IsUpper(letters[i]) && (unicode.IsLower(letters[i-1]) || lowerNext) {
					add(string(letters[start:i]))
					start = i
				}
			}
			add(string(letters[start:]))
		}
	}
	return list
}

// matches tries a glob: on the name if it has no slash, on the absolute path if
// it starts at /, ~ or a variable, else on Rel. Only a capital makes case matter.
func (p Place) matches(glob string) bool {
	// Most of the globs that every change meets are for a hidden file or folder.
	if !p.hidden && (strings.HasPrefix(glob, "**/.") || strings.HasPrefix(glob, "~/.") || strings.HasPrefix(glob, ".") && !strings.HasPrefix(glob, "./")) {
		return false
	}
	path := strings.TrimPrefix(p.Rel, "/")
	switch {
	case !strings.Contains(glob, "/"):
		path = filepath.Base(path)
	case glob[0] == '~' || glob[0] == '$':
		variable, rest, _ := strings.Cut(strings.Replace(glob, "~", "$HOME", 1)[1:], "/")
		dir := os.Getenv(variable)
		if dir == "" {
			return false
		}
		var ok bool
		if path, ok = strings.CutPrefix(p.abs+"/", filepath.Clean(dir)+"/"); !ok {
			if !p.Outside {
				return false
			}
			if path, ok = strings.CutPrefix(p.abs+"/", change.Real(dir)+"/"); !ok {
				return false
			}
		}
		glob, path = rest, strings.TrimSuffix(path, "/")
	case glob[0] == '/':
		path = p.abs
	}
	glob = strings.TrimPrefix(glob, "./")
	if strings.HasSuffix(glob, "/") {
		glob += "**"
	}
	if glob == strings.ToLower(glob) {
		path = strings.ToLower(path)
	}
	return strings.Contains(path, firstLiteral(glob)) && matches(glob, path)
}

// firstLiteral gives a piece of text that every match of a glob holds. Looking for
// it first rules out most of a wildcard's thousands of files at little cost.
func firstLiteral(glob string) string {
	glob = strings.TrimLeft(glob, "*/")
	if end := strings.IndexAny(glob, `*?[{\/`); end >= 0 {
		return glob[:end]
	}
	return glob
}
