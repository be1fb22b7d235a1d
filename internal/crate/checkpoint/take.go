package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/text"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/treecopy"
	"example.com/crate/pkg/snapshot"
	"example.com/crate/pkg/workspace"
)

// maxLabel bounds a step's label, in characters.
const maxLabel = 1000

// outsideLabel is the label of every step of kind Outside.
const outsideLabel = "(changes between steps)"

// A Point is what taking a checkpoint gives.
type Point struct {
	// Step is the number of the new step, or zero if nothing worth one changed.
	Step int64
	// Seq and Tree are those of the checkpoint that holds the workspace as it is.
	Seq  int64
	Tree string
	// Changes are what differs from the checkpoint before.
	Changes []Change
	// Warnings tell of work that is not covered, and of a store that was begun anew.
	Warnings []string

	// name is what a receipt calls the checkpoint.
	name string
	// rewritten holds the files that were written and are as they were.
	rewritten map[string]bool
}

// A request is one checkpoint to take.
type request struct {
	look
	kind       Kind
	label, run string
	progress   io.Writer
	stopped    func() bool
	// begins and ends say that a run does so with this checkpoint. hold is then
	// InUseFile, which each run keeps a shared lock on meanwhile.
	begins, ends bool
	hold         *os.File
	// strict fails on a damaged store, where others set it aside and begin anew.
	strict bool
}

// Mark takes a checkpoint of the workspace at dir. With a label, what has
// changed since the last is a step of that name; without, it is nobody's in particular.
func Mark(dir, label string) (Point, error) {
	home, err := state.Find()
	if err != nil {
		return Point{}, err
	}
	w, err := workspace.At(dir)
	if err != nil {
		return Point{}, err
	}
	p := Place{string(home), w.Root, w.Git}
	if label == "" {
		return Take(p, Outside, "", nil)
	}
	return Take(p, Command, label, nil)
}

// Take takes a checkpoint. progress, which may be nil, is told how a long one is going.
func Take(p Place, kind Kind, label string, progress io.Writer) (Point, error) {
	return takeOnce(p, request{kind: kind, label: label, progress: progress})
}

// TakeFrom is Take of kind Outside, for one who has just made a snapshot of the workspace.
func TakeFrom(p Place, now *snapshot.Snapshot, progress io.Writer) (Point, error) {
	point, err := takeOnce(p, request{look: look{snapshot: now}, kind: Outside, progress: progress})
	point.rewritten = nil // it compares with a checkpoint that may be older than the run
	return point, err
}

// TakeThorough is Take for one who is about to change the workspace, or just has.
// It also saves what modes lock away, and fails if the store is damaged.
func TakeThorough(p Place, kind Kind, label string, progress io.Writer) (Point, error) {
	root, err := Unlocker(p, p.Workspace)
	if err != nil {
		return Point{}, err
	}
	defer root.Close()
	// The repository may have just come back.
	if w, err := workspace.At(p.Workspace); err == nil && p.Git == nil {
		p.Git = w.Git
	}
	return takeOnce(p, request{look: look{unlocker: root}, kind: kind, label: label, progress: progress, strict: true})
}

// Unlocker opens the place's workspace or repository. If we are killed, the next one locks its folders again.
func Unlocker(p Place, dir string) (*tree.Root, error) {
	root, err := tree.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	if err := root.UseJournal(filepath.Join(p.Dir(), "unlocked."+state.WorkspaceKey(dir))); err != nil {
		root.Close()
		return nil, err
	}
	return root, nil
}

func takeOnce(p Place, r request) (Point, error) {
	s, err := openStore(p, true)
	if err != nil {
		return Point{}, failure(p, err)
	}
	defer s.close()
	return s.take(r)
}

func failure(p Place, err error) error {
	if errors.Is(err, ErrDamaged) {
		return err
	}
	if _, named := errors.AsType[*os.PathError](err); named {
		err = treecopy.Cause(err)
	}
	return fmt.Errorf("cannot save a checkpoint in %s: %w", p.Dir(), err)
}

func (s *store) take(r request) (point Point, err error) {
	defer s.unlock()
	looked := s.written.Looked
	if err = s.lock(state.Exclusive); err == nil {
		err = s.checkLengths()
	}
	if s.head.Looked != looked {
		r.only = nil // another process may have taken in folders that are not watched
		s.basis = time.Time{}
	}
	if errors.Is(err, ErrDamaged) && !r.strict {
		cause := err
		var aside string
		aside, err = s.startOver()
		point.Warnings = append(point.Warnings, fmt.Sprintf("%v; they begin anew, and what is left of them is in %s", cause, aside))
	}
	if err != nil {
		return point, failure(s.Place, err)
	}
	if err = s.add(r, &point); err != nil {
		s.head = s.written
		s.dropUnused()
		return point, failure(s.Place, err)
	}
	point.Seq, point.Tree, point.name = s.head.Seq, s.head.tree(), s.head.nameOf(s.head.Seq)
	return point, nil
}

