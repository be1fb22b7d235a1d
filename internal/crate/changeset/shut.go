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

// CompareReplica finds the changes in a replica of which the command shut some
// folders. These stay open, for show and apply; the changes have their modes.
func CompareReplica(run *record.Run, start *snapshot.Snapshot) (*snapshot.Diff, error) {
	if _, err := openTop(start.Root); err != nil {
		return nil, err
	}
	root, err := tree.Open(start.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	o, err := newOpener(root, filepath.Join(run.State, "opened-in-replica"))
	if err != nil {
		return nil, err
	}
	return o.compare(start, snapshot.Options{})
}

// openTop lets us into a tree's top folder for good, and returns its mode then.
// Nobody could reach the tree, to undo anything, if it were shut again.
func openTop(path string) (fs.FileMode, error) {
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

// compare finds the changes since start, also in folders that the command shut.
func (o *opener) compare(start *snapshot.Snapshot, options snapshot.Options) (*snapshot.Diff, error) {
	for {
		// Take, not Again: an edit right after the run must show as later work.
		now, err := snapshot.Take(start.Root, options)
		if err != nil {
			return nil, err
		}
		diff, opened := snapshot.Compare(start, now), len(o.modes)
		for _, path := range diff.Unreadable {
			if err := o.open(path); err != nil {
				return nil, err
			}
		}
		if len(o.modes) > opened {
			continue
		}
		// Opening a folder may have made it look changed, or unchanged.
		changes := slices.DeleteFunc(diff.Changes, func(c snapshot.Change) bool { return o.modes[c.Path] != 0 })
		for path, mode := range o.modes {
			before, after := start.Lookup(path), now.Lookup(path)
			after.Mode = mode
			if after.Exists && !before.Same(after) {
				changes = append(changes, snapshot.NewChange(path, before, after))
			}
		}
		diff.Changes = changes
		if opened > 0 {
			slices.SortFunc(changes, func(a, b snapshot.Change) int {
				return slices.Compare(strings.Split(a.Path, "/"), strings.Split(b.Path, "/"))
			})
		}
		return diff, nil
	}
}
