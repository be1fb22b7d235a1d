// Package rewind takes a workspace back to a checkpoint, or takes one run's steps
// out of it. It works out what is to move, and hands package changeset the move.
package rewind

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/internal/git"
	"example.com/crate/internal/text"
	"example.com/crate/internal/tree"
)

// A Plan is a rewind or an undo that has been worked out, but not carried out.
type Plan struct {
	// Changes lead from the newest checkpoint to the wanted state, in the order of a walk.
	Changes []checkpoint.Change
	// Refs names the branches and tags among them.
	Refs []string
	// Conflicts are the entries that hold later work, which an undo leaves alone.
	Conflicts []changeset.Conflict
	// Notes tell what does not move, and why.
	Notes []string

	timeline *checkpoint.Timeline
	steps    []*checkpoint.Step
	// earlier has the version from before steps of each path that they changed.
	earlier map[string]checkpoint.Version
	// moves has the wanted version of each path that is to change.
	moves map[string]checkpoint.Version
	// written has the content of the wanted versions that no checkpoint has.
	written map[string]string
	// touched counts the steps that changed a path, and byCommand has those that a command changed.
	touched   map[string]int
	byCommand map[string]bool
	// repositories remembers the answers of repositoryOf.
	repositories map[string]string
	err          error
}

// A Pick narrows a plan to some paths. A nil one takes all.
type Pick func(path string) bool

func (pick Pick) has(path string) bool {
	return pick == nil || pick(checkpoint.Display(path))
}

// Back plans the way to the checkpoint with that Seq.
func Back(t *checkpoint.Timeline, seq int64, pick Pick) (*Plan, error) {
	p := newPlan(t, t.Range(seq, t.Latest()), pick)
	return p.finish(seq, pick)
}

// Undo plans to take steps back, and to leave what was done since.
func Undo(t *checkpoint.Timeline, steps []*checkpoint.Step, pick Pick) (*Plan, error) {
	p := newPlan(t, steps, pick)
	p.leaveLaterWork()
	p.mendObjects(pick)
	return p.finish(steps[0].Seq-1, pick)
}

func newPlan(t *checkpoint.Timeline, steps []*checkpoint.Step, pick Pick) *Plan {
	p := &Plan{
		timeline: t, steps: steps, earlier: map[string]checkpoint.Version{}, moves: map[string]checkpoint.Version{},
		written: map[string]string{}, touched: map[string]int{}, byCommand: map[string]bool{}, repositories: map[string]string{},
	}
	for _, s := range steps {
		for _, c := range s.Changes {
			p.touched[c.Path]++
			if s.Kind != checkpoint.Outside {
				p.byCommand[c.Path] = true
			}
		}
	}
	for _, c := range checkpoint.Combine(steps) {
		p.earlier[c.Path] = c.Before
		if pick.has(c.Path) && !alike(p.now(c.Path), c.Before) {
			p.moves[c.Path] = c.Before
		}
	}
	return p
}

// alike is Version.Same, but for a file that could not be read at one of the two times.
func alike(a, b checkpoint.Version) bool {
	if a.Gap == cover.Unreadable || b.Gap == cover.Unreadable {
		return a.Stat() == b.Stat()
	}
	return a.Same(b)
}

func (p *Plan) finish(seq int64, pick Pick) (*Plan, error) {
	p.keepTamperingOut(seq)
	p.leaveUncovered(pick)
	p.planRepositories()
	p.addFolders()
	for _, path := range p.paths() {
		p.Changes = append(p.Changes, checkpoint.Change{Path: path, Before: p.now(path), After: p.moves[path]})
	}
	return p, p.err
}

func (p *Plan) paths() []string {
	return slices.SortedFunc(maps.Keys(p.moves), checkpoint.ComparePaths)
}

func (p *Plan) now(path string) checkpoint.Version { return p.timeline.Current(path) }

// wanted is a path's version once the moves are made.
func (p *Plan) wanted(path string) checkpoint.Version {
	if v, ok := p.moves[path]; ok {
		return v
	}
	return p.now(path)
}