// add does the work of take under the lock.
func (s *store) add(r request, point *Point) error {
	s.prepare()
	updates, err := s.find(r.look, func(roots *roots, updates []*update) error { return s.save(roots, updates, r) })
	if err != nil {
		return err
	}
	s.head.countAll(updates)
	first := s.head.Seq == 0
	step := &Step{Kind: r.kind, Label: text.Shorten(r.label, maxLabel), Run: r.run, Settled: s.countRuns(r)}
	point.rewritten = map[string]bool{}
	for _, u := range updates {
		switch c := u.change(); {
		case first:
		case c.differs():
			step.Changes = append(step.Changes, c)
		default:
			point.rewritten[u.path] = true
		}
	}
	point.Warnings = append(point.Warnings, uncovered(updates)...)
	if r.kind == Start && len(step.Changes) > 0 {
		earlier := *step
		earlier.Kind, step.Changes = Outside, nil
		err = s.addStep(&earlier)
	}
	// A version that lasts until things have settled is to be known for that.
	if first || r.kind == Start || len(step.Changes) > 0 || step.Settled && s.head.LastSettled < s.head.Seq {
		err = cmp.Or(err, s.addStep(step))
	}
	if err != nil {
		return err
	}
	point.Step, point.Changes = step.Number, step.Changes
	return s.update(updates)
}

// find scans the workspace, and has read deal with the files whose content may be new.
func (s *store) find(l look, read func(*roots, []*update) error) ([]*update, error) {
	roots, err := s.openRoots()
	if err != nil {
		return nil, err
	}
	defer roots.close()
	l.leave = slices.Concat(l.leave, s.ownFolder())
	if s.head.Seq == 0 {
		l.only = nil
	}
	if l.entering == nil && (l.snapshot == nil || s.outdates(l.snapshot)) {
		skip := func(path string) bool { return slices.Contains(l.leave, path) }
		if l.snapshot, err = snapshot.Take(s.Workspace, snapshot.Options{SkipIgnored: true, Skip: skip}); err != nil {
			return nil, err
		}
	}
	s.basis = time.Time{}
	if l.snapshot != nil {
		s.basis = l.snapshot.Started()
	}
	updates := s.scan(roots, l)
	if !slices.ContainsFunc(updates, func(u *update) bool { return u.limit > 0 }) {
		return updates, nil
	}
	return updates, read(roots, updates)
}

// outdates reports whether the listing is newer than a snapshot, which would then seem to undo what that knows.
func (s *store) outdates(seen *snapshot.Snapshot) bool {
	return seen.Started().UnixNano() < s.head.Looked && (s.basis.IsZero() || !seen.Started().Equal(s.basis))
}

// save puts the content of updates into the store.
func (s *store) save(roots *roots, updates []*update, r request) (err error) {
	if r.kind != Rewind { // what a rewind brings back is in the store already
		if err := s.checkRoom(updates); err != nil {
			return err
		}
	}
	out := &contentWriter{saved: s.savedContent(updates, r.kind)}
	if out.file, err = s.openContent(os.O_RDWR | os.O_CREATE); err != nil {
		return err
	}
	out.end.Store(s.head.Content)
	progress := treecopy.Show(r.progress, "saving a checkpoint")
	defer progress.Stop()
	err = reading{roots, out, progress, r.stopped}.all(updates, r.unlocker)
	if end := out.end.Load(); err == nil && end > s.head.Content {
		// A file that shrank while it was read left its room unused.
		s.head.Content, err = end, out.file.Truncate(end)
	}
	return cmp.Or(err, out.file.Close())
}

// checkRoom keeps a workspace full of data from filling the disk at every run.
func (s *store) checkRoom(updates []*update) error {
	var needed int64
	for _, u := range updates {
		if u.limit > 0 && !u.canShare() {
			needed += u.Size
		} else if !u.Exists && u.old != nil && u.old.hasContent() {
			needed -= u.old.Size // it may have been renamed
		}
	}
	var disk unix.Statfs_t
	if needed < batchSize || unix.Statfs(s.dir, &disk) != nil || disk.Blocks == 0 || uint64(needed) < disk.Bavail*uint64(disk.Bsize)/2 {
		return nil
	}
	return fmt.Errorf("its %d MB would take over half of the free space; make room, or have git ignore the large folders (%w)", needed/1e6, unix.ENOSPC)
}

// ownFolder gives the state folder's path in the workspace, if it lies there.
func (s *store) ownFolder() []string {
	if s.realHome == "" {
		resolved, _ := filepath.EvalSymlinks(s.Home)
		s.realHome = cmp.Or(resolved, s.Home)
	}
	if rel, ok := strings.CutPrefix(s.realHome, s.Workspace+"/"); ok {
		return []string{rel}
	}
	return nil
}

