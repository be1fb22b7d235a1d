package replica

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/config"
	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
)

// maxIncludeDepth is git's own bound.
const maxIncludeDepth = 10

// settingsByPlace gives the user's settings that a repository gets for where it
// lies, through includeIf "gitdir:...". Git would not find them for its copy.
func (r *Replica) settingsByPlace(repo *git.Repo) []gitconfig.Entry {
	files := git.UserConfigs()
	if global := os.Getenv("GIT_CONFIG_GLOBAL"); global != "" {
		files = []string{files[0], global}
	}
	reader := includeReader{gitDir: repo.Dir, writable: append([]string{r.plan.Workspace}, r.plan.Filesystem.Write...)}
	for _, file := range files {
		reader.read(file, 0, false)
	}
	return reader.entries
}

// An includeReader follows the includes of the user's git config.
type includeReader struct {
	gitDir string
	// writable is where a command could have planted a file that includes any other.
	writable []string
	entries  []gitconfig.Entry
}

// read collects a file's settings if byPlace is set. It also collects those that
// come later and override one, since the replica's config outranks the user's.
func (c *includeReader) read(file string, depth int, byPlace bool) {
	resolved, err := filepath.EvalSymlinks(file)
	if err != nil || depth > maxIncludeDepth || paths.WithinAny(file, c.writable) || paths.WithinAny(resolved, c.writable) {
		return
	}
	data, _ := config.ReadFile(resolved) // git reports a broken file better
	entries, _ := gitconfig.Parse(data)
	for _, e := range entries {
		section, condition, _ := e.Parts()
		switch {
		case !e.IsInclude():
			if byPlace || slices.ContainsFunc(c.entries, func(earlier gitconfig.Entry) bool { return earlier.Key == e.Key }) {
				c.entries = append(c.entries, e)
			}
		case section == "include":
			c.read(includedPath(file, e.Value), depth+1, byPlace)
		case c.holds(condition, filepath.Dir(resolved)):
			c.read(includedPath(file, e.Value), depth+1, true)
		}
	}
}

func includedPath(from, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	} else if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(filepath.Dir(from), path)
}

// holds judges a gitdir condition of a file in dir, as git-config(1) describes it.
func (c *includeReader) holds(condition, dir string) bool {
	kind, pattern, _ := strings.Cut(condition, ":")
	switch top, rest, _ := strings.Cut(pattern, "/"); top {
	case "~":
		home, _ := filepath.EvalSymlinks(os.Getenv("HOME"))
		pattern = cmp.Or(home, "~") + "/" + rest
	case ".":
		pattern = dir + "/" + rest
	case "":
	default:
		pattern = "/**/" + pattern
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	pattern = strings.NewReplacer("{", `\{`, "}", `\}`).Replace(pattern) // braces are plain to git
	if kind == "gitdir/i" {
		return doublestar.MatchUnvalidated(strings.ToLower(pattern), strings.ToLower(c.gitDir))
	}
	return kind == "gitdir" && doublestar.MatchUnvalidated(pattern, c.gitDir)
}
