package pretool

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/internal/quellis/memory"
	"example.com/crate/pkg/snapshot"
)

// seenKey holds the time up to which the sandbox's runs have been judged.
const seenKey = "runs-seen"

func markSeen(state *memory.Session, now time.Time) error {
	return state.Put(seenKey, now.Format(time.RFC3339Nano))
}

// afterTool judges what the sandbox saw change since the last time, which takes
// in a background command that has ended meanwhile.
func (j Judge) afterTool(state *memory.Session) Verdict {
	now := time.Now()
	stamp, _ := state.Get(seenKey)
	since, err := time.Parse(time.RFC3339Nano, stamp)
	if err != nil { // the session's start went unseen, and the command has only just ended
		since = now.Add(-time.Minute)
	}
	var diffs []*snapshot.Diff
	var taken []string
	var faults []error
	for id, path := range ledger.Diffs(j.Set.Root, since) {
		first, err := state.Once("run:" + id) // hooks of parallel calls race for it
		faults = append(faults, stateFault(err))
		if !first {
			continue
		}
		if diff, err := readDiff(path); err != nil {
			faults = append(faults, fmt.Errorf("the changes of run %s were not checked: %w", id, err))
		} else {
			diff.Changes = slices.DeleteFunc(diff.Changes, func(c snapshot.Change) bool { // a later command took it back
				_, err := os.Lstat(filepath.Join(diff.Root, c.Path))
				return err != nil && c.Kind != snapshot.Deleted
			})
			diffs, taken = append(diffs, diff), append(taken, "run:"+id)
		}
	}
	v := j.Changes(diffs...)
	if slices.ContainsFunc(v.Findings, func(f Finding) bool { return !f.Met && !f.told }) {
		// One message had no room for all. The rest comes after the next command.
		for _, key := range taken {
			faults = append(faults, stateFault(state.Forget(key)))
		}
		now = since
	}
	faults = append(faults, stateFault(markSeen(state, now)))
	for _, err := range faults {
		v.warn(err)
	}
	return v
}

func readDiff(path string) (*snapshot.Diff, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return snapshot.ReadDiff(f)
}