// savedContent finds content that need not be saved twice: that of files which
// may have been renamed and, after a rewind or if there is much to save, more.
func (s *store) savedContent(updates []*update, kind Kind) map[ID]location {
	const much = 4 << 20
	saved, sizes, total := map[ID]location{}, map[int64]bool{}, int64(0)
	if s.head.Seq == 0 {
		return saved
	}
	for _, u := range updates {
		if u.limit > 0 {
			sizes[u.Size] = true
		}
		if u.limit > 0 && !u.canShare() {
			total += u.Size
		}
	}
	note := func(v *Version) {
		if v != nil && v.hasContent() && sizes[v.Size] {
			saved[v.ID] = v.stored
		}
	}
	if total > much || kind == Rewind {
		for c := s.known.all(); c.head.Exists; c.next() {
			note(&c.head.Version)
		}
		since := max(0, s.head.Seq-100)
		if kind == Rewind {
			since = 0
		}
		steps, _ := s.steps(since) // without them, more is saved
		for _, step := range steps {
			for i := range step.Changes {
				note(&step.Changes[i].Before)
			}
		}
	}
	for _, u := range updates {
		note(u.old)
	}
	return saved
}

// countRuns notes a run's beginning or end, and reports whether none is unfinished at this checkpoint.
func (s *store) countRuns(r request) (settled bool) {
	if r.ends {
		s.head.Unfinished = max(0, s.head.Unfinished-1)
	}
	settled = s.head.Unfinished == 0
	if r.begins {
		// With no holder, the others were killed. This run's end is the next chance to be settled.
		if !settled && state.TryLock(r.hold, state.Exclusive) == nil {
			s.head.Unfinished = 0
		}
		state.Lock(r.hold, state.Shared)
		s.head.Unfinished++
	}
	return settled
}

func (s *store) addStep(step *Step) error {
	s.head.Seq++
	step.Seq, step.Time, step.Tree = s.head.Seq, time.Now(), s.head.tree()
	if step.Settled {
		s.head.LastSettled = step.Seq
	}
	if step.Kind == Outside {
		step.Label = outsideLabel
	}
	if slices.ContainsFunc(step.Changes, func(c Change) bool { return s.isWork(c, step.Kind) }) {
		s.head.Step++
		step.Number = s.head.Step
	}
	data := appendStep(nil, step)
	s.head.Steps += int64(len(data))
	return writeAt(s.stepsPath(), data, s.head.Steps-int64(len(data)))
}

// isWork reports whether a change makes its checkpoint worth a number. Between
// steps, editors fetch all day and other worktrees commit.
func (s *store) isWork(c Change, kind Kind) bool {
	folder := GitFolder(c.Path)
	switch {
	case c.Before.Same(c.After):
		return false
	case kind == Command && c.Path == s.head.ownGitFolder()+"/index":
		return c.Before.Size != c.After.Size // git status rewrites it with new times alone
	case kind != Outside:
		return true
	case folder == "":
		return c.Before.Kept() || c.After.Kept() || c.After.Source
	case c.Before.isFile() && c.After.Exists && HoldsLooseObjects(filepath.Dir(c.Path)):
		return true // git never changes an object, so this one was spoilt
	case folder == s.head.outsideName():
		folder = s.head.ownGitFolder()
	}
	return c.Path == folder+"/HEAD" || c.Path == folder+"/logs/HEAD"
}

// update brings the listing up to date, and commits.
func (s *store) update(updates []*update) (err error) {
	if len(updates) == 0 {
		return s.commit()
	}
	s.head.Looked = time.Now().UnixNano()
	if s.known.hasRoomFor(updates) {
		s.head.Listing, err = s.known.appendTo(s.listingPath(s.head.Listing.Number), updates)
		if err == nil {
			err = s.commit()
		}
		if err != nil {
			return err
		}
		entries := make([]entry, len(updates))
		for i, u := range updates {
			entries[i] = u.entry
		}
		s.known.mark = s.head.Listing
		s.known.overrule(entries)
		return nil
	}
	number := s.head.Listing.Number + 1
	s.head.Listing, err = writeListing(s.listingPath(number), number, func(add func(*entry)) { s.known.merge(updates, add) })
	if err == nil {
		err = s.commit()
	}
	if err == nil {
		s.dropUnused()
	}
	return err
}

// uncovered names, once, each source file that is too large to keep.
func uncovered(updates []*update) []string {
	var paths []string
	for _, u := range updates {
		if u.Gap == cover.LargeFile && (u.old == nil || u.old.Gap != u.Gap) {
			paths = append(paths, Display(u.path))
		}
	}
	if paths == nil {
		return nil
	}
	return []string{fmt.Sprintf("not covered by checkpoints, since %s: %s", cover.LargeFile, text.Some(paths))}
}

// Display writes a path for a person, to whom a repository outside the workspace is .git too.
func Display(path string) string {
	if strings.HasPrefix(path, outsidePrefix) {
		return ".git" + path[len(GitFolder(path)):]
	}
	return path
}
