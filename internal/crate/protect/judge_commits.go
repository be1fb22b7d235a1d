package protect

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/git"
	"example.com/crate/internal/paths"
)

// isCommitted reports whether c is what git checks out from a commit that existed before the run.
func (j *judge) isCommitted(c change) bool {
	if !c.now.isLink() && (c.now.mode&^0o777 != 0 || c.now.mode&0o602 != 0o600 && c.now.mode != c.was.mode) {
		return false
	}
	return j.anyWorktree(c.path, func(h *git.History, worktree, rel string) bool {
		return h.Holds(rel, stored(h.Format, c.now), j.headNow(worktree))
	})
}

// stored gives the entries of a commit that git could have made v from.
func stored(format git.Format, v version) []git.TreeEntry {
	mode := "100644"
	if v.isLink() {
		mode = "120000"
	} else if v.mode&0o100 != 0 {
		mode = "100755"
	}
	// core.autocrlf and eol=crlf add the carriage returns on checkout.
	return slices.Compact([]git.TreeEntry{
		{Mode: mode, ID: format.ID("blob", []byte(v.data))},
		{Mode: mode, ID: format.ID("blob", []byte(strings.ReplaceAll(v.data, "\r\n", "\n")))},
	})
}

// anyWorktree tries the work trees around path, the nearest first.
func (j *judge) anyWorktree(path string, try func(h *git.History, worktree, rel string) bool) bool {
	// This one belongs in no commit, and holds the switch that confines an agent.
	// One run could commit it, and the next check out a commit that lacks it.
	if strings.EqualFold(filepath.Base(path), "settings.local.json") {
		return false
	}
	for dir := path; dir != j.root && paths.Within(dir, j.root) && filepath.Base(dir) != ".git"; {
		dir = filepath.Dir(dir)
		gitDir := cmp.Or(j.before.worktrees[dir], j.after.worktrees[dir])
		if gitDir == "" {
			continue
		}
		// A repository that is new can only have old commits from the workspace's own.
		common := cmp.Or(j.common[gitDir], j.common[j.after.commonOf(gitDir)], j.common[j.before.worktrees[j.root]])
		if rel := path[len(dir)+1:]; !strings.HasPrefix(rel, ".git/") {
			if h := j.history(common); h != nil && try(h, dir, rel) {
				return true
			}
		}
	}
	return false
}

func (j *judge) headNow(worktree string) string {
	dir := j.after.worktrees[worktree]
	if dir == "" {
		return ""
	}
	if _, known := j.heads[dir]; !known {
		repo := git.Repo{Dir: dir, CommonDir: j.after.commonOf(dir)}
		j.heads[dir] = repo.Refs(maxRefFiles).Head()
	}
	return j.heads[dir]
}

func (j *judge) history(common string) *git.History {
	h, known := j.histories[common]
	if known || common == "" {
		return h
	}
	objects, err := git.Plain(common).Objects(slices.Concat(j.grants, j.places)...)
	if err != nil {
		j.warn("could not compare protected files with earlier commits: %v", err)
	} else {
		h = objects.History(j.tips(common))
	}
	j.histories[common] = h
	return h
}
