package checkpoint

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/internal/git"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/snapshot"
)

// An update is an entry that is no longer as the listing has it.
type update struct {
	entry
	// old is nil if there was none.
	old *Version
	// limit is not zero while the content has yet to be read, and bounds its size.
	limit int64
}

func (u *update) change() Change {
	c := Change{Path: u.path, After: u.Version}
	if u.old != nil {
		c.Before = *u.old
	}
	return c
}

// A look says how a scan learns the state of the workspace.
type look struct {
	// snapshot, if set, spares reading the folders that it entered.
	snapshot *snapshot.Snapshot
	// only, if not nil, lists in the order of a walk the paths that may have changed.
	only []string
	// leave lists paths that are taken to be as they were.
	leave []string
	// unlocker, if set, makes the look thorough: it goes into the folders and files
	// that their modes lock, and does not count on git's objects staying as they are.
	unlocker *tree.Root
	// sourceOnly leaves git folders as they were, and ignored files unread.
	sourceOnly bool
	// entering, if set, is told of each folder before it is read.
	entering func(path string, dir tree.Dir)
}

// A scanner compares the workspace with the listing. It consults the ignore
// rules and git's index only where the two differ.
type scanner struct {
	look
	roots   *roots
	listing *listing
	judge   *cover.Judge
	// index is the path of git's index.
	index string
	// rejudge applies the ignore rules to known entries too.
	rejudge bool
	// clock is the file system's time before anything was looked at.
	clock int64

	known   *cursor
	updates []*update
	// linked says that a file with more than one name was seen.
	linked bool
}

// roots are the folders that a listing's paths start from.
type roots struct {
	workspace, outside tree.Dir
	outsideName        string
}

func (s *store) openRoots() (*roots, error) {
	top, err := tree.Open(s.Workspace)
	if err != nil {
		return nil, err
	}
	r := &roots{workspace: top, outside: -1, outsideName: s.head.outsideName()}
	if r.outsideName != "" && tree.CheckReal(s.head.Repository) == nil {
		r.outside, _ = tree.Open(s.head.Repository)
	}
	return r, nil
}

func (r *roots) close() {
	r.workspace.Close()
	r.outside.Close()
}

func (r *roots) resolve(path string) (tree.Dir, string) {
	if !strings.HasPrefix(path, outsidePrefix) {
		return r.workspace, path
	}
	_, rest, _ := strings.Cut(path, "/")
	return r.outside, rest
}

func (r *roots) folder(path string) (tree.Dir, error) {
	root, rest := r.resolve(path)
	return root.Sub(rest)
}

func (s *scanner) stat(path string) (snapshot.Stat, error) {
	root, rest := s.roots.resolve(path)
	if rest == "" {
		rest = "."
	}
	st, err := root.Stat(rest)
	if err != nil {
		return snapshot.Stat{}, err
	}
	s.noteNames(path, &st)
	return snapshot.StatOf(&st), nil
}

// scan finds the entries whose state is not the listing's. It reads no content.
func (s *store) scan(r *roots, l look) []*update {
	sc := &scanner{look: l, roots: r, listing: s.known, clock: fileClock(), index: s.head.ownGitFolder() + "/index"}
	repo := (*git.Repo)(s.Git)
	if repo == nil {
		repo = git.At(s.Workspace) // one that the run has made
	}
	sc.judge = cover.New(s.Workspace, repo)
	defer sc.judge.Close()
	sc.judge.WasSource = func(dir string) bool { return s.known.find(dir).wasSource }
	if s.head.Seq == 0 {
		sc.judge.Index() // most files are tracked, and then need no matching
	}
	if l.only == nil || !sc.some() {
		sc.everything()
	}
	if s.head.Seq > 0 && sc.rulesChanged() {
		sc.rejudge = true
		sc.everything()
	}
	return sc.updates
}

func (s *scanner) everything() {
	s.known, s.updates = s.listing.all(), nil
	if name := s.roots.outsideName; name != "" {
		st, _ := s.stat(name)
		s.visit(name, st, snapshot.Folder{})
	}
	var top snapshot.Folder
	if s.snapshot != nil {
		top = s.snapshot.Top()
	}
	if s.enter("", top) {
		s.dropBeneath("")
	}
}

// some visits the paths that may have changed, each with all that it holds. It
// gives up at a file that has other names, since no event came for those.
func (s *scanner) some() (complete bool) {
	done := outsidePrefix // which holds nothing
	for _, path := range s.only {
		dir, _ := tree.Split(path)
		if beneath(path, done) || dir != "" && !s.listing.find(dir).Kept() {
			continue
		}
		st, err := s.stat(path)
		if err != nil && !tree.Absent(err) {
			return false
		}
		s.known, done = s.listing.from(path), path
		s.visit(path, st, snapshot.Folder{})
		s.dropBeneath(path)
	}
	return !s.linked
}

