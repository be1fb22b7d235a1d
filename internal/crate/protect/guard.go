// Package protect puts back the files that the host later acts on unasked: git
// hooks and config, the coding clients' settings, .envrc and the like.
//
// Begin notes them before a run. Restore looks again afterwards. It leaves what
// the command cannot have done and what everyday git did, undoes the rest, and
// keeps the changed versions in the run folder, from where BringBack can fetch
// them. Check does the same while the run goes on. Git is run only after a change.
package protect

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	layout "example.com/crate/internal/crate/state"
	"example.com/crate/internal/git"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// maxRefFiles bounds what a run pays for loose refs.
const maxRefFiles = 2000

// A Guard watches over the protected files during one run. It is safe for concurrent use.
type Guard struct {
	root   string
	git    *git.Repo
	grants grants
	// places are the root and its repository.
	places []string

	// These are as they were when the run began.
	snapshot  *snapshot.Snapshot
	atStart   map[string]file
	targets   map[target]bool
	worktrees map[string]string
	// refs and common are by git folder.
	refs   map[string]git.Refs
	common map[string]string

	mu      sync.Mutex
	journal *journal // nil if there is nothing to guard, or no longer
	self    *member
	heart   *time.Timer
	// hooksPaths are the relative values of core.hooksPath.
	hooksPaths []string
	// held keeps open what the sandbox holds read-only.
	held     map[string]int
	rests    []period
	sums     sums
	warnings []string
	// sightings are from the start and the end of a run that can be undone.
	sightings []sighting
}

// Begin notes the protected files in root, which is p's workspace or its
// replica. The snapshot must hold the names that MayBe accepts.
func Begin(p *plan.Plan, root string, before *snapshot.Snapshot) (*Guard, error) {
	repo := (*git.Repo)(p.Git)
	if root != p.Workspace && repo != nil {
		repo = git.Plain(filepath.Join(root, ".git"))
	}
	g := newGuard(&member{root: root, git: repo, grants: grantsOf(p, root)}, before)
	if p.Filesystem.WriteProtected || !slices.ContainsFunc(g.places, g.grants.touch) {
		return g, nil
	}
	var err error
	if root == p.Workspace {
		err = g.beginShared()
	} else {
		g.journal = newJournal()
		err = g.begin()
	}
	if err != nil {
		g.Close()
		return nil, fmt.Errorf("note the protected files: %w", err)
	}
	return g, nil
}

func newGuard(self *member, before *snapshot.Snapshot) *Guard {
	g := &Guard{
		root: self.root, git: self.git, grants: self.grants, places: []string{self.root}, self: self, snapshot: before,
		refs: map[string]git.Refs{}, common: map[string]string{}, held: map[string]int{},
	}
	if g.git != nil {
		g.places = append(g.places, g.git.CommonDir)
	}
	if self.killed && g.git != nil {
		g.worktrees = map[string]string{g.root: g.git.Dir}
		g.common[g.git.Dir], g.common[g.git.CommonDir] = g.git.CommonDir, g.git.CommonDir
	}
	return g
}

// beginShared begins in the workspace itself, where other runs may be at work.
func (g *Guard) beginShared() error {
	home, err := layout.Find()
	if err != nil {
		return err
	}
	dir := journalFolder(home, g.root, g.git)
	if dir != guardsFolder(home, g.root) {
		// This keeps another workspace's folder from being pruned while it is still empty.
		if index, err := layout.JoinIndex(filepath.Dir(dir)); err == nil {
			defer index.Close()
		}
	}
	j, err := openJournal(dir)
	if err != nil {
		return err
	}
	g.journal, g.sums.path = j, filepath.Join(home.Workspace(g.root), "sums")
	if err := g.begin(); err != nil {
		return err
	}
	g.clearOldMarks(guardsFolder(home, g.root))
	g.mu.Lock()
	defer g.mu.Unlock()
	g.heart = time.AfterFunc(beat, g.showAlive)
	return nil
}

