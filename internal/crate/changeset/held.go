package changeset

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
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

// isMisspelt reports whether the path may be impossible to look up: the journal
// spells a byte that is not UTF-8 as "?".
func (h Held) isMisspelt() bool { return strings.Contains(h.Path, "?") }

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
		return (held.Reason == Protected || held.Reason == Excluded) && (held.isMisspelt() || t.onlyAfterHas(held.Path))
	})
}

// HoldsMore reports whether the folder kept has content that is not at the same
// path in the folder root. When in doubt it says yes.
func HoldsMore(kept, root string) bool {
	// A root that failed to open fails each read.
	workspace, _ := tree.OpenRoot(root)
	defer workspace.Close()
	after, _ := tree.OpenRoot(kept)
	defer after.Close()
	names, err := after.List("")
	return err != nil || slices.ContainsFunc(names, (&trees{workspace: workspace, after: after}).onlyAfterHas)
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

// KeepOnlyHeld frees most of a replica whose changes have all been applied, so
// that a few held files don't keep a whole project on the disk. The run can then
// no longer be undone. The caller makes sure that nobody is using it.
func KeepOnlyHeld(run *record.Run) error {
	s := Peek(run)
	if s == nil || s.Journal.Replica == "" || s.CanApply() || len(s.Journal.Commits) > 0 || slices.ContainsFunc(s.Journal.Held, Held.isMisspelt) {
		return nil
	}
	s, err := Open(run)
	if err != nil {
		return err
	}
	// The records go first, so that nothing asks for a version that is gone.
	s.Changes = nil
	if err := s.write(settled); err != nil {
		return err
	}
	_ = os.Chtimes(JournalPath(run), s.Journal.Ended, s.Journal.Ended) // or it would pass for the latest run
	whole := map[string]bool{}
	for _, held := range s.Journal.Held {
		for dir, _ := tree.Split(held.Path); dir != ""; dir, _ = tree.Split(dir) {
			whole[dir] = false
		}
	}
	for _, held := range s.Journal.Held {
		whole[held.Path] = true
	}
	return cmp.Or(removeAllBut(s.BeforeRoot(), "", nil), removeAllBut(s.AfterRoot(), "", whole))
}

// removeAllBut empties the folder dir of root. It leaves the entries that kept
// lists: whole if it says so, and else emptied in turn.
func removeAllBut(root, dir string, kept map[string]bool) error {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	for _, entry := range entries {
		path := tree.Join(dir, entry.Name())
		switch whole, listed := kept[path]; {
		case !listed:
			err = cmp.Or(err, tree.RemoveAll(filepath.Join(root, path)))
		case !whole && entry.IsDir():
			err = cmp.Or(err, removeAllBut(root, path, kept))
		}
	}
	return err
}
