package checkpoint

import (
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"example.com/crate/internal/crate/state"
	"example.com/crate/pkg/plan"
)

// peek finds what a checkpoint would, and saves nothing. With ids, it reads the changed files.
func (s *store) peek(l look, ids bool) ([]*update, error) {
	defer s.unlock()
	if err := s.lock(state.Shared); err != nil {
		return nil, err
	}
	if s.head.Seq == 0 {
		return nil, ErrNone
	}
	if ids {
		return s.identify(l)
	}
	return s.find(l, func(*roots, []*update) error { return nil })
}

// identify gives the source files that are not as the listing has them their ids.
func (s *store) identify(l look) ([]*update, error) {
	l.sourceOnly = true
	return s.find(l, func(r *roots, updates []*update) error { return reading{roots: r}.all(updates, nil) })
}

// TreeNow names the source files as they are now, as Step.Tree does for a checkpoint.
func TreeNow(p Place) (string, error) {
	s, err := openStore(p, false)
	if err != nil {
		return "", err
	}
	defer s.close()
	updates, err := s.peek(look{}, true)
	if err != nil {
		return "", err
	}
	s.head.countAll(updates)
	return s.head.tree(), nil
}

// A Checker compares receipts with a workspace as it is now. It reads the
// content of any file written since, and takes no id from git's index.
type Checker struct {
	place Place
	// timeline has the steps after checkpoint from, and now what changed since the last of them.
	timeline *Timeline
	from     int64
	now      *Step
}

// NewChecker prepares to look at the workspace, whose records are under home.
func NewChecker(home, workspace string, git *plan.Git) *Checker {
	return &Checker{place: Place{home, workspace, git}}
}

// Close releases the workspace.
func (c *Checker) Close() {
	if c.timeline != nil {
		c.timeline.Close()
	}
}

// nameOf is what a receipt calls a checkpoint.
func (h *head) nameOf(seq int64) string {
	return hex.EncodeToString(h.Name[:]) + "@" + strconv.FormatInt(seq, 10)
}

// Changed lists the source files whose content or mode is not what r recorded.
func (c *Checker) Changed(r *Receipt) (paths []string, err error) {
	_, number, isCheckpoint := strings.Cut(r.Listing, "@")
	if !isCheckpoint {
		return c.changedSinceReleased(r)
	}
	seq, _ := strconv.ParseInt(number, 10, 64)
	if c.timeline == nil || seq < c.from || seq > c.timeline.Latest() {
		if err := c.read(seq); err != nil {
			return nil, err
		}
	}
	t := c.timeline
	steps := t.Range(seq, t.Latest())
	if t.store.head.nameOf(seq) != r.Listing || int64(len(steps)) != t.Latest()-seq {
		return nil, fmt.Errorf("checkpoint %s is no longer kept: %w", r.Listing, fs.ErrNotExist)
	}
	for _, change := range Combine(append(slices.Clip(steps), c.now)) {
		was, is := change.Before.asSource(), change.After.asSource()
		if was != is {
			paths = append(paths, change.Path)
		}
	}
	return paths, nil
}

func (c *Checker) read(seq int64) error {
	t, err := readTimeline(c.place, seq)
	if err != nil {
		return err
	}
	if c.timeline == nil || c.timeline.store.head.Listing != t.store.head.Listing {
		if c.now, err = t.Pending(); err != nil {
			t.Close()
			return err
		}
	}
	c.Close()
	c.timeline, c.from = t, seq
	return nil
}

// Pending gives what has become of the source files since the newest checkpoint. It stores nothing.
func (t *Timeline) Pending() (*Step, error) {
	updates, err := t.store.identify(look{})
	if err != nil {
		return nil, err
	}
	now := &Step{}
	for _, u := range updates {
		now.Changes = append(now.Changes, u.change())
	}
	return now, nil
}

// sourceFile is what counts of a version when trees are compared.
type sourceFile struct {
	id   ID
	mode uint32
}

func (v Version) asSource() sourceFile {
	if !v.Source || !v.isFile() {
		return sourceFile{}
	}
	return sourceFile{v.ID, gitMode(v.Mode)}
}