// text returns a version's content, or "" if there is none.
func (p *Plan) text(v checkpoint.Version) string {
	if !v.Kept() || !v.Mode.IsRegular() || p.err != nil {
		return ""
	}
	var content string
	content, p.err = p.timeline.Content(v)
	return content
}

// write plans a file whose content no checkpoint has.
func (p *Plan) write(path, content string) {
	p.moves[path] = checkpoint.Version{Mode: 0o644, Exists: true, Size: int64(len(content))}
	p.written[path] = content
}

func (p *Plan) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// leaveUncovered drops the moves for which a version is not in the store, and names them.
func (p *Plan) leaveUncovered(pick Pick) {
	named := map[cover.Gap]map[string]bool{}
	name := func(path string, v checkpoint.Version) {
		if v.Mode.IsDir() {
			path += "/"
		}
		if named[v.Gap] == nil {
			named[v.Gap] = map[string]bool{}
		}
		named[v.Gap][checkpoint.Display(path)] = true
	}
	for _, path := range p.paths() {
		now, wanted := p.now(path), p.moves[path]
		switch {
		case p.unknownEarlier(path):
		case now.Mode.IsDir() && wanted.Mode.IsDir():
			continue
		case now.Gap != cover.None:
			name(path, now)
		case wanted.Gap != cover.None:
			name(path, wanted)
		default:
			continue
		}
		delete(p.moves, path)
	}
	// Nothing tells whether the files in such a folder have changed.
	for path, v := range p.timeline.Beneath("") {
		if v.Mode.IsDir() && !v.Kept() && pick.has(path) {
			name(path, v)
		}
	}
	for path, v := range p.earlier {
		if v.Mode.IsDir() && !v.Kept() && pick.has(path) {
			name(path, v)
		}
	}
	for _, gap := range slices.Sorted(maps.Keys(named)) {
		p.note("not covered, since %s: %s", gap, text.Some(slices.Sorted(maps.Keys(named[gap]))))
	}
}

// unknownEarlier reports whether path lies in a folder that was left out before
// the steps. It only seems to have been created when the folder was taken in.
func (p *Plan) unknownEarlier(path string) bool {
	for dir, _ := tree.Split(path); dir != ""; dir, _ = tree.Split(dir) {
		if v := p.earlier[dir]; v.Mode.IsDir() && !v.Kept() {
			return true
		}
	}
	return false
}

// addFolders sees to it that each wanted entry has its folders.
func (p *Plan) addFolders() {
	checked := map[string]bool{"": true}
	for _, path := range p.paths() {
		if !p.moves[path].Exists {
			continue
		}
		for dir, _ := tree.Split(path); !checked[dir]; dir, _ = tree.Split(dir) {
			checked[dir] = true
			now := p.now(dir)
			conflicts := slices.ContainsFunc(p.Conflicts, func(c changeset.Conflict) bool { return c.Path == dir })
			switch {
			case p.wanted(dir).Mode.IsDir(), conflicts:
			case now.Mode.IsDir():
				delete(p.moves, dir)
			case p.earlier[dir].Mode.IsDir() && now.Gap == cover.None:
				p.moves[dir] = p.earlier[dir]
			case !now.Exists:
				p.moves[dir] = checkpoint.Version{Mode: fs.ModeDir | 0o755, Exists: true}
			}
		}
	}
}

