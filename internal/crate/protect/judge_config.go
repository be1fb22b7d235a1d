package protect

import (
	"path/filepath"

	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
)

// wantedConfig keeps the command's harmless settings.
func (j *judge) wantedConfig(c change) version {
	inherited := map[[2]string]bool{}
	if !c.was.exists && !j.before.targets[gitTarget(c.site.home)] && !c.site.linked {
		// A repository that was copied or moved brings its settings along.
		for _, f := range j.before.files {
			if f.syntax == gitConfig {
				entries, _ := gitconfig.Parse([]byte(f.data))
				for _, e := range entries {
					inherited[[2]string{e.Key, e.Value}] = !e.IsInclude()
				}
			}
		}
	}
	text, ok := gitconfig.Repair(c.was.data, c.now.data, func(e gitconfig.Entry) bool {
		if e.Key == "core.worktree" {
			// It would let a later checkout write anywhere. A submodule's names its own folder.
			worktree := resolve(c.site.home, e.Value)
			return !paths.Within(worktree, j.root) || filepath.Clean(e.Value) != e.Value ||
				j.after.worktrees[worktree] != c.site.home && j.before.worktrees[worktree] != c.site.home
		}
		return e.Runs() && !inherited[[2]string{e.Key, e.Value}]
	})
	if !ok {
		return c.was
	}
	want := c.now
	want.data = text
	if c.was.exists {
		want.mode = c.was.mode
	}
	return want
}
