package changeset

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/tree"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// CompareReplica finds the changes in a replica of which the command locked some
// folders. These stay unlocked, for show and apply; the changes have their modes.
func CompareReplica(run *record.Run, start *snapshot.Snapshot) (*snapshot.Diff, error) {
	if _, err := unlockTop(start.Root); err != nil {
		return nil, err
	}
	root, err := tree.OpenRoot(start.Root)
	if err != nil {
		return nil, err
	}
	defer root.Release()
	if err := root.UseJournal(filepath.Join(run.State, "opened-in-replica")); err != nil {
		return nil, err
	}
	return compareUnlocking(root, start, snapshot.Options{})
}

// unlockTop lets us into a tree's top folder for good, and returns its mode then.
// Nobody could reach the tree, to undo anything, if it were locked again.
func unlockTop(path string) (fs.FileMode, error) {
	const readable = 0o500
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	mode := info.Mode()
	if mode&readable != readable && os.Chmod(path, mode|readable) == nil {
		mode |= readable
	}
	return mode, nil
}

// compareUnlocking finds the changes since start, also in folders that the command locked.
func compareUnlocking(root *tree.Root, start *snapshot.Snapshot, options snapshot.Options) (*snapshot.Diff, error) {
	for {
		// Take, not Again: an edit right after the run must show as later work.
		now, err := snapshot.Take(start.Root, options)
		if err != nil {
			return nil, err
		}
		diff, unlocked := snapshot.Compare(start, now), len(root.Unlocked())
		for _, path := range diff.Unreadable {
			root.Unlock(path)
		}
		if len(root.Unlocked()) > unlocked {
			continue
		}
		// Unlocking a folder may have made it look changed, or unchanged.
		changes := slices.DeleteFunc(diff.Changes, func(c snapshot.Change) bool { return root.Unlocked()[c.Path] != 0 })
		for path, mode := range root.Unlocked() {
			before, after := start.Lookup(path), now.Lookup(path)
			after.Mode = mode
			if after.Exists && !before.Same(after) {
				changes = append(changes, snapshot.NewChange(path, before, after))
			}
		}
		diff.Changes = changes
		if unlocked > 0 {
			slices.SortFunc(changes, func(a, b snapshot.Change) int {
				return slices.Compare(strings.Split(a.Path, "/"), strings.Split(b.Path, "/"))
			})
		}
		return diff, nil
	}
}
