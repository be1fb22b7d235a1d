// Package protect puts back the files that the host later acts on unasked: git
// hooks and config, the coding clients' settings, .envrc and the like.
//
// Begin notes them before a run. Restore looks again afterwards, leaves what
// everyday git did, undoes the rest and keeps the command's versions in the run
// folder, from where BringBack can fetch them. Git is run only after a change.
package protect

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/git"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// maxRefFiles bounds what a run pays for loose refs.
const maxRefFiles = 2000

// A Guard watches over the protected files during one run.
type Guard struct {
	root   string
	git    *git.Repo
	grants grants
	// places are the root and its repository.
	places []string

	snapshot *snapshot.Snapshot
	before   *state // nil if there is nothing to guard
	// hooksPaths are the relative values of core.hooksPath.
	hooksPaths []string
	// refs and common are by git folder.
	refs   map[string]git.Refs
	common map[string]string

	overlap  *overlap
	warnings []string
}

// Begin notes the protected files in root, which is p's workspace or its
// replica. The snapshot must hold the names that MayBe accepts.
func Begin(p *plan.Plan, root string, before *snapshot.Snapshot) (*Guard, error) {
	repo := (*git.Repo)(p.Git)
	if root != p.Workspace && repo != nil {
		dir := filepath.Join(root, ".git")
		repo = &git.Repo{Dir: dir, CommonDir: dir}
	}
	g := newGuard(root, repo, grantsOf(p, root), before)
	if p.Filesystem.WriteProtected || !slices.ContainsFunc(g.places, g.grants.touch) {
		return g, nil
	}
	var killed []int64
	if root == p.Workspace {
		var err error
		if g.overlap, killed, err = join(root); err != nil {
			return nil, fmt.Errorf("note the protected files: %w", err)
		}
		defer g.overlap.unlock()
	}
	s := g.newScanner()
	defer s.disk.Close()
	g.note(s)
	if err := oneLine(s.errs); err != nil {
		g.Close()
		return nil, fmt.Errorf("note the protected files: %w", err)
	}
	for t := range s.targets {
		if t.shape == gitFolder {
			g.noteRefs(s, t.path)
		}
	}
	if len(killed) > 0 {
		g.warnOfUnchecked(slices.Min(killed))
	}
	return g, nil
}

func newGuard(root string, repo *git.Repo, writable grants, before *snapshot.Snapshot) *Guard {
	g := &Guard{
		root: root, git: repo, grants: writable, places: []string{root}, snapshot: before,
		refs: map[string]git.Refs{}, common: map[string]string{},
	}
	if repo != nil {
		g.places = append(g.places, repo.CommonDir)
	}
	return g
}

func (g *Guard) newScanner() *scanner {
	return newScanner(&disk{tree.Root{Hostile: slices.Concat(g.places, g.grants)}}, g.root, g.grants, g.before)
}

func (g *Guard) note(s *scanner) {
	s.scan(g.snapshot)
	if g.git != nil {
		s.watchGitFolder(g.git.CommonDir)
	}
	g.hooksPaths = s.followConfig()
	g.before = &s.state
}

func (g *Guard) noteRefs(s *scanner, dir string) {
	if g.common[dir] != "" {
		return
	}
	common := s.commonOf(dir)
	g.common[dir] = common
	if common == dir {
		g.refs[dir] = (&git.Repo{Dir: dir, CommonDir: dir}).Refs(maxRefFiles)
		return
	}
	g.noteRefs(s, common)
	g.refs[dir] = g.refs[common].OfLinked(dir, maxRefFiles)
}

// Restore undoes the changes to protected files, and keeps the command's
// versions in the run's folder. It goes on after an error, and returns what it
// did with it. With no snapshot it searches the tree itself.
func (g *Guard) Restore(after *snapshot.Snapshot, run *record.Run) ([]record.PutBack, error) {
	if g.before == nil {
		return nil, nil
	}
	defer g.Close()
	g.overlap.takeUpdates(g)
	k := &keeper{Guard: g, run: run}
	s := g.rescan(after)
	k.disk = s.disk
	if k.moveGitBack(s) {
		s.disk.Close()
		s = g.rescan(nil)
		k.disk = s.disk
	}
	defer s.disk.Close()
	j := &judge{Guard: g, after: s, histories: map[string]*git.History{}, heads: map[string]string{}}
	changes := j.changes()
	j.close()
	k.putBack(changes)
	g.overlap.updateLaterRuns(g.grants, s, changes)
	return k.finish(s.errs)
}

func (g *Guard) rescan(after *snapshot.Snapshot) *scanner {
	s := g.newScanner()
	// The old places first, so that a file keeps its reason for being protected.
	for _, t := range slices.SortedFunc(maps.Keys(g.before.targets), func(a, b target) int { return strings.Compare(a.path, b.path) }) {
		s.watch(t)
	}
	s.scan(after)
	for worktree := range s.worktrees {
		if g.before.worktrees[worktree] == "" {
			for _, path := range g.hooksPaths {
				s.watchHooks(worktree, path, hooksOnly)
			}
		}
	}
	return s
}

// Warnings returns what the report should say besides the files put back.
func (g *Guard) Warnings() []string { return g.warnings }

func (g *Guard) warn(format string, args ...any) {
	g.warnings = append(g.warnings, fmt.Sprintf(format, args...))
}

// Close ends a guard whose command never started. After Restore it does nothing.
func (g *Guard) Close() {
	g.overlap.leave()
	g.overlap = nil
}

// name is a path as the report gives it.
func (g *Guard) name(path string) string { return strings.TrimPrefix(path, g.root+"/") }
