package rewind

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/git"
	"example.com/crate/internal/tree"
)

// What a move takes out of the workspace may be a person's work, of which there is
// no other copy. Checkpoints are bounded and will drop it, so it goes to a folder
// of its own, as plain files:
//
//	undone/ID/files/       the versions that were in the workspace
//	undone/ID/repository/  those that were in a repository outside it
//	undone/ID/NAME.from    the path of the folder that NAME's files came from

// undoneNames has a name for each of a Mover's parts.
var undoneNames = [2]string{"repository", "files"}

const fromSuffix = ".from"

// HoldsOnlyCopy reports whether one of those folders has a file that is not back in
// its place. When in doubt it says yes.
func HoldsOnlyCopy(undone string) bool {
	return slices.ContainsFunc(undoneNames[:], func(name string) bool {
		kept := filepath.Join(undone, name)
		if _, err := os.Lstat(kept); errors.Is(err, fs.ErrNotExist) {
			return false
		}
		from, err := os.ReadFile(kept + fromSuffix)
		return err != nil || changeset.HoldsMore(kept, string(from))
	})
}

// keepUndone moves what the parts have replaced to such a folder, and returns it, or "" if there is nothing.
func (m *Mover) keepUndone() (undone string, err error) {
	// It is put together beside the parts, so that a pruner never sees half of it.
	dir := filepath.Join(m.parts[1].State, "undone")
	// A move that was killed here may have left one.
	if undone, err = m.publish(dir); err != nil {
		return "", err
	}
	for i, part := range m.parts {
		set, err := changeset.Open(part)
		if errors.Is(err, changeset.ErrNone) {
			continue
		} else if err != nil {
			return undone, err
		}
		replaced := set.BeforeRoot()
		dropRefreshedIndexes(set)
		if !changeset.HoldsMore(replaced, set.Workspace) {
			continue
		}
		kept := filepath.Join(dir, undoneNames[i])
		err = state.WithParent(kept, func() error { return os.WriteFile(kept+fromSuffix, []byte(set.Workspace), 0o600) })
		if err != nil {
			return undone, err
		}
		if err := os.Rename(replaced, kept); err != nil {
			return undone, err
		}
	}
	published, err := m.publish(dir)
	return cmp.Or(published, undone), err
}

// publish gives dir, if it exists, its lasting place.
func (m *Mover) publish(dir string) (undone string, err error) {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	undone = filepath.Join(state.Folder(m.place.Home).Undone(), state.NewID(time.Now()))
	if err := state.WithParent(undone, func() error { return os.Rename(dir, undone) }); err != nil {
		return "", err
	}
	return undone, nil
}

// dropRefreshedIndexes lets go of each replaced index that had the same things staged.
func dropRefreshedIndexes(set *changeset.Set) {
	// A root that failed to open fails each read.
	replaced, _ := tree.OpenRoot(set.BeforeRoot())
	defer replaced.Close()
	root, _ := tree.OpenRoot(set.Workspace)
	defer root.Close()
	for _, c := range set.Changes {
		if !isIndex("/" + c.Path) {
			continue
		}
		was, _ := replaced.ReadFile(c.Path, c.Before.Size)
		now, _ := root.ReadFile(c.Path, c.After.Size)
		if git.SameStaged(string(was), string(now)) {
			_ = replaced.Remove(c.Path, c.Before.Mode)
		}
	}
}

// fetchLaterObjects adds, to what a part will replace, the loose objects that came with
// the steps. They stay in their repository, but once no ref leads to a commit or a stash, git gc drops it.
func (p *Plan) fetchLaterObjects(set *changeset.Set, prefix string, changes []checkpoint.Change) error {
	moving := map[string]bool{}
	for _, c := range changes {
		moving[checkpoint.GitFolder(c.Path)] = true
	}
	replaced, err := tree.OpenRoot(set.BeforeRoot())
	if err != nil {
		return err
	}
	defer replaced.Close()
	var fetched []string
	for path, earlier := range p.earlier {
		folder := checkpoint.GitFolder(path)
		dir, _ := tree.Split(path)
		if _, goes := p.moves[path]; folder == "" || !moving[folder] || !checkpoint.HoldsLooseObjects(dir) || earlier.Exists || goes {
			continue
		}
		if now := p.now(path); now.Kept() && now.Mode.IsRegular() {
			inPart := strings.TrimPrefix(path, prefix)
			if err := p.fetch(replaced, inPart, checkpoint.Change{Path: path, After: now}); err != nil {
				return err
			}
			fetched = append(fetched, inPart)
		}
	}
	return replaced.Sync(fetched)
}
