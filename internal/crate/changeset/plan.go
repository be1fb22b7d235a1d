package changeset

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/snapshot"
)

// Direction is the way in which a workspace is moved.
type Direction bool

// The directions.
const (
	Apply Direction = true
	Undo  Direction = false
)

// A Move is an apply or an undo that has been worked out but not carried out.
type Move struct {
	// Changes is what Do will do to the workspace.
	Changes []snapshot.Change
	// Conflicts are the entries that hold later work. Do leaves them alone.
	Conflicts []Conflict
	// Staying lists the folders that would go, if they didn't hold other files.
	Staying []string
	// Lost lists the entries whose wanted version could not be kept.
	Lost []string

	*trees
	set            *Set
	direction      Direction
	source, target *tree.Root // the versions that go, and those that come
	lock           *os.File
	steps          []step
	byPath         map[string]*step
}

// A Conflict is an entry that someone changed since the run saw it.
type Conflict struct {
	Path string
	// Why completes a sentence that begins with the path.
	Why string
}

// A step is one entry's part in a move.
type step struct {
	index    int
	path     string
	from, to snapshot.Stat
	seen     snapshot.Stat
	moving   bool
	respelt  bool // only the letter case of its name changes
	verdict  verdict
	why      string // empty for a conflict that only follows from another
}

type verdict int

const (
	take     verdict = iota
	there            // the workspace has the wanted version
	spare            // it would be removed, but something else needs it
	lost             // the wanted version was not kept
	conflict         // it holds later work
)

func (st *step) conflict(why string) { st.verdict, st.why = conflict, why }

// removes reports whether what is there must go before anything can come.
func (st *step) removes() bool {
	return st.seen.Exists && (!st.to.Exists || st.to.Mode.IsDir() != st.seen.Mode.IsDir())
}

