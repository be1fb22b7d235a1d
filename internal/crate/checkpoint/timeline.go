package checkpoint

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"sort"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/tree"
)

// A Timeline is a place's checkpoints at one moment. It stays valid, and holds
// up nobody, while more are taken. It is not safe for concurrent use.
type Timeline struct {
	Place
	store   *store
	all     []*Step
	content *contentFile
}

// ReadTimeline reads every step. The error is ErrNone if there is no checkpoint.
func ReadTimeline(p Place) (*Timeline, error) { return readTimeline(p, 0) }

// readTimeline leaves out the steps up to checkpoint seq.
func readTimeline(p Place, seq int64) (*Timeline, error) {
	s, err := openStore(p, false)
	if err != nil {
		return nil, err
	}
	t := &Timeline{Place: p, store: s}
	if err = s.lock(state.Shared); err == nil {
		err = t.read(seq)
	}
	s.unlock()
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Timeline) read(seq int64) (err error) {
	s := t.store
	if s.head.Seq == 0 {
		return ErrNone
	}
	if err := s.checkLengths(); err != nil {
		return err
	}
	if t.all, err = s.steps(seq); err != nil || s.head.Content == 0 {
		return err
	}
	t.content, err = s.openContent(os.O_RDONLY)
	return err
}

func (s *store) steps(seq int64) ([]*Step, error) {
	data, err := mapFile(s.stepsPath(), s.head.Steps)
	if data == nil {
		return nil, err
	}
	defer unix.Munmap(data) //nolint:errcheck // it fails only for what is not mapped
	steps, ok := decodeSteps(data, seq)
	if !ok {
		return nil, damaged(s.stepsPath() + " is not as it was written")
	}
	return steps, nil
}

// Close releases the store.
func (t *Timeline) Close() {
	if t.content != nil {
		_ = t.content.Close()
	}
	t.store.close()
}

// All returns every checkpoint that is still kept, the oldest first.
func (t *Timeline) All() []*Step { return t.all }

// Steps returns the checkpoints that have a number.
func (t *Timeline) Steps() []*Step {
	return slices.DeleteFunc(slices.Clone(t.all), func(s *Step) bool { return s.Number == 0 })
}

// Latest is the Seq of the newest checkpoint.
func (t *Timeline) Latest() int64 { return t.store.head.Seq }

// Start returns the checkpoint with which the latest crate agent began.
func (t *Timeline) Start() (*Step, bool) {
	for _, s := range slices.Backward(t.all) {
		if s.Kind == Start {
			return s, true
		}
	}
	return nil, false
}

// Step finds a step by its number. The error says which there are.
func (t *Timeline) Step(number int64) (*Step, error) {
	steps := t.Steps()
	i, found := slices.BinarySearchFunc(steps, number, func(s *Step, n int64) int { return cmp.Compare(s.Number, n) })
	switch {
	case found:
		return steps[i], nil
	case number > 0 && number <= t.store.head.Step:
		return nil, fmt.Errorf("step %d is no longer kept; crate timeline lists those that are", number)
	case len(steps) == 0:
		return nil, fmt.Errorf("there is no step %d: nothing has changed in %s since its first checkpoint", number, t.Workspace)
	}
	return nil, fmt.Errorf("there is no step %d; crate timeline lists steps %d to %d", number, steps[0].Number, steps[len(steps)-1].Number)
}

// Range returns the checkpoints after the one with Seq after, up to the one with Seq upTo.
func (t *Timeline) Range(after, upTo int64) []*Step {
	index := func(seq int64) int { return sort.Search(len(t.all), func(i int) bool { return t.all[i].Seq > seq }) }
	return t.all[index(after):index(max(after, upTo))]
}

// Between returns what differs between two checkpoints, which are named by Seq.
func (t *Timeline) Between(after, upTo int64) []Change { return Combine(t.Range(after, upTo)) }

// Combine gives what steps did together, in the order of a walk.
func Combine(steps []*Step) []Change {
	var changes []Change
	at := map[string]int{}
	for _, s := range steps {
		for _, c := range s.Changes {
			if i, seen := at[c.Path]; seen {
				changes[i].After = c.After
			} else {
				at[c.Path] = len(changes)
				changes = append(changes, c)
			}
		}
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return !c.differs() })
	slices.SortFunc(changes, func(a, b Change) int { return ComparePaths(a.Path, b.Path) })
	return changes
}

// Current returns a path's version in the newest checkpoint.
func (t *Timeline) Current(path string) Version { return t.store.known.find(path) }

// Beneath yields what a folder holds in the newest checkpoint, at any depth.
func (t *Timeline) Beneath(dir string) iter.Seq2[string, Version] {
	return func(yield func(string, Version) bool) {
		c := t.store.known.from(dir)
		if c.head.path == dir {
			c.next()
		}
		for c.head.Exists && beneath(c.head.path, dir) && yield(strings.Clone(c.head.path), c.head.Version) {
			c.next()
		}
	}
}

// Named yields every known version of the files whose last name matches. One may come twice.
func (t *Timeline) Named(match func(name string) bool) iter.Seq2[string, Version] {
	return func(yield func(string, Version) bool) {
		offer := func(path string, v Version) bool {
			_, name := tree.Split(path)
			return !v.isFile() || !match(name) || yield(strings.Clone(path), v)
		}
		for c := t.store.known.all(); c.head.Exists; c.next() {
			if !offer(c.head.path, c.head.Version) {
				return
			}
		}
		for _, s := range t.all {
			if slices.ContainsFunc(s.Changes, func(c Change) bool { return !offer(c.Path, c.Before) }) {
				return
			}
		}
	}
}

// An OutsideRepository is the workspace's repository, where that lies outside it.
type OutsideRepository struct {
	// Name is the top-level name that it has in changes.
	Name string
	// CommonDir is its real path, and Dir that of the worktree's own git folder.
	CommonDir, Dir string
}

// Outside returns the repository outside the workspace. Its Name is "" if there is none.
func (t *Timeline) Outside() OutsideRepository {
	h := &t.store.head
	return OutsideRepository{h.outsideName(), h.Repository, h.GitDir}
}

// Copy writes the content of a kept file, or a link's target. It checks that
// against the id: after an error, what w got must be thrown away.
func (t *Timeline) Copy(w io.Writer, v Version) error {
	if v.hasContent() && v.Size == 0 {
		return nil
	} else if t.content == nil {
		return errContent
	}
	return copyContent(w, t.content, v)
}

// Content is Copy into memory.
func (t *Timeline) Content(v Version) (string, error) {
	var b bytes.Buffer
	if err := t.Copy(&b, v); err != nil {
		return "", err
	}
	return b.String(), nil
}

// Sync makes the store outlast a power cut. Taking a checkpoint does not wait for that.
func (t *Timeline) Sync() error { return t.store.sync() }

func (s *store) sync() error {
	entries, err := os.ReadDir(s.dir)
	for _, e := range entries {
		if f, openErr := os.Open(s.dir + "/" + e.Name()); openErr == nil {
			err = cmp.Or(err, f.Sync(), f.Close())
		}
	}
	return err
}
