package history

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/crate/internal/crate/state"
)

// Prune removes what has gone unused for p.MaxAge, and then more until the
// rest fits p.MaxSize. Whatever is in use, or holds work that is nowhere else, stays.
// After a failure it carries on, and reports the first.
func Prune(home string, p Policy) (*Report, error) {
	return withStore(home, p, func(s *store) {
		s.trimCheckpoints(p)
		now := time.Now()
		var rest []Item
		var total int64
		for _, item := range s.survey() {
			switch old := now.Sub(item.LastUsed) >= p.MaxAge || p.MaxAge == 0; {
			case item.Reason != "" && item.Reason != onlyCopy: // remove keeps such a copy, and frees what it can
				if old || p.MaxSize == 0 {
					s.report.Spared = append(s.report.Spared, item)
				}
			case old:
				s.remove(item, "age")
			case !p.unasked || now.Sub(item.LastUsed) >= grace(item):
				rest, total = append(rest, item), total+item.Bytes
			}
		}
		// Large and idle things go first, so that a thousand small records do
		// not make way for one replica.
		weight := func(item Item) float64 { return float64(item.Bytes) * math.Abs(now.Sub(item.LastUsed).Seconds()) }
		slices.SortStableFunc(rest, func(a, b Item) int { return cmp.Compare(weight(b), weight(a)) })
		for _, item := range rest {
			if total > p.MaxSize || p.MaxSize == 0 {
				s.remove(item, "size")
				total -= item.Bytes
			}
		}
	})
}

// grace is how long pruning that nobody asked for spares an item of any size:
// a run may yet be undone, and a cache is part of the work in hand.
func grace(item Item) time.Duration {
	if item.Kind != kindCache {
		return 24 * time.Hour
	}
	return time.Hour
}

// Discard removes the runs with these ids, whole or short, unapplied changes and all, unless
// they are in use.
func Discard(home string, ids []string, dryRun bool) (*Report, error) {
	ids = slices.Clone(ids)
	for i, ref := range ids {
		id, err := state.Folder(home).Resolve(ref)
		if id == "" {
			return nil, cmp.Or(err, fmt.Errorf("no run has the id %s; crate log lists them", ref))
		}
		ids[i] = id
	}
	return withStore(home, Policy{DryRun: dryRun}, func(s *store) {
		s.discard = true
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			s.remove(s.measure(Item{Kind: kindRun, Path: state.Folder(home).Run(id)}), "discarded")
		}
	})
}

// withStore runs work as the only pruner of home.
func withStore(home string, p Policy, work func(*store)) (*Report, error) {
	s := &store{home: state.Folder(home), report: &Report{Schema: PruneSchema, DryRun: p.DryRun, Removed: []Item{}, Spared: []Item{}}}
	if p.DryRun {
		work(s)
		return s.report, s.err
	}
	stamp, err := state.Open(filepath.Join(home, stampFile), os.O_RDWR|os.O_CREATE)
	if errors.Is(err, fs.ErrNotExist) {
		return s.report, nil // nothing has run yet
	} else if err != nil {
		return nil, fmt.Errorf("cannot prune: %w", err)
	}
	defer stamp.Close()
	if !p.unasked {
		state.Lock(stamp, state.Exclusive)
	} else if state.TryLock(stamp, state.Exclusive) != nil {
		return s.report, nil
	}
	s.emptyTrash() // what a killed pruner left
	work(s)
	s.compactIndexes()
	return s.report, s.err
}
