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
					inherited[[2]string{e.Key, e.Value}] = !isInclude(e)
				}
			}
		}
	}
	text, ok := repairConfig(c.was.data, c.now.data, func(e gitconfig.Entry) bool {
		if e.Key == "core.worktree" {
			// It would let a later checkout write anywhere. A submodule's names its own folder.
			worktree := resolve(c.site.home, e.Value)
			return !paths.Within(worktree, j.root) || filepath.Clean(e.Value) != e.Value ||
				j.after.worktrees[worktree] != c.site.home && j.before.worktrees[worktree] != c.site.home
		}
		return runs(e) && !inherited[[2]string{e.Key, e.Value}]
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

// repairConfig returns now with the settings that count made as they were in
// before. It reports false if that takes the whole of the old file.
func repairConfig(before, now string, counts func(gitconfig.Entry) bool) (string, bool) {
	was, _ := gitconfig.Parse([]byte(before))
	is, err := gitconfig.Parse([]byte(now))
	if err != nil {
		return "", false
	}
	remove, add := configChanges(was, is, counts)
	if len(remove)+len(add) == 0 {
		return now, true
	}
	repaired := gitconfig.Append(gitconfig.Remove([]byte(now), remove), add)
	if is, err = gitconfig.Parse(repaired); err != nil {
		return "", false
	}
	remove, add = configChanges(was, is, counts)
	// With nothing else changed, the old bytes are the tidier result.
	others, othersBack := configChanges(was, is, func(gitconfig.Entry) bool { return true })
	return string(repaired), len(remove)+len(add) == 0 && len(others)+len(othersBack) > 0
}

// configChanges gives the entries to remove from is, and those to add at its
// end, for each key that counts to have its old values in their old order.
func configChanges(was, is []gitconfig.Entry, counts func(gitconfig.Entry) bool) (remove, add []gitconfig.Entry) {
	missing := map[string][]gitconfig.Entry{}
	for _, e := range was {
		if counts(e) {
			missing[e.Key] = append(missing[e.Key], e)
		}
	}
	for _, e := range is {
		if want := missing[e.Key]; len(want) > 0 && want[0].Value == e.Value && want[0].Bare == e.Bare {
			missing[e.Key] = want[1:]
		} else if counts(e) {
			remove = append(remove, e)
		}
	}
	for _, e := range was {
		if want := missing[e.Key]; len(want) > 0 && want[0] == e {
			add, missing[e.Key] = append(add, e), want[1:]
		}
	}
	return remove, add
}
