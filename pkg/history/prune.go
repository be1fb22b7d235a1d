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

	"example.com/crate/pkg/internal/state"
	"example.com/crate/pkg/internal/text"
)

// PruneSchema names this version of a Report.
const PruneSchema = "prune.v1"

// A Report is what crate prune --json prints.
type Report struct {
	Schema string `json:"schema"`
	DryRun bool   `json:"dry_run,omitempty"`
	// Removed and Spared hold what was due. The rest is not listed.
	Removed []Item `json:"removed"`
	Spared  []Item `json:"spared"`
}

// An Item is one run with its replica, or one workspace's caches.
type Item struct {
	// Kind is "run" or "cache".
	Kind     string    `json:"kind"`
	Path     string    `json:"path"`
	Bytes    int64     `json:"bytes"`
	LastUsed time.Time `json:"last_used"`
	// Reason is "age", "size" or "discarded" for what went, and "in_use" or
	// "unapplied" for what was spared.
	Reason string `json:"reason"`
}

const (
	kindRun   = "run"
	kindCache = "cache"
	inUse     = "in_use"
	unapplied = "unapplied"
)

// Prune removes what has gone unused for p.MaxAge, and then more until the
// rest fits p.MaxSize. Whatever is in use or holds unapplied changes stays.
// After a failure it carries on, and reports the first.
func Prune(home string, p Policy) (*Report, error) {
	return withStore(home, p, func(s *store) {
		now := time.Now()
		var rest []Item
		var total int64
		for _, item := range s.survey() {
			switch old := now.Sub(item.LastUsed) >= p.MaxAge || p.MaxAge == 0; {
			case item.Reason != "":
				if old || p.MaxSize == 0 {
					s.report.Spared = append(s.report.Spared, item)
				}
			case old:
				s.remove(item, "age")
			default:
				rest, total = append(rest, item), total+item.Bytes
			}
		}
		// Large and idle things go first, so that a thousand small records do
		// not make way for one replica.
		weight := func(item Item) float64 { return float64(item.Bytes) * math.Abs(now.Sub(item.LastUsed).Seconds()) }
		slices.SortStableFunc(rest, func(a, b Item) int { return cmp.Compare(weight(b), weight(a)) })
		for _, item := range rest {
			if p.unasked && now.Sub(item.LastUsed) < grace(item) {
				total -= item.Bytes
			}
		}
		for _, item := range rest {
			if (total > p.MaxSize || p.MaxSize == 0) && (!p.unasked || now.Sub(item.LastUsed) >= grace(item)) {
				s.remove(item, "size")
				total -= item.Bytes
			}
		}
	})
}

// grace is how long pruning that nobody asked for spares an item of any size:
// a run may yet be undone, and a cache is part of the work in hand.
func grace(item Item) time.Duration {
	if item.Kind == kindRun {
		return 24 * time.Hour
	}
	return time.Hour
}

// Discard removes the runs with these ids, unapplied changes and all, unless
// they are in use.
func Discard(home string, ids []string, dryRun bool) (*Report, error) {
	for _, id := range ids {
		_, valid := state.ParseID(id)
		if _, err := os.Lstat(filepath.Join(home, state.Runs, id)); !valid || err != nil {
			return nil, fmt.Errorf("no run has the id %s; crate log lists them", id)
		}
	}
	return withStore(home, Policy{DryRun: dryRun}, func(s *store) {
		s.discard = true
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			s.remove(s.measure(Item{Kind: kindRun, Path: filepath.Join(home, state.Runs, id)}), "discarded")
		}
	})
}

// withStore runs work as the only pruner of home.
func withStore(home string, p Policy, work func(*store)) (*Report, error) {
	s := &store{home: home, report: &Report{Schema: PruneSchema, DryRun: p.DryRun, Removed: []Item{}, Spared: []Item{}}}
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

// Lines tells a person what happened.
func (r *Report) Lines() []string {
	var runs, caches int
	var freed int64
	for _, item := range r.Removed {
		if freed += item.Bytes; item.Kind == kindRun {
			runs++
		} else {
			caches++
		}
	}
	verb := "removed"
	if r.DryRun {
		verb = "would remove"
	}
	lines := []string{fmt.Sprintf("%s %s and the caches of %s, %s", verb, text.Count(runs, "run"), text.Count(caches, "workspace"), byteSize(freed))}
	if len(r.Removed) == 0 {
		lines[0] = "nothing to remove"
	}
	for _, item := range r.Spared {
		name := filepath.Base(item.Path)
		switch {
		case item.Reason == unapplied:
			lines = append(lines, fmt.Sprintf("kept run %[1]s, whose changes are not applied: crate apply %[1]s, or crate prune --discard %[1]s", name))
		case item.Kind == kindRun:
			lines = append(lines, "kept run "+name+", which is in use")
		default:
			lines = append(lines, "kept the caches of "+name+", which are in use")
		}
	}
	return lines
}
