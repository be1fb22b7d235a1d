package rewind

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/treecopy"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// A Mover carries plans out in one workspace, of which it is the only one until it is closed.
//
// It lays the wanted versions out as a run's replica would have them, in a folder
// beside the store, and applies that. A move that is cut short leaves the folder
// behind, and with it all that is needed to finish.
type Mover struct {
	place    checkpoint.Place
	progress io.Writer
	lock     *os.File
	// parts are the moves of the repository outside the workspace, and of the workspace.
	parts [2]*record.Run
}

// An Outcome is what a move did.
type Outcome struct {
	// Step is the number that the move itself has on the timeline, or zero if nothing changed.
	Step int64
	// Staying lists the folders that would have gone, if they held nothing else.
	Staying []string
	// Blocked lists what could not move.
	Blocked []changeset.Conflict
	// Undone is the folder that keeps what the move took out, or "" if that was nothing.
	Undone string
}

// labelFile, in the workspace's part, says which move the parts are. It is written last.
const labelFile = "label"

// fromFile, beside it, has the Seq of the last checkpoint before anything moved.
const fromFile = "from"

// partSuffixes, after a store's folder, name those of a Mover's parts.
var partSuffixes = [2]string{".rewind-git", ".rewind"}

// Unfinished reports whether the store in dir has a move that is under way or was cut short.
func Unfinished(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir+partSuffixes[1], labelFile))
	return err == nil
}

// NewMover fails if another rewind of the workspace is going on.
func NewMover(p checkpoint.Place, progress io.Writer) (*Mover, error) {
	lock, err := state.Open(filepath.Join(p.Dir(), "rewinding"), os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	if errors.Is(state.TryLock(lock, state.Exclusive), state.ErrLocked) {
		_ = lock.Close()
		return nil, errors.New("another rewind or undo of this workspace is going on; wait for it to end")
	}
	m := &Mover{place: p, progress: progress, lock: lock}
	for i, suffix := range partSuffixes {
		m.parts[i] = &record.Run{ID: "rewind", Dir: p.Dir() + suffix, State: p.Dir() + suffix}
	}
	return m, nil
}

// Close lets the next rewind begin.
func (m *Mover) Close() { _ = m.lock.Close() }

// Interrupted returns the label of a move that was cut short, or "".
func (m *Mover) Interrupted() string {
	label, _ := os.ReadFile(filepath.Join(m.parts[1].State, labelFile))
	return string(label)
}

// Abandon tidies up after a move that was cut short, and leaves the workspace between the two states.
// It returns what Outcome.Undone would be.
func (m *Mover) Abandon() (undone string, err error) {
	label := m.Interrupted()
	if label == "" {
		return "", m.clear()
	}
	// Planning removes a half-written file, and locks the folders again.
	moves, _ := m.plan()
	closeAll(moves)
	if _, err := checkpoint.TakeThorough(m.place, checkpoint.Rewind, label+" (cut short)", m.progress); err != nil {
		return "", err
	}
	if undone, err = m.keepUndone(); err != nil {
		return undone, err
	}
	return undone, m.clear()
}

// Resume finishes the move that was cut short. Whatever has been changed since stays.
func (m *Mover) Resume() (Outcome, error) {
	label := m.Interrupted()
	from, _ := os.ReadFile(filepath.Join(m.parts[1].State, fromFile))
	o, err := m.carryOut(label, func() error {
		_, err := checkpoint.TakeThorough(m.place, checkpoint.Rewind, label+" (cut short)", m.progress)
		return err
	})
	if seq, unknown := strconv.ParseInt(string(from), 10, 64); err == nil && unknown == nil {
		o.Step = cmp.Or(m.firstStepAfter(seq), o.Step)
	}
	return o, err
}

// firstStepAfter gives the number of the first step after a checkpoint, or zero.
func (m *Mover) firstStepAfter(seq int64) int64 {
	t, err := checkpoint.ReadTimeline(m.place)
	if err != nil {
		return 0
	}
	defer t.Close()
	for _, s := range t.Range(seq, t.Latest()) {
		if s.Number > 0 {
			return s.Number
		}
	}
	return 0
}

// Do carries a plan out. Unless its error is changeset.ErrPartial, nothing has changed.
func (m *Mover) Do(p *Plan, label string) (Outcome, error) {
	err := m.clear()
	if err == nil {
		err = m.layOut(p)
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(m.parts[1].State, labelFile), []byte(label), 0o600)
	}
	var outcome Outcome
	if err == nil {
		outcome, err = m.carryOut(label, func() error { return m.checkSaved(p) })
	}
	if err != nil && !errors.Is(err, changeset.ErrPartial) {
		_ = m.clear()
	}
	return outcome, err
}