// leaveLaterWork drops the moves of whatever is no longer as the steps left it.
func (p *Plan) leaveLaterWork() {
	left := map[string]checkpoint.Version{}
	for _, c := range checkpoint.Combine(p.steps) {
		left[c.Path] = c.After
	}
	used := map[string]bool{}
	for _, path := range p.paths() {
		now, folder := p.now(path), checkpoint.GitFolder(path)
		switch {
		case folder != "" && folder != path:
			used[folder] = used[folder] || p.isGitWork(path, left[path])
		case now.Mode.IsDir() && left[path].Mode.IsDir():
			used[folder] = folder != "" && !p.moves[path].Exists && p.holdsMoreThan(path, left)
		case !alike(now, left[path]) && now.Gap == cover.None:
			delete(p.moves, path)
			p.Conflicts = append(p.Conflicts, changeset.Conflict{Path: path, Why: sinceThen(left[path], now)})
		}
	}
	// Half of a change to a repository is worse than none.
	for _, folder := range slices.Sorted(maps.Keys(used)) {
		changed := p.changesIn(folder)
		if used[folder] && len(changed) > 0 {
			p.Conflicts = append(p.Conflicts, changeset.Conflict{Path: checkpoint.Display(folder), Why: "has been used since"})
		}
		// A mere git status rewrites the index, and that is nobody's work.
		if used[folder] || folder != "" && len(changed) == 0 && p.indexMovedOn(folder, left) {
			maps.DeleteFunc(p.moves, func(path string, _ checkpoint.Version) bool { return checkpoint.GitFolder(path) == folder })
		}
	}
}

// mendObjects brings back the objects that have been written over since the steps
// began. A run's own checkpoint does not look for that, as git never does it.
func (p *Plan) mendObjects(pick Pick) {
	for _, c := range p.timeline.Between(p.steps[0].Seq-1, p.timeline.Latest()) {
		folder := checkpoint.GitFolder(c.Path)
		inner := c.Path[len(folder):]
		named := !strings.Contains(inner, "/info/") && !strings.Contains(inner, "multi-pack-index") // by their content
		if folder != "" && strings.HasPrefix(inner, "/objects/") && named && c.Before.Mode.IsRegular() && c.Before.Exists && c.After.Exists && pick.has(c.Path) {
			p.moves[c.Path] = c.Before
		}
	}
}

func sinceThen(left, now checkpoint.Version) string {
	switch {
	case !now.Exists:
		return "has been deleted since"
	case !left.Exists:
		return "has been created since"
	}
	return "has been changed since"
}

func (p *Plan) holdsMoreThan(dir string, known map[string]checkpoint.Version) bool {
	for path := range p.timeline.Beneath(dir) {
		if !known[path].Exists {
			return true
		}
	}
	return false
}

func isIndex(path string) bool { return strings.HasSuffix(path, "/index") }

// changesIn lists the moves in a git folder, other than that of an index.
func (p *Plan) changesIn(folder string) []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(p.moves)), func(path string) bool {
		return folder == "" || checkpoint.GitFolder(path) != folder || isIndex(path) && p.now(path).Exists
	})
}

func (p *Plan) indexMovedOn(folder string, left map[string]checkpoint.Version) bool {
	for path := range p.moves {
		if checkpoint.GitFolder(path) == folder && !alike(p.now(path), left[path]) {
			return true
		}
	}
	return false
}

// isGitWork reports whether later work stands in the way of undoing a path in a
// git folder, which the steps left in that version.
func (p *Plan) isGitWork(path string, left checkpoint.Version) bool {
	repo := p.repository(p.repositoryOf(path))
	inner, now := repo.inner(path), p.now(path)
	switch {
	case isObject(inner), isRemote(inner), strings.HasSuffix(inner, "FETCH_HEAD"), repo.foreign(inner), repo.isAnothersSubmodule():
		return false
	case alike(now, left):
		return within(inner, "refs/heads") && repo.checkedOutSince(inner)
	case isIndex(path):
		return now.Exists && !git.SameStaged(p.text(left), p.text(now))
	}
	return true
}

// checkedOutSince reports whether the worktree has turned to a branch after the steps.
func (r *repository) checkedOutSince(branch string) bool {
	head := r.path(r.own + "HEAD")
	if r.branchOf(r.now(head)) != branch {
		return false
	}
	later := r.timeline.Between(r.steps[len(r.steps)-1].Seq, r.timeline.Latest())
	return slices.ContainsFunc(later, func(c checkpoint.Change) bool { return c.Path == head })
}
