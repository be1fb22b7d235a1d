package track

import (
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/crate/protect"
	"example.com/crate/internal/crate/replica"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

func (t *Tracker) makeReplica(own []string) (err error) {
	t.Root = changeset.ReplicaRoot(t.run, t.plan.Workspace)
	// The command will know the replica by its real path, and write that into files.
	if rest, ok := strings.CutPrefix(t.Root, string(state.Holding(t.run.State))); ok {
		t.Root = own[0] + rest
	}
	if t.replica, err = replica.Make(t.plan, t.Root, own, t.options.Progress, t.options.Stopped); err == nil {
		err = t.run.SetUnapplied(true)
	}
	if err != nil {
		_ = tree.RemoveAll(filepath.Dir(t.Root))
		return fmt.Errorf("cannot make the replica in %s: %w", t.run.State, err)
	}
	t.base, t.Excluded, t.warnings = t.replica.Base, t.replica.Excluded, t.replica.Warnings
	t.run.Audit(record.ReplicaMade{Path: t.Root, Excluded: t.Excluded[:min(len(t.Excluded), maxAudited)]})
	return nil
}

// maxAudited bounds the audit trail's list of excluded paths.
const maxAudited = 1000

// noteTakenAway remembers what putting back took out of a replica. seen is from before that.
func (t *Tracker) noteTakenAway(seen *snapshot.Snapshot, putBack []record.PutBack) {
	if t.replica == nil || seen == nil {
		return
	}
	for _, file := range putBack {
		if left := seen.Lookup(file.Path); left.Exists && file.Kept != "" {
			change := snapshot.NewChange(file.Path, snapshot.Stat{}, left)
			t.takenAway = append(t.takenAway, replica.TakenAway{Change: change, Copy: filepath.Join(t.run.Dir, file.Kept)})
		}
	}
}

// sealReplica works out what apply will bring into the workspace.
func (t *Tracker) sealReplica(after *snapshot.Snapshot) error {
	rewrote, warnings := t.replica.Rehome(after, t.diff.Changes)
	t.warnings = append(t.warnings, warnings...)
	if rewrote {
		after, err := after.Again()
		if err != nil {
			return err
		}
		t.diff = snapshot.Compare(t.before, after)
	}
	if len(t.diff.Unreadable) > 0 {
		diff, err := changeset.CompareReplica(t.run, t.before)
		if err != nil {
			return err
		}
		t.diff = diff
	}
	journal := changeset.Journal{Commits: t.replica.NewCommits(t.diff.Changes)}
	var changes []snapshot.Change
	held := map[string]bool{}
	hold := func(path, reason string) {
		held[path] = true
		journal.Held = append(journal.Held, changeset.Held{Path: strings.ToValidUTF8(path, "?"), Reason: reason})
	}
	rules := holdRules{t.replica.Excludes(), protect.Linked(t.plan.Workspace, t.plan.Git)}
	for _, c := range t.diff.Changes {
		if dir, _ := tree.Split(c.Path); held[dir] {
			held[c.Path] = true
		} else if reason := rules.reason(c); reason != "" {
			hold(c.Path, reason)
		} else if base := t.replica.Base.Lookup(c.Path); base.Exists || c.After.Exists {
			if !c.After.Mode.IsDir() {
				c.After.Mode &^= fs.ModeSetuid | fs.ModeSetgid
			}
			changes = append(changes, snapshot.NewChange(c.Path, base, c.After))
		}
	}
	moved := t.replica.MovedToHeld(t.diff.Changes, held, t.takenAway)
	changes = slices.DeleteFunc(changes, func(c snapshot.Change) bool { return moved[c.Path] })
	for _, path := range slices.Sorted(maps.Keys(moved)) {
		hold(path, changeset.Moved)
	}
	set, err := changeset.SealReplica(t.run, t.plan.Workspace, changes, journal, t.options.Progress)
	if err != nil {
		return err
	}
	// A file that was rewritten with the same bytes is no change here either.
	kept := set.Changes
	t.diff.Changes = slices.DeleteFunc(t.diff.Changes, func(c snapshot.Change) bool {
		if len(kept) > 0 && kept[0].Path == c.Path {
			kept = kept[1:]
			return false
		}
		return !held[c.Path]
	})
	return nil
}

type holdRules struct {
	excludes func(path string, mode fs.FileMode) bool
	linked   func(path string) bool
}

// reason says why a change never reaches the workspace, or "".
func (r holdRules) reason(c snapshot.Change) string {
	_, name := tree.Split(c.Path)
	sameName := func(other string) bool { return strings.EqualFold(name, other) } // as macOS sees it
	switch {
	case sameName(".git"):
		return changeset.InGit
	case protect.Covers(c.Path), r.linked(c.Path),
		// A link named .claude would decide what .claude/settings.json is.
		c.After.Mode.Type() == fs.ModeSymlink && name[0] == '.' && protect.MayBe(name),
		// The ignore files decide what the next replica holds.
		name == c.Path && slices.ContainsFunc(replica.IgnoreFiles[:], sameName):
		return changeset.Protected
	case r.excludes(c.Path, c.Last().Mode):
		return changeset.Excluded
	case c.After.Mode.Type() == fs.ModeIrregular:
		return changeset.Special
	}
	return ""
}