func (g *Guard) begin() (err error) {
	defer func() { err = errors.Join(err, g.journal.unlock()) }()
	if err := g.journal.lock(); err != nil {
		return err
	}
	s := g.newScanner(nil)
	defer s.disk.Close()
	s.probes = len(g.journal.members) > 0
	g.revisit(s)
	g.note(s)
	if err := oneLine(s.errs); err != nil {
		return err
	}
	for path, f := range s.files {
		if f.linked && s.unwatched[path] && !g.journal.entries[path].seen.exists {
			// Another run's command may have aimed a link at it. That does not make it new.
			g.journal.set(path, entry{site: f.site, seen: f.version})
		}
	}
	g.attribute(s)
	g.atStart, g.targets = s.files, s.targets
	for t := range s.targets {
		if t.shape == gitFolder {
			g.noteRefs(s, t.path)
		}
	}
	return g.journal.join(g.self)
}

func (g *Guard) newScanner(before *state) *scanner {
	return newScanner(&disk{tree.Root{Hostile: slices.Concat(g.places, g.grants)}}, g.root, g.grants, before)
}

func (g *Guard) note(s *scanner) {
	s.scan(g.snapshot)
	if g.git != nil {
		s.watchGitFolder(g.git.CommonDir)
	}
	g.hooksPaths = s.followConfig()
	g.worktrees = s.worktrees
}

func (g *Guard) noteRefs(s *scanner, dir string) {
	if g.common[dir] != "" {
		return
	}
	common := s.commonOf(dir)
	g.common[dir] = common
	if common == dir {
		g.refs[dir] = git.Plain(dir).Refs(maxRefFiles)
		return
	}
	g.noteRefs(s, common)
	g.refs[dir] = g.refs[common].OfLinked(dir, maxRefFiles)
}

// tips lists the commits that a repository had before the run.
func (g *Guard) tips(common string) []string {
	if g.self.killed {
		return g.self.tips[common]
	}
	var tips []string
	for dir, r := range g.refs {
		if g.common[dir] == common {
			tips = append(tips, r.Tips()...)
		}
	}
	return tips
}

// inTurn calls do with the journal locked and up to date, unless the guard has ended.
func (g *Guard) inTurn(do func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	j := g.journal
	if j == nil {
		return
	}
	err := j.lock()
	do()
	if err = errors.Join(err, j.unlock()); err != nil {
		g.warn("other runs in this repository may misjudge protected files: %v", err)
	}
	if g.journal == nil {
		j.close()
	}
}

// Restore undoes the changes to protected files, keeps the changed versions in
// the run's folder, and ends the guard. It goes on after an error, and returns
// what it did with it. With no snapshot it searches the tree itself.
func (g *Guard) Restore(after *snapshot.Snapshot, run *record.Run) (done []record.PutBack, err error) {
	g.inTurn(func() {
		done, err = g.putBack(after, true, run)
		if g.sightings != nil {
			g.sight()
		}
		g.end()
	})
	return done, err
}

// Check is Restore for a run that goes on. With no snapshot it looks only at the
// places that it knows, the top of the workspace among them, whatever the size of the tree.
func (g *Guard) Check(now *snapshot.Snapshot, run *record.Run) (done []record.PutBack, err error) {
	g.inTurn(func() { done, err = g.putBack(now, now != nil, run) })
	return done, err
}

// Warnings returns, once, what the report should say besides the files put back.
func (g *Guard) Warnings() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	warnings := g.warnings
	g.warnings = nil
	return warnings
}

func (g *Guard) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(g.warnings, warning) {
		g.warnings = append(g.warnings, warning)
	}
}

// Close ends a guard whose command never started. After Restore it does nothing.
func (g *Guard) Close() { g.inTurn(g.end) }

func (g *Guard) end() {
	if g.heart != nil {
		g.heart.Stop()
	}
	for _, fd := range g.held {
		_ = unix.Close(fd)
	}
	if g.self.name != "" {
		g.journal.leave(g.self)
	}
	g.journal = nil
}

// name is a path as the report gives it.
func (g *Guard) name(path string) string { return strings.TrimPrefix(path, g.root+"/") }