func (s *scanner) noteNames(path string, st *unix.Stat_t) {
	s.linked = s.linked || st.Nlink > 1 && tree.Mode(st).IsRegular() && GitFolder(path) == ""
}

// rulesChanged reports whether known entries may now be source, or no longer be.
// A file stays source whatever .git/info/exclude comes to say, until a
// .gitignore changes: that is itself part of the tree.
func (s *scanner) rulesChanged() bool {
	index := false
	for _, u := range s.updates {
		_, name := tree.Split(u.path)
		if name == ".gitignore" && !s.sameContent(u) {
			return true
		}
		index = index || u.path == s.index
	}
	if !index {
		return false
	}
	for c := s.listing.all(); c.head.Exists; c.next() {
		if e := &c.head; !e.Source && GitFolder(e.path) == "" {
			if e.isFile() && s.judge.Index().Tracked(e.path) || !e.Kept() && s.judge.Index().TracksUnder(e.path) {
				return true
			}
		}
	}
	return false
}

func (s *scanner) sameContent(u *update) bool {
	text, err := s.roots.workspace.ReadFile(u.path, cover.MaxIgnoredFile)
	return err == nil && u.old != nil && u.old.ID == sha256.Sum256(text)
}

// enter visits the entries of a folder, and reports whether they could be listed.
func (s *scanner) enter(dir string, seen snapshot.Folder) bool {
	if !seen.Entered() {
		return s.read(dir)
	}
	for i := range seen.Len() {
		name, st := seen.Entry(i)
		if !s.unchanged(dir, name, st) {
			s.visit(tree.Join(dir, name), st, seen.Sub(i))
		}
	}
	return true
}

// read is enter for a folder that no snapshot has.
func (s *scanner) read(path string) bool {
	if s.unlocker != nil && !strings.HasPrefix(path, outsidePrefix) && s.locked(path) {
		s.unlocker.Unlock(path)
	}
	dir, err := s.roots.folder(path)
	if err != nil {
		return tree.Absent(err)
	}
	defer dir.Close()
	if s.entering != nil {
		s.entering(path, dir)
	}
	var names []string
	if dir.List(func(name []byte, _ bool) { names = append(names, string(name)) }) != nil {
		return false
	}
	slices.Sort(names)
	names = slices.Compact(names) // a name can come twice from a folder that is changing
	stats := make([]snapshot.Stat, len(names))
	for i, name := range names {
		var st unix.Stat_t
		if err := dir.Lstat(name, &st); err == nil {
			stats[i] = snapshot.StatOf(&st)
			s.noteNames(path, &st)
		} else if !tree.Absent(err) {
			return false
		}
	}
	for i, name := range names {
		if !s.unchanged(path, name, stats[i]) {
			s.visit(tree.Join(path, name), stats[i], snapshot.Folder{})
		}
	}
	return true
}

func (s *scanner) locked(path string) bool {
	root, rest := s.roots.resolve(tree.Join(path, "."))
	return errors.Is(unix.Faccessat(int(root), rest, unix.R_OK|unix.X_OK, 0), unix.EACCES)
}

// unchanged passes over the usual file, without building its path.
func (s *scanner) unchanged(dir, name string, st snapshot.Stat) bool {
	e := &s.known.head
	if !e.describes(st) || !e.Kept() || st.Mode.IsDir() || s.rejudge {
		return false
	}
	start := len(e.path) - len(name)
	if start < 0 || e.path[start:] != name || !(dir == "" && start == 0 || dir != "" && start == len(dir)+1 && beneath(e.path, dir)) {
		return false
	}
	s.known.next()
	return true
}

func (s *scanner) visit(path string, st snapshot.Stat, seen snapshot.Folder) {
	for s.known.head.Exists && ComparePaths(s.known.head.path, path) < 0 {
		s.drop()
	}
	var old entry
	if s.known.head.path == path {
		old = s.known.head
		s.known.next()
	}
	inGit := GitFolder(path) != ""
	switch {
	case slices.Contains(s.leave, path), s.sourceOnly && inGit && !s.leadsToIndex(path):
		s.known.skipFolder(path)
	// A lock or a socket in a git folder belongs to a process, and must never come back.
	case !st.Exists, inGit && (st.Mode&fs.ModeIrregular != 0 || !st.Mode.IsDir() && strings.HasSuffix(path, ".lock")):
		if old.Exists {
			s.add(old, entry{path: path})
		}
	case st.Mode.IsDir():
		s.visitFolder(old, path, st, seen, inGit)
	default:
		s.visitFile(old, path, st, inGit)
	}
}

func (s *scanner) leadsToIndex(path string) bool {
	return s.index == path || beneath(s.index, path)
}