// checkSaved makes sure that all that is about to be replaced is on disk in the store.
func (m *Mover) checkSaved(p *Plan) error {
	if _, err := checkpoint.TakeThorough(m.place, checkpoint.Outside, "", m.progress); err != nil {
		return err
	}
	t, err := checkpoint.ReadTimeline(m.place)
	if err != nil {
		return err
	}
	defer t.Close()
	for _, c := range p.Changes {
		if !t.Current(c.Path).Same(c.Before) {
			return fmt.Errorf("%s has changed since the preview", checkpoint.Display(c.Path))
		}
		if c.Before.Exists && !c.Before.Mode.IsDir() {
			if err := t.Copy(io.Discard, c.Before); err != nil {
				return fmt.Errorf("%s: %w", checkpoint.Display(c.Path), err)
			}
		}
	}
	err = os.WriteFile(filepath.Join(m.parts[1].State, fromFile), strconv.AppendInt(nil, t.Latest(), 10), 0o600)
	return cmp.Or(err, checkRoom(m.place.Workspace, p.Changes), t.Sync())
}

// checkRoom keeps a move from stopping halfway on a full disk.
func checkRoom(dir string, changes []checkpoint.Change) error {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return nil // the file system does not say
	}
	const forRecords = 64 << 10
	block, needed := int64(disk.Bsize), int64(forRecords) //nolint:unconvert // narrower on macOS
	for _, c := range changes {
		needed += 1 << 10
		if c.After.Exists {
			needed += (c.After.Size/block + 1) * block
		}
	}
	free := disk.Bavail
	if os.Geteuid() == 0 {
		free = disk.Bfree
	}
	if uint64(needed/block) > free {
		return fmt.Errorf("%s needs %d MB more: %w", dir, 1+(needed-int64(free)*block)/1e6, unix.ENOSPC)
	}
	return nil
}

// carryOut calls save once the moves know what they will replace, and before they do.
func (m *Mover) carryOut(label string, save func() error) (o Outcome, err error) {
	moves, err := m.plan()
	defer closeAll(moves)
	if err == nil {
		err = save()
	}
	if err != nil {
		return o, err
	}
	for i, move := range moves {
		if err := move.Do(m.progress); err != nil && i > 0 && !errors.Is(err, changeset.ErrPartial) {
			return o, fmt.Errorf("%w: %w", changeset.ErrPartial, err)
		} else if err != nil {
			return o, err
		}
		if i == len(moves)-1 {
			o.Staying = move.Staying
		}
		o.Blocked = append(o.Blocked, move.Conflicts...)
	}
	point, err := checkpoint.TakeThorough(m.place, checkpoint.Rewind, label, m.progress)
	if err == nil {
		o.Undone, err = m.keepUndone()
	}
	if err != nil {
		return o, fmt.Errorf("%w: %w", changeset.ErrPartial, err)
	}
	o.Step = point.Step
	_ = m.clear() // the next move tries again
	return o, nil
}

func (m *Mover) plan() (moves []*changeset.Move, err error) {
	for _, part := range m.parts {
		set, err := changeset.Open(part)
		if errors.Is(err, changeset.ErrNone) {
			continue
		} else if err != nil {
			return moves, err
		}
		// It has gone if a move was killed as it ended.
		if err := os.MkdirAll(set.BeforeRoot(), 0o700); err != nil {
			return moves, err
		}
		move, err := set.Plan(changeset.Apply, func(string) bool { return true })
		if err != nil {
			return moves, err
		}
		moves = append(moves, move)
	}
	return moves, nil
}

func closeAll(moves []*changeset.Move) {
	for _, move := range moves {
		move.Close()
	}
}

