package protect

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/git/safegit"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// isCommitted reports whether c is what git checks out from a commit that existed before the run.
func (j *judge) isCommitted(c change) bool {
	if !c.now.isLink() && (c.now.mode&^0o777 != 0 || c.now.mode&0o602 != 0o600 && c.now.mode != c.was.mode) {
		return false
	}
	return j.anyWorktree(c.path, func(h *history, worktree, rel string) bool {
		return h.holds(rel, c.now, j.headNow(worktree, h))
	})
}

// anyWorktree tries the work trees around path, the nearest first.
func (j *judge) anyWorktree(path string, try func(h *history, worktree, rel string) bool) bool {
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

func (j *judge) headNow(worktree string, h *history) string {
	dir := j.after.worktrees[worktree]
	if dir == "" {
		return ""
	}
	if _, known := j.heads[dir]; !known {
		j.heads[dir] = head(readRefs(j.after.disk, dir), readRefs(j.after.disk, j.after.commonOf(dir)), h.repo.Format)
	}
	return j.heads[dir]
}

func (j *judge) history(common string) *history {
	h, known := j.histories[common]
	if known || common == "" {
		return h
	}
	repo, err := safegit.Open(&plan.Git{Dir: common, CommonDir: common}, slices.Concat(j.grants, j.places)...)
	if err != nil {
		j.warn("could not compare protected files with earlier commits: %v", err)
	} else {
		var tips []string
		for dir, r := range j.refs {
			if j.common[dir] == common {
				tips = append(tips, r.tips(repo.Format)...)
			}
		}
		h = newHistory(repo, tips)
	}
	j.histories[common] = h
	return h
}
