package ledger

import (
	"path"
	"slices"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/shell"
)

// A Site is the place of one check in its script. It is for a reader who has
// checkpoints from before and after the script, and none from between its commands.
type Site struct {
	// Dir is the folder in which the check ran.
	Dir string
	// Detour says that the script changed the source for the check and then changed
	// it again, as in "git stash; go test; git stash pop". No checkpoint holds what it saw.
	Detour bool

	rules *Rules
	at    position
}

// Site finds a check that Classify listed. skip counts the earlier ones of the same kind and command.
func (r *Rules) Site(script, dir, kind, command string, skip int) Site {
	actions := r.parse(script, dir).actions
	for i, a := range actions {
		if a.evidence == nil || a.evidence.Kind != kind || a.command != command {
			continue
		}
		if skip == 0 {
			return Site{Dir: a.dir, Detour: r.isDetour(actions[:i], actions[i+1:]), rules: r, at: a.position}
		}
		skip--
	}
	return Site{Dir: dir, rules: r}
}

func (r *Rules) isDetour(before, after []action) bool {
	stashed, written := 0, map[string]bool{}
	for _, a := range before {
		stashed += a.stash
		for _, w := range a.writes {
			if paths.Within(w.Path, r.root) && r.kindOf(path.Base(w.Path)).code {
				written[w.Path] = true
			}
		}
	}
	rewrites := func(w shell.Write) bool { return written[w.Path] || w.Op == shell.Restore && len(written) > 0 }
	return slices.ContainsFunc(after, func(a action) bool {
		return stashed > 0 && a.stash < 0 || a.checkout && len(written) > 0 || slices.ContainsFunc(a.writes, rewrites)
	})
}

// EditedBy names a source file that the script may have changed after the check,
// or is "". edits are what changed while the script ran.
func (s *Site) EditedBy(edits []checkpoint.Edit) string {
	return editedBy(s.rules, &checkpoint.Receipt{Edits: edits}, &s.at)
}
