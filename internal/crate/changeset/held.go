package changeset

import (
	"io/fs"
	"slices"
	"strings"

	"example.com/crate/internal/tree"
	"example.com/crate/pkg/record"
)

// Held is a change that is never applied.
type Held struct {
	Path string `json:"path"`
	// Reason is "protected", "excluded", "git", "special" or "moved".
	Reason string `json:"reason"`
}

// The reasons for which a change is held.
const (
	Protected = "protected"
	Excluded  = "excluded"
	InGit     = "git"
	Special   = "special"
	// Moved is for the deletion of a file that went to a held path.
	Moved = "moved"
)

// HoldsOnlyCopy reports whether a run has a file that the workspace lacks, or has
// otherwise: one that apply leaves in the replica, or one that undo took out of
// the workspace, where it may have been a person's. When in doubt it says yes.
func HoldsOnlyCopy(run *record.Run) bool {
	if s := Peek(run); s == nil || len(s.Journal.Held) == 0 && !s.CanApply() {
		return false
	}
	s, err := Open(run)
	if err != nil {
		return true
	}
	// A root that failed to open fails each read.
	workspace, _ := tree.OpenRoot(s.Workspace)
	defer workspace.Close()
	after, _ := tree.OpenRoot(s.AfterRoot())
	defer after.Close()
	t := &trees{workspace: workspace, after: after}
	for i, c := range s.Changes {
		if s.Journal.States[i] == pending && !c.After.Mode.IsDir() && t.onlyAfterHas(c.Path) {
			return true
		}
	}
	return slices.ContainsFunc(s.Journal.Held, func(held Held) bool {
		// The journal spells a byte that is not UTF-8 as "?", so such a name can't be looked up.
		return (held.Reason == Protected || held.Reason == Excluded) && (strings.Contains(held.Path, "?") || t.onlyAfterHas(held.Path))
	})
}

// onlyAfterHas reports whether the new version at path has content that the workspace lacks.
func (t *trees) onlyAfterHas(path string) bool {
	version, err := stat(t.after, path)
	switch {
	case err != nil:
		return true
	case !version.Exists || version.Mode.Type() == fs.ModeIrregular:
		return false
	case !version.Mode.IsDir():
		return !t.sameContent(t.after, path, version.Mode)
	}
	names, err := t.after.List(path)
	return err != nil || slices.ContainsFunc(names, func(name string) bool { return t.onlyAfterHas(path + "/" + name) })
}
