package track

import (
	"path/filepath"
	"slices"

	"example.com/crate/internal/crate/protect"
	"example.com/crate/internal/crate/secretfile"
	"example.com/crate/internal/crate/stack"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

func noteworthy(name string) bool { return secretfile.MayBe(name) || protect.MayBe(name) }

// findGuarded notes the protected files, and lists the secret ones. A replica holds no secret.
func (t *Tracker) findGuarded() (err error) {
	t.listed = t.before
	if t.options.Session.SkipIgnored {
		// That snapshot left out the ignored folders, which may hold secret and protected files.
		bulky := func(path string) bool { return slices.Contains(stack.Folders.Bulky, filepath.Base(path)) }
		if t.listed, err = t.before.Retake(snapshot.Options{Only: noteworthy, Skip: bulky}); err != nil {
			return err
		}
	}
	if t.guard, err = protect.Begin(t.plan, t.Root, t.listed); err != nil {
		return err
	}
	t.ReadOnly = t.guard.ReadOnly(t.options.Command)
	if t.plan.Mode == plan.Replica {
		return nil
	}
	secrets, err := secretfile.Hide(t.Root, t.plan.Git, t.listed)
	for _, rel := range secrets {
		t.Secrets = append(t.Secrets, filepath.Join(t.Root, rel))
	}
	return err
}

// putBack restores the protected files. after may be nil.
func (t *Tracker) putBack(after *snapshot.Snapshot) ([]record.PutBack, error) {
	if t.guard == nil {
		return nil, nil
	}
	defer t.guard.Close()
	if t.listed != t.before {
		after, _ = t.listed.Again()
	}
	restored, err := t.guard.Restore(after, t.run)
	for _, file := range restored {
		t.run.Audit(file)
	}
	t.warnings = append(t.warnings, t.guard.Warnings()...)
	if err != nil {
		t.warn("protected files may still be changed: %v", err)
	}
	return restored, err
}

// dropPutBack leaves out the files that are as they were, but for the inode and
// ctime that putting them back gave them, and their copies in an --out folder.
func (t *Tracker) dropPutBack(putBack []record.PutBack) {
	restored, copies := map[string]bool{}, map[string]bool{}
	for _, file := range putBack {
		restored[file.Path] = true
		if file.Kept != "" && t.run.Dir != t.run.State {
			copies[filepath.Join(ownFolders(t.run)[1], file.Kept)] = true
		}
	}
	if len(restored) == 0 {
		return
	}
	t.diff.Changes = slices.DeleteFunc(t.diff.Changes, func(c snapshot.Change) bool {
		was, is := c.Before, c.After
		return copies[filepath.Join(t.Root, c.Path)] ||
			restored[c.Path] && was.Exists && is.Exists && was.Mode == is.Mode && was.Size == is.Size && was.Mtime == is.Mtime
	})
}