func (s *scanner) visitFile(old entry, path string, st snapshot.Stat, inGit bool) {
	same := old.Exists && old.describes(st) && (old.Gap != cover.Unreadable || s.unlocker == nil)
	if same && (!s.rejudge || inGit) {
		return
	}
	now := entry{path: path, ctime: st.Ctime, inode: st.Inode}
	now.Version = Version{Mode: st.Mode, Exists: true, Size: st.Size, Mtime: st.Mtime}
	limit := int64(cover.MaxFile)
	switch {
	case st.Mode&fs.ModeIrregular != 0:
		now.Gap = cover.Special
	case inGit:
		limit = cover.MaxGitFile
	case old.isFile() && !s.rejudge && (old.Source || old.Kept() && st.Size <= cover.MaxIgnoredFile || old.Gap == cover.Generated):
		now.Source = old.Source
		if old.Gap == cover.Generated {
			now.Gap = old.Gap
		}
	default:
		now.Gap, now.Source = s.judge.File(path, st.Size)
	}
	now.wasSource = now.Source || old.isFile() && old.wasSource
	if now.wasSource && now.isFile() || old.hasContent() && now.isFile() && st.Size <= cover.MaxIgnoredFile {
		now.Gap = cover.None
	}
	if now.Gap == cover.None && st.Size > limit {
		now.Gap = cover.LargeFile
	}
	switch {
	case same && old.Gap == now.Gap && old.Source == now.Source:
	case same && old.Gap == now.Gap:
		now.ID, now.stored = old.ID, old.stored
		s.add(old, now)
	case now.Gap != cover.None, s.sourceOnly && !now.Source:
		now.leaveOut(now.Gap)
		s.add(old, now)
	default:
		s.add(old, now).limit = limit
	}
}

// leaveOut gives a file whose content is not kept an id that any write changes.
func (e *entry) leaveOut(gap cover.Gap) {
	e.Gap, e.stored, e.ID = gap, location{}, ID{}
	le.PutUint64(e.ID[:], uint64(e.ctime))
	le.PutUint64(e.ID[8:], e.inode)
}

func (s *scanner) visitFolder(old entry, path string, st snapshot.Stat, seen snapshot.Folder, inGit bool) {
	known := old.Mode.IsDir()
	now := entry{path: path, Version: Version{Mode: st.Mode, Exists: true}}
	switch {
	case inGit && strings.Count(path, "/") >= cover.MaxDepth:
		now.Gap = cover.TooDeep
	case inGit:
	case known && (old.Kept() || old.Gap == cover.Unreadable):
		now.wasSource = old.wasSource
	case known && !s.rejudge && (old.Gap != cover.LargeIgnored || old.ctime == st.Ctime):
		now.Gap = old.Gap
	default:
		now.Gap, now.wasSource = s.judge.Folder(path)
	}
	now.Source = now.wasSource
	objects := inGit && holdsLooseObjects(path)
	if objects && !recent(st.Ctime, s.clock) || now.Gap == cover.LargeIgnored {
		now.ctime = st.Ctime
	}
	// The folder's place among the updates is before its entries.
	at := len(s.updates)
	switch {
	case now.Gap != cover.None:
	// Git adds and removes objects, which shows in their folder, but never changes one.
	case objects && now.ctime != 0 && now.ctime == old.ctime && old.Kept() && s.unlocker == nil && s.entering == nil:
		s.known.skipFolder(path)
	case !s.enter(path, seen):
		now.Gap = cover.Unreadable
		s.known.skipFolder(path)
	}
	if now.Version != old.Version || now.ctime != old.ctime {
		s.updates = slices.Insert(s.updates, at, newUpdate(old, now))
	}
}

func holdsLooseObjects(path string) bool {
	return len(path) > 2 && strings.HasSuffix(path[:len(path)-2], "/objects/") && strings.Trim(path[len(path)-2:], "0123456789abcdef") == ""
}

// recent reports whether a second write could still get the same stamp, since file clocks are coarse.
func recent(stamp, clock int64) bool {
	if stamp%int64(time.Second) == 0 {
		stamp += int64(2 * time.Second) // FAT, HFS+ and ext3
	}
	return stamp >= clock
}

func newUpdate(old, now entry) *update {
	u := &update{entry: now}
	if old.Exists {
		version := old.Version
		u.old = &version
	}
	return u
}

func (s *scanner) add(old, now entry) *update {
	u := newUpdate(old, now)
	s.updates = append(s.updates, u)
	return u
}

// drop notes that the next known entry is gone.
func (s *scanner) drop() {
	s.add(s.known.head, entry{path: strings.Clone(s.known.head.path)})
	s.known.next()
}

func (s *scanner) dropBeneath(dir string) {
	for s.known.head.Exists && beneath(s.known.head.path, dir) {
		s.drop()
	}
}
