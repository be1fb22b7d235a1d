package track

import (
	"slices"

	"example.com/crate/pkg/snapshot"
)

// dropPutBack leaves out the files that are as they were, but for the inode and
// ctime that putting them back gave them.
func (t *Tracker) dropPutBack() {
	restored := map[string]bool{}
	for _, file := range t.PutBack {
		restored[file.Path] = true
	}
	t.Diff.Changes = slices.DeleteFunc(t.Diff.Changes, func(c snapshot.Change) bool {
		was, is := c.Before, c.After
		return restored[c.Path] && was.Exists && is.Exists && was.Mode == is.Mode && was.Size == is.Size && was.Mtime == is.Mtime
	})
}
