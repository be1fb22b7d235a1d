package checkpoint

import (
	"crypto/sha256"
	"slices"
	"strings"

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
	if s.unlocker != nil && !strings.HasPrefix(path, outsidePrefix) && s.roots.locked(path) {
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

// revisit is enter for a folder that holds the names that it did. It saves opening
// the folder, which is most of what .git costs each run.
func (s *scanner) revisit(dir string) {
	for s.known.head.Exists && beneath(s.known.head.path, dir) {
		path := s.known.head.path
		// A link that has just replaced a folder would be followed, but no content is read this way.
		root, rest := s.roots.resolve(path)
		var st unix.Stat_t
		var stat snapshot.Stat
		if root.Lstat(rest, &st) == nil {
			stat = snapshot.StatOf(&st)
		}
		s.visit(strings.Clone(path), stat, snapshot.Folder{})
		if !stat.Mode.IsDir() {
			s.dropBeneath(path)
		}
	}
}

// unchanged passes over the usual file, without building its path.
func (s *scanner) unchanged(dir, name string, st snapshot.Stat) bool {
	e := &s.known.head
	if !e.describes(st) || !e.Kept() || st.Mode.IsDir() || s.rejudge {
		return false
	}
	if !isPath(e.path, dir, name) {
		return false
	}
	s.known.next()
	return true
}

func isPath(path, dir, name string) bool {
	if dir == "" {
		return path == name
	}
	return beneath(path, dir) && path[len(dir)+1:] == name
}
