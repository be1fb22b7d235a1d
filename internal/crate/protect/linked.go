package protect

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/git"
	"example.com/crate/pkg/plan"
)

// Linked returns a test for the relative paths in a workspace that are protected
// because a link or a setting such as core.hooksPath leads to them, or to where
// they would be. Covers knows the rest.
func Linked(workspace string, repo *plan.Git) func(rel string) bool {
	g := newGuard(&member{root: workspace, git: (*git.Repo)(repo), grants: grants{workspace}}, nil)
	s := g.newScanner(nil)
	defer s.disk.Close()
	g.note(s)
	targets := slices.DeleteFunc(slices.Collect(maps.Keys(s.targets)), func(t target) bool { return !t.linked && t.shape != gitFolder || t.isProse(t.path) })
	return func(rel string) bool {
		path := filepath.Join(workspace, rel)
		return slices.ContainsFunc(targets, func(t target) bool {
			inside, ok := strings.CutPrefix(path, t.path+"/")
			name, _, _ := strings.Cut(inside, "/")
			switch t.shape {
			case toolFolder:
				return ok && toolNamed(t.tool).holds(name)
			case hooksOnly:
				return ok && slices.Contains(git.HookNames, name)
			case gitFolder:
				return ok && slices.Contains([]string{"hooks", "config", "config.worktree", "commondir"}, name)
			}
			return ok || path == t.path
		})
	}
}