func (m *Mover) clear() error {
	_ = os.Remove(filepath.Join(m.parts[1].State, labelFile)) // first, so that half a folder is never resumed
	return cmp.Or(tree.RemoveAll(m.parts[0].State), tree.RemoveAll(m.parts[1].State))
}

func (m *Mover) layOut(p *Plan) error {
	progress := treecopy.Show(m.progress, "fetching the earlier files")
	defer progress.Stop()
	outside := p.timeline.Outside()
	// Its name sorts first.
	n := 0
	for n < len(p.Changes) && outside.Name != "" && checkpoint.GitFolder(p.Changes[n].Path) == outside.Name {
		n++
	}
	if n > 0 {
		changes := slices.DeleteFunc(slices.Clone(p.Changes[:n]), func(c checkpoint.Change) bool { return c.Path == outside.Name })
		if err := m.layOutPart(p, m.parts[0], outside.CommonDir, outside.Name+"/", changes, progress); err != nil {
			return err
		}
	}
	return m.layOutPart(p, m.parts[1], m.place.Workspace, "", p.Changes[n:], progress)
}

// layOutPart makes the set for the tree at root, whose paths start with prefix in changes.
func (m *Mover) layOutPart(p *Plan, part *record.Run, root, prefix string, changes []checkpoint.Change, progress *treecopy.Progress) error {
	copyPath := changeset.ReplicaRoot(part, root)
	if err := cmp.Or(tree.CheckReal(root), os.MkdirAll(copyPath, 0o700)); err != nil {
		return err
	}
	wanted, err := tree.OpenRoot(copyPath)
	if err != nil {
		return err
	}
	defer wanted.Close()
	current, err := checkpoint.Unlocker(m.place, root)
	if err != nil {
		return err
	}
	defer current.Close()
	list := make([]snapshot.Change, len(changes))
	for i, c := range changes {
		path := strings.TrimPrefix(c.Path, prefix)
		var before snapshot.Stat
		if st, err := current.Lstat(path); err == nil && c.Before.Exists {
			before = snapshot.StatOf(&st)
		}
		list[i] = snapshot.NewChange(path, before, c.After.Stat())
		if err := p.fetch(wanted, path, c); err != nil {
			return fmt.Errorf("%s: %w", checkpoint.Display(c.Path), treecopy.Cause(err))
		}
		progress.Add(1, c.After.Size)
	}
	if err := current.Relock(); err != nil {
		return err
	}
	set, err := changeset.SealReplica(part, root, list, changeset.Journal{}, nil)
	if err != nil || len(changes) == 0 {
		return err
	}
	return p.fetchLaterObjects(set, prefix, changes)
}

// fetch writes a wanted version to path in a folder of ours.
func (p *Plan) fetch(into *tree.Root, path string, c checkpoint.Change) error {
	if !c.After.Exists {
		return nil
	} else if c.After.Mode.IsDir() {
		_, err := into.MakeFolder(path)
		return err
	}
	dirPath, name := tree.Split(path)
	dir, err := into.MakeFolder(dirPath)
	if err != nil {
		return err
	}
	// Build tools go by time. An old stamp would let what was built from a later version pass for current.
	attrs := treecopy.Attrs{Mtime: time.Now().UnixNano()}
	content, isWritten := p.written[c.Path]
	if !isWritten && (checkpoint.GitFolder(c.Path) != "" || !c.Before.Exists && p.touched[c.Path] == 1) {
		attrs.Mtime = c.After.Mtime
	}
	if c.After.Mode&fs.ModeSymlink != 0 {
		target, err := p.timeline.Content(c.After)
		if err != nil {
			return err
		}
		return treecopy.Link(target, dir, name, attrs)
	}
	fd, err := dir.Create(name, 0o600)
	if err != nil {
		return err
	}
	f := os.NewFile(uintptr(fd), name)
	if isWritten {
		_, err = f.WriteString(content)
	} else {
		err = p.timeline.Copy(f, c.After)
	}
	// The owner is not kept, so root's rewind must not hand out root's rights.
	if setID := tree.Perm(c.After.Mode) & treecopy.SetID; setID != 0 && os.Geteuid() != 0 {
		err = cmp.Or(err, unix.Fchmod(fd, 0o600|setID))
	}
	return cmp.Or(err, f.Close(), attrs.Set(dir, name))
}
