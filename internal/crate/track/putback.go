package track

import (
	"path/filepath"
	"slices"

	"example.com/crate/pkg/snapshot"
)

// dropPutBack leaves out the files that are as they were, but for the inode and
// ctime that putting them back gave them, and their copies in an --out folder.
func (t *Tracker) dropPutBack() {
	restored, copies := map[string]bool{}, map[string]bool{}
	for _, file := range t.PutBack {
		restored[file.Path] = true
		if file.Kept != "" && t.run.Dir != t.run.State {
			copies[filepath.Join(ownFolders(t.run)[1], file.Kept)] = true
		}
	}
	if len(restored) == 0 {
		return
	}
	t.Diff.Changes = slices.DeleteFunc(t.Diff.Changes, func(c snapshot.Change) bool {
		was, is := c.Before, c.After
		return copies[filepath.Join(t.Root, c.Path)] ||
			restored[c.Path] && was.Exists && is.Exists && was.Mode == is.Mode && was.Size == is.Size && was.Mtime == is.Mtime
	})
}
