package checkpoint

import (
	"cmp"
	"io"
	"os"
	"slices"
	"sort"
	"time"

	"example.com/crate/internal/crate/state"
)

// Limits bound the history in one store. The workspace's latest state is always kept.
type Limits struct {
	MaxAge   time.Duration
	MaxBytes int64
	// Grace is how long a step of any size is kept.
	Grace time.Duration
}

// Trim drops the oldest steps of the store in dir, and the content that only they
// needed. That means writing the store anew, so it lets a quarter more gather first.
func Trim(dir string, l Limits) error {
	s, err := openStoreAt(Place{}, dir, false)
	if err != nil {
		return err
	}
	defer s.close()
	if err := cmp.Or(s.lock(state.Exclusive), s.checkLengths()); err != nil {
		return err
	}
	steps, err := s.steps(0)
	if err != nil || overdue(steps, Limits{l.MaxAge + l.MaxAge/4, l.MaxBytes + l.MaxBytes/4, l.Grace}) == 0 {
		return err
	}
	// The last of them stays as the state from which the others start.
	steps = steps[overdue(steps, l)-1:]
	steps[0].Number, steps[0].Kind, steps[0].Changes = 0, Outside, nil
	if err = s.rewrite(steps); err != nil {
		s.head = s.written
	}
	s.dropUnused()
	return err
}

// overdue counts the steps up to the last one with changes that is past the limits.
func overdue(steps []*Step, l Limits) int {
	const usualDifference = 16 << 10
	var bytes int64
	for i, step := range slices.Backward(steps) {
		for _, c := range step.Changes {
			bytes += int64(len(c.Path)) + 2*versionSize
			if c.After.stored.inPieces {
				bytes += usualDifference
			} else if c.Before.hasContent() {
				bytes += c.Before.Size
			}
		}
		age := time.Since(step.Time)
		if len(step.Changes) > 0 && (age > l.MaxAge || bytes > l.MaxBytes && age > l.Grace) {
			return i + 1
		}
	}
	return 0
}

// rewrite makes the next generation of the store's files, with just these steps.
func (s *store) rewrite(steps []*Step) (err error) {
	c := &compaction{lists: map[int64]int64{}}
	if c.from, err = s.openContent(os.O_RDONLY | os.O_CREATE); err != nil {
		return err
	}
	defer c.from.Close()
	s.head.Generation++
	if c.to.file, err = s.openContent(os.O_RDWR | os.O_CREATE | os.O_TRUNC); err != nil {
		return err
	}
	defer c.to.file.Close()
	eachInSteps := func(do func(*Version)) {
		for _, step := range steps {
			for i := range step.Changes {
				do(&step.Changes[i].Before)
				do(&step.Changes[i].After)
			}
		}
	}
	eachInSteps(c.need)
	s.known.merge(nil, func(e *entry) { c.need(&e.Version) })
	c.copyNeeded()
	eachInSteps(c.relocate)
	number := s.head.Listing.Number + 1
	s.head.Listing, err = writeListing(s.listingPath(number), number, func(add func(*entry)) {
		s.known.merge(nil, func(e *entry) {
			c.relocate(&e.Version)
			add(e)
		})
	})
	var data []byte
	for _, step := range steps {
		data = appendStep(data, step)
	}
	s.head.Steps, s.head.Content = int64(len(data)), c.to.end.Load()
	// The old files go next, so the new ones must be on the disk.
	if err = cmp.Or(err, c.err, writeAt(s.stepsPath(), data, 0), s.sync()); err != nil {
		return err
	}
	if err = s.commit(); err != nil {
		return err
	}
	return s.file.Sync()
}

// A compaction copies the stretches of a content file that are still needed.
type compaction struct {
	from *contentFile
	to   contentWriter
	// needed is sorted and merged by copyNeeded, and placed then has each one's new offset.
	needed []piece
	placed []int64
	// lists maps the old offset of each list of pieces to its new one.
	lists map[int64]int64
	err   error
}

func (c *compaction) pieces(v *Version) []piece {
	if !v.hasContent() || v.Size == 0 || c.err != nil {
		return nil
	}
	var pieces []piece
	pieces, c.err = piecesOf(c.from, *v)
	return pieces
}

func (c *compaction) need(v *Version) { c.needed = append(c.needed, c.pieces(v)...) }

func (c *compaction) copyNeeded() {
	slices.SortFunc(c.needed, func(a, b piece) int { return cmp.Compare(a.offset, b.offset) })
	var merged []piece
	for _, p := range c.needed {
		if last := len(merged) - 1; last >= 0 && p.offset <= merged[last].offset+merged[last].length {
			merged[last].length = max(merged[last].length, p.offset+p.length-merged[last].offset)
		} else {
			merged = append(merged, p)
		}
	}
	c.needed = merged
	buf := make([]byte, 1<<20)
	for _, p := range merged {
		offset := c.to.reserve(p.length)
		c.placed = append(c.placed, offset)
		n, err := io.CopyBuffer(io.NewOffsetWriter(c.to.file, offset), io.NewSectionReader(c.from, p.offset, p.length), buf)
		if err == nil && n < p.length {
			err = errContent
		}
		if c.err = cmp.Or(c.err, err); c.err != nil {
			return
		}
	}
}

func (c *compaction) relocate(v *Version) {
	if offset, done := c.lists[v.stored.offset]; done && v.stored.inPieces {
		v.stored.offset = offset
		return
	}
	var moved []piece
	for _, p := range c.pieces(v) {
		i := sort.Search(len(c.needed), func(i int) bool { return c.needed[i].offset > p.offset }) - 1
		moved = append(moved, piece{c.placed[i] + p.offset - c.needed[i].offset, p.length})
	}
	switch old := v.stored.offset; {
	case moved == nil:
	case v.stored.inPieces:
		v.stored.offset, c.err = c.to.add(appendPieces(nil, moved))
		c.lists[old] = v.stored.offset
	default:
		v.stored.offset = moved[0].offset
	}
}
