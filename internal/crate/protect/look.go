package protect

import (
	"maps"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// putBack looks at the files, judges what the command is suspected of, and undoes what may not stay.
func (g *Guard) putBack(after *snapshot.Snapshot, search bool, run *record.Run) ([]record.PutBack, error) {
	look := func() *scanner {
		s := g.rescan(g.self.resting)
		if search {
			s.scan(after)
			g.watchNewWorktrees(s)
		}
		g.attribute(s)
		return s
	}
	s := look()
	k := &keeper{Guard: g, run: run, disk: s.disk, before: g.trusted(), failed: map[string]bool{}}
	if k.moveGitBack(s) {
		s.disk.Close()
		after, search = nil, true
		s = look()
		k.disk, k.before = s.disk, g.trusted()
	}
	defer s.disk.Close()
	j := g.newJudge(s)
	changes := j.changes()
	j.close()
	k.putBack(changes)
	for path := range g.journal.entries {
		if !k.failed[path] {
			g.clear(path)
		}
	}
	return k.finish(s.errs)
}

func (g *Guard) isSuspect(path string) bool {
	return slices.Contains(g.journal.entries[path].suspects, g.self.name)
}

// clear ends the suspicion of this run's command, now that path has been judged.
func (g *Guard) clear(path string) {
	if g.isSuspect(path) {
		e := g.journal.entries[path]
		e.suspects = without(e.suspects, g.self.name)
		g.journal.set(path, e)
	}
}

// trusted is the state that the command's changes are measured against.
func (g *Guard) trusted() *state {
	before := &state{files: map[string]file{}, targets: g.targets, worktrees: g.worktrees}
	for path, e := range g.journal.entries {
		if e.trusted.exists && g.grants.guard(path, e.site) {
			before.files[path] = file{e.site, e.trusted}
		}
	}
	return before
}

// revisit looks at the places that some run has looked at before.
func (g *Guard) revisit(s *scanner) {
	s.known = g.journal.targets
	byPath := func(a, b target) int { return strings.Compare(a.path, b.path) }
	for _, t := range slices.SortedFunc(maps.Keys(g.journal.targets), byPath) {
		if g.grants.touch(t.path) || slices.ContainsFunc(g.places, func(place string) bool { return paths.Within(t.path, place) }) {
			s.watch(t)
		}
	}
}

// rescan looks at the old places first, so that a file keeps its reason for
// being protected. With probe it also finds out which files are open for writing.
func (g *Guard) rescan(probe bool) *scanner {
	s := g.newScanner(&state{targets: g.targets})
	s.probes = probe || len(g.journal.members) > 1
	g.revisit(s)
	s.watchTop()
	g.watchNewWorktrees(s)
	return s
}

func (g *Guard) watchNewWorktrees(s *scanner) {
	for worktree := range s.worktrees {
		if g.worktrees[worktree] == "" {
			for _, path := range g.hooksPaths {
				s.watchHooks(worktree, path, hooksOnly)
			}
		}
	}
}
