package protect

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/crate/internal/client"
	"example.com/crate/internal/git"
	"example.com/crate/internal/paths"
)

// ReadOnly lists, in order, the existing paths for a mount view to hold
// read-only while argv runs: the repository's hooks and the clients' settings
// at the root, which the host may act on before the run is over. A nested
// project's are only put back, since rm -r must be able to remove it.
func (g *Guard) ReadOnly(argv []string) (paths []string) {
	usesGit := sync.OnceValue(func() bool { return mayUseGit(argv) })
	index := sync.OnceValues(func() (*git.Index, error) { return g.git.Index() })
	for path, f := range g.atStart {
		if !g.mayHold(path, f) || g.grants.under(path) || !f.isFile() && !f.mode.IsDir() {
			continue
		}
		// Git must be able to replace a tracked file when it changes branch.
		if rel, ok := strings.CutPrefix(path, g.root+"/"); ok && rel != ".git" && !strings.HasPrefix(rel, ".git/") && usesGit() {
			if x, err := index(); err != nil || x.Tracked(rel) || x.TracksUnder(rel) {
				continue
			}
		}
		paths = append(paths, path)
	}
	slices.Sort(paths)
	return paths
}

func (g *Guard) mayHold(path string, f file) bool {
	switch t := toolNamed(f.tool); {
	case t != nil:
		return t.client && f.home == g.root && (!t.isFolder() && path == f.top || filepath.Dir(path) == f.top && t.holds(filepath.Base(path)))
	case f.syntax == gitFile:
		return f.home == g.root && f.isFile()
	case g.git == nil || f.syntax != opaque || path != f.top:
		return false
	case filepath.Base(path) == "_":
		return false // Husky writes the same files again at every npm install
	case f.linked:
		return f.home == g.root && f.mode.IsDir() && g.targets[target{path, whole, f.site}]
	}
	return path == f.home+"/hooks" && paths.Within(f.home, g.git.CommonDir)
}

// mayUseGit guesses whether a command checks out files: it or its script names
// git, or it takes its orders later, as a shell or an agent does. A wrong yes
// leaves a file to be put back; a wrong no is a refusal that names its flag.
func mayUseGit(argv []string) bool {
	const scriptSize = 64 << 10
	texts := slices.Clone(argv)
	for i, arg := range argv[:min(2, len(argv))] {
		if i > 0 || strings.Contains(arg, "/") {
			texts = append(texts, readFollowing(arg, scriptSize))
		}
	}
	for word := range strings.FieldsFuncSeq(strings.Join(texts, " "), func(r rune) bool { return (r < 'a' || r > 'z') && r != '.' && r != '_' }) {
		if word == "git" || word == "gh" || word == "jj" {
			return true
		}
	}
	if len(argv) == 0 {
		return false
	}
	name := filepath.Base(argv[0])
	isShell := slices.Contains([]string{"sh", "bash", "dash", "zsh", "fish"}, name)
	return client.IsProgram(name) ||
		isShell && !slices.ContainsFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
}

// GitConfigs lists the config files of all repositories that the command can write.
func (g *Guard) GitConfigs() (paths []string) {
	for path, f := range g.atStart {
		if f.syntax == gitConfig && f.isFile() {
			paths = append(paths, path)
		}
	}
	return paths
}
