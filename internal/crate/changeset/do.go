package changeset

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/treecopy"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// ErrPartial marks a failure after which the workspace is between the two versions.
var ErrPartial = errors.New("stopped part of the way")

// Do carries the move out. Unless its error is ErrPartial, nothing has changed.
func (m *Move) Do(progress io.Writer) error {
	// Two runs' moves take turns, so that the later finds out before it changes anything.
	done := state.Holding(m.set.run.State).TakeTurn(m.set.Workspace)
	defer done()
	m.copier.Progress = treecopy.Show(progress, "changing the workspace")
	defer m.copier.Progress.Stop()
	var (
		todo  []*step
		paths []string
	)
	states := []byte(m.set.Journal.States)
	for i := range m.steps {
		if st := &m.steps[i]; st.verdict == take {
			todo, paths, states[st.index] = append(todo, st), append(paths, st.path), moving
		}
	}
	m.workspace.Forget() // a folder may have moved while the person made up their mind
	if err := m.secure(todo, paths, states); err != nil {
		return cmp.Or(err, m.workspace.Relock())
	}
	// Once the journal says that the move is over, the run may be pruned.
	err := cmp.Or(m.run(todo), m.workspace.Sync(paths), m.workspace.Relock())
	if err == nil {
		for _, st := range m.steps {
			states[st.index] = m.outcome(st, states[st.index])
		}
		err = m.set.save(states)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrPartial, err)
	}
	return nil
}

// secure puts both versions of each entry, and the news that they are moving, on
// the disk itself. After that, not even a loss of power can cost a file.
func (m *Move) secure(todo []*step, paths []string, states []byte) error {
	if err := each(todo, m.prepare); err != nil || len(todo) == 0 {
		return err
	}
	if err := cmp.Or(m.before.Sync(paths), m.after.Sync(paths)); err != nil {
		return err
	}
	if err := m.set.save(states); err != nil {
		return err
	}
	runs, err := tree.OpenRoot(filepath.Dir(m.set.run.State))
	if err != nil {
		return err
	}
	defer runs.Close()
	run := filepath.Base(m.set.run.State)
	return runs.Sync([]string{run + "/" + changesFile, run + "/" + record.AuditFile, run + "/" + replicaDir})
}

func each(steps []*step, do func(*step) error) error {
	for _, st := range steps {
		if err := do(st); err != nil {
			return fmt.Errorf("%s: %w", st.path, treecopy.Cause(err))
		}
	}
	return nil
}

// prepare makes sure that what a step replaces is as planned, and is kept.
func (m *Move) prepare(st *step) error {
	if err := m.checkUnchanged(st.path, st.seen); err != nil && !st.respelt {
		return err
	}
	// Someone else's folder would stop the move halfway.
	if !st.seen.Mode.IsDir() || st.removes() {
		err := m.workspace.At(st.path, func(in tree.Dir, _ string) error { return unix.Faccessat(int(in), ".", unix.W_OK, 0) })
		if err != nil && !tree.Absent(err) {
			return err
		}
	}
	if st.seen.Mode.Type() != st.from.Mode.Type() {
		return nil
	}
	return m.keep(m.source, st.path, st.seen)
}

// run removes, children first, and then makes, folders first. Removing first
// also frees the disk that a failed apply may have filled.
func (m *Move) run(todo []*step) error {
	// Build tools go by time. An old stamp would let what has been built since pass for current.
	workedSince := sync.OnceValue(func() bool {
		return m.leavesOutput() || m.set.workedIn("", func(path string) bool { return m.byPath[path] != nil })
	})
	removals := slices.DeleteFunc(slices.Clone(todo), func(st *step) bool { return !st.removes() })
	slices.Reverse(removals)
	if err := each(removals, m.remove); err != nil {
		return err
	}
	return each(todo, func(st *step) error {
		if st.to.Mode.IsDir() {
			return m.makeFolder(st)
		}
		if !st.to.Exists {
			return nil
		}
		return m.put(st, st.seen.Exists && gitFolder(st.path) == "" && workedSince())
	})
}

// leavesOutput reports whether an undo leaves a file that the run wrote.
func (m *Move) leavesOutput() bool {
	for i, c := range m.set.Changes {
		if m.direction == Undo && m.set.Journal.States[i] == applied && c.After.Exists && !c.After.Mode.IsDir() && gitFolder(c.Path) == "" {
			return true
		}
	}
	return false
}

func (m *Move) remove(st *step) error {
	if err := m.checkUnchanged(st.path, st.seen); err != nil {
		return err
	}
	mode := st.seen.Mode
	st.seen = snapshot.Stat{}
	m.copier.Progress.Add(1, 0)
	return m.workspace.Remove(st.path, mode)
}

func (m *Move) makeFolder(st *step) error {
	if !st.seen.Exists {
		kept, err := m.target.Lstat(st.path)
		attrs := treecopy.Attrs{Mtime: treecopy.Now}
		if err == nil {
			attrs.Owner = m.owner(st, &kept)
		}
		if err := m.workspace.Mkdir(st.path, 0o700); err != nil {
			return err
		}
		if err := m.workspace.At(st.path, attrs.Set); err != nil {
			return err
		}
	}
	return m.workspace.SetMode(st.path, st.to.Mode)
}

func (m *Move) put(st *step, fresh bool) error {
	attrs := func(kept *unix.Stat_t) treecopy.Attrs {
		a := treecopy.Attrs{Perm: tree.Perm(st.to.Mode), Mtime: kept.Mtim.Nano(), Owner: m.owner(st, kept)}
		// A kept version has these bits only if it has the owner that they stood for.
		a.Perm &^= treecopy.SetID &^ tree.Perm(tree.Mode(kept))
		if fresh {
			a.Mtime = treecopy.Now
		}
		return a
	}
	return m.copyEntry(m.target, m.workspace, st.path, st.seen, attrs)
}

// owner is that of the kept version. A replica's files are all ours, so when
// root applies them they go to the owner of what they replace, or of their folder.
func (m *Move) owner(st *step, kept *unix.Stat_t) *treecopy.Owner {
	if m.direction == Undo || m.set.Journal.Replica == "" {
		return treecopy.OwnerOf(kept)
	}
	if os.Geteuid() != 0 {
		return nil
	}
	model := st.path
	if !st.seen.Exists {
		dir, _ := tree.Split(st.path)
		model = tree.Join(dir, ".")
	}
	like, err := m.workspace.Lstat(model)
	if err != nil {
		return nil
	}
	return treecopy.OwnerOf(&like)
}

// outcome is a step's letter once the move is over.
func (m *Move) outcome(st step, letter byte) byte {
	switch {
	case st.verdict == conflict:
		return letter
	case m.direction == Undo && st.verdict == spare:
		return applied
	case m.direction == Undo:
		return pending
	case letter == moving && st.verdict != spare:
		return applied
	}
	return settled
}