// Plan works out a move, narrowed to the changes that pick accepts and the
// folders that these need. It changes nothing, but to tidy up after a move that
// was killed. The caller must Close the move.
func (s *Set) Plan(direction Direction, pick func(path string) bool) (m *Move, err error) {
	m = &Move{set: s, direction: direction}
	if err = m.begin(); err == nil {
		m.choose(pick)
		err = cmp.Or(m.inspectAll(), m.workspace.Relock())
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	for _, st := range m.steps {
		switch {
		case st.verdict == take:
			m.Changes = append(m.Changes, snapshot.NewChange(st.path, st.seen, st.to))
		case st.verdict == conflict && st.why != "":
			m.Conflicts = append(m.Conflicts, Conflict{st.path, st.why})
		case st.verdict == spare && gitFolder(st.path) == "":
			m.Staying = append(m.Staying, st.path)
		case st.verdict == lost:
			m.Lost = append(m.Lost, st.path)
		}
	}
	return m, nil
}

func (m *Move) begin() (err error) {
	s := m.set
	if m.lock, err = os.Open(s.path(changesFile)); err != nil {
		return err
	}
	if errors.Is(state.TryLock(m.lock, state.Exclusive), state.ErrLocked) {
		return fmt.Errorf("another apply or undo of run %s is going on; wait for it to end", s.run.ID)
	}
	// One may have ended between Open and the lock.
	if err := s.readJournal(); err != nil {
		return err
	}
	if err := tree.CheckReal(s.Workspace); err != nil {
		return err
	}
	if m.trees, err = s.openTrees(); err != nil {
		return err
	}
	m.source, m.target = m.before, m.after
	if m.direction == Undo {
		m.source, m.target = m.after, m.before
	}
	return nil
}

// Close releases the move.
func (m *Move) Close() {
	if m.trees != nil {
		m.close()
	}
	_ = m.lock.Close()
}

func (m *Move) choose(pick func(path string) bool) {
	needed := map[string]bool{"": true}
	for i, c := range slices.Backward(m.set.Changes) {
		letter := m.set.Journal.States[i]
		st := step{index: i, path: c.Path, from: c.Before, to: c.After, moving: letter == moving}
		if m.direction == Undo {
			st.from, st.to = st.to, st.from
		}
		open := st.moving || (letter == applied) == (m.direction == Undo)
		if !open || !pick(c.Path) && (!needed[c.Path] || st.from.Mode.IsDir()) {
			continue
		}
		for dir, _ := tree.Split(c.Path); st.to.Exists && !needed[dir]; dir, _ = tree.Split(dir) {
			needed[dir] = true
		}
		m.steps = append(m.steps, st)
	}
	slices.Reverse(m.steps)
	m.byPath = make(map[string]*step, len(m.steps))
	for i := range m.steps {
		m.byPath[m.steps[i].path] = &m.steps[i]
	}
}

func (m *Move) inspectAll() error {
	going := map[string]string{}
	for _, st := range m.steps {
		if !st.to.Exists {
			going[strings.ToLower(st.path)] = st.path
		}
	}
	for i := range m.steps {
		st := &m.steps[i]
		if err := m.look(st); err != nil {
			return err
		}
		// Where letter case doesn't count, the old spelling of a name answers for the new.
		if old, ok := going[strings.ToLower(st.path)]; ok && st.seen.Exists && !st.from.Exists {
			if other, _ := stat(m.workspace, old); other.Inode == st.seen.Inode {
				st.seen, st.respelt = snapshot.Stat{}, true
			}
		}
		m.judge(st)
	}
	m.guardRepositories()
	for i := range slices.Backward(m.steps) {
		if st := &m.steps[i]; st.verdict == take && st.removes() && st.seen.Mode.IsDir() {
			m.judgeRemoval(st)
		}
	}
	return nil
}

// look finds what is at a step's path, and removes the half-made copy that a kill may have left there.
func (m *Move) look(st *step) (err error) {
	if st.moving {
		dir, _ := tree.Split(st.path)
		_ = m.workspace.Remove(tree.Join(dir, m.temp), 0)
	}
	st.seen, err = stat(m.workspace, st.path)
	return err
}

func (m *Move) judge(st *step) {
	isDir := st.seen.Mode.IsDir()
	switch {
	case m.is(st, st.to, m.target):
		st.verdict = there
	case m.is(st, st.from, m.source), isDir && st.from.Mode.IsDir() && !st.to.Mode.IsDir():
	case isIndex(st.path) && m.set.sameIndex(m.set.Workspace, m.sourceRoot(), st.path):
	// A move that was killed may have stopped between a step's two halves.
	case st.moving && st.to.Mode.IsDir() != st.from.Mode.IsDir() && (!st.seen.Exists || isDir):
	// A loss of power may have left a file that was just put in place without its content.
	case st.moving && st.seen.Exists && st.seen.Mode.IsRegular() && st.seen.Size == 0 && holds(m.source, st.path, st.from) == st.from.Exists:
	case isDir && st.to.Mode.IsDir() && !st.from.Mode.IsDir():
		st.verdict = there // both sides made the folder
	case !st.seen.Exists:
		st.conflict("has been deleted since")
	case !st.from.Exists:
		st.conflict("has been created since")
	default:
		st.conflict("has been changed since")
	}
	if st.verdict != take || !st.to.Exists {
		return
	}
	if st.to.Mode.Type() == fs.ModeIrregular || !st.to.Mode.IsDir() && !holds(m.target, st.path, st.to) {
		st.verdict = lost
		return
	}
	m.judgeFolderOf(st)
}

func (m *Move) sourceRoot() string {
	if m.direction == Undo {
		return m.set.AfterRoot()
	}
	return m.set.BeforeRoot()
}

// is reports whether the workspace has that version, whose content is in store.
func (m *Move) is(st *step, version snapshot.Stat, store *tree.Root) bool {
	switch {
	case st.seen.Same(version):
		return true
	case !st.seen.Exists || !version.Exists || st.seen.Mode.Type() != version.Mode.Type():
		return false
	case version.Mode.Type() != fs.ModeSymlink && st.seen.Mode != version.Mode:
		return false
	}
	return m.sameContent(store, st.path, version.Mode)
}

// judgeFolderOf checks that a real folder will be there to hold the entry.
func (m *Move) judgeFolderOf(st *step) {
	dir, _ := tree.Split(st.path)
	parent := m.byPath[dir]
	if _, err := m.workspace.Folder(dir); err == nil || parent != nil && parent.verdict == take {
		return
	}
	if parent != nil && parent.verdict == conflict {
		st.conflict("")
	} else {
		st.conflict("is in a folder that has been deleted, or replaced by a file or a link")
	}
}

// judgeRemoval checks that a folder will be empty by its turn.
func (m *Move) judgeRemoval(st *step) {
	names, err := m.workspace.List(st.path)
	empty := !slices.ContainsFunc(names, func(name string) bool {
		inner := m.byPath[st.path+"/"+name]
		return inner == nil || inner.verdict != take
	})
	switch {
	case empty && err == nil:
	case st.to.Exists:
		st.conflict("is a folder with other files in it, and would become a " + st.to.Type())
	default:
		st.verdict = spare
	}
}
