package change

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/crate/internal/shell"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/snapshot"
)

// OfDiff lists what really changed in a tree. The new text comes from the disk
// and the old from git, both only for the files that a rule asks about. A file
// that git brought has the same text before and after.
func OfDiff(diff *snapshot.Diff, commits *Commits, warn func(error)) (files []*File) {
	gone := map[uint64]snapshot.Change{}
	for _, c := range diff.Changes {
		if !c.After.Exists && c.Before.Inode != 0 {
			gone[c.Before.Inode] = c
		}
	}
	for _, c := range diff.Changes {
		if c.Last().Mode.IsDir() {
			continue
		}
		path := filepath.Join(diff.Root, c.Path)
		f := New(path, func() Texts {
			t, err := textsOf(diff.Root, c, commits)
			if err != nil {
				warn(err)
				return Texts{}
			}
			return t
		})
		if old, ok := gone[c.After.Inode]; ok && !c.Before.Exists && old.Before.Mtime == c.After.Mtime && old.Before.Size == c.After.Size {
			f.Kind, f.From = Carried, filepath.Join(diff.Root, old.Path)
		}
		if c.Kind == snapshot.Deleted {
			f.Kind = Deleted
		}
		files = append(files, f)
	}
	return files
}

func textsOf(root string, c snapshot.Change, commits *Commits) (t Texts, err error) {
	path := filepath.Join(root, c.Path)
	info, statErr := os.Lstat(path)
	if statErr != nil {
		return textsOfGone(path, c, commits), nil
	}
	t.After = shell.Unknown
	if dir, err := tree.Open(root); err == nil {
		defer dir.Close()
		if info.Mode()&fs.ModeSymlink != 0 {
			t.After, _ = dir.Readlink(c.Path) // which is what git stores
		} else if data, err := dir.ReadFile(c.Path, MaxText); err == nil {
			t.After = clean(string(data))
		}
	}
	if t.Before, err = commits.Edit(path, t.After, info.ModTime()); errors.Is(err, ErrNoRepository) {
		err = nil
	}
	if t.Before == "" && strings.TrimSpace(t.After) == "" && c.Kind == snapshot.Modified {
		t.Before = shell.Unknown // an untracked file was emptied
	}
	t.New = t.Added()
	return t, err
}

func textsOfGone(path string, c snapshot.Change, commits *Commits) (t Texts) {
	t.Before, _ = commits.Head(path)
	switch {
	case c.Kind != snapshot.Deleted: // it was written, but what with can no longer be told
		t.After, t.New = shell.Unknown, shell.Unknown
	case t.Before == "" && !commits.wasTracked(path): // no move of HEAD took it
		t.Before = shell.Unknown
	case t.Before != "" && commits.mergedAway(path):
		t.Before = ""
	}
	return t
}
