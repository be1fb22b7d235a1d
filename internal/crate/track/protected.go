package track

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/protect"
	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/internal/crate/secretfile"
	"example.com/crate/internal/crate/stack"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

func noteworthy(name string) bool { return secretfile.MayBe(name) || protect.MayBe(name) }

// finishKilled puts back what a run that was killed left behind. It comes first,
// so that no copy or snapshot takes that for the way things were.
func (t *Tracker) finishKilled() {
	restored, warnings, err := protect.FinishKilled(t.plan, t.run)
	t.notePutBack(restored)
	t.warnings = append(t.warnings, warnings...)
	if err != nil {
		t.warn("an earlier run was killed, and protected files may still be changed: %v", err)
	}
}

// searchedDepth is how far into a folder of build output an agent's command looks.
// That finds the copies that builds make, such as target/classes/.env.
const searchedDepth = 2

// listIgnored also covers the ignored folders, which may hold secret and protected files.
func (t *Tracker) listIgnored() (*snapshot.Snapshot, error) {
	return t.before.Retake(snapshot.Options{Only: noteworthy, Skip: func(path string) bool {
		names := strings.Split(path, "/")
		i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(stack.Folders.Bulky, name) })
		if i < 0 || slices.Contains(stack.Folders.Packages, names[i]) {
			return i >= 0
		}
		if len(names)-1-i < searchedDepth || noteworthy(names[len(names)-1]) {
			return false
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		t.Unsearched = strings.Join(names[:i+1], "/")
		return true
	}})
}

// findGuarded notes the protected files, and lists the secret ones. A replica holds no secret.
func (t *Tracker) findGuarded() (err error) {
	t.listed = t.before
	if t.options.Session.SkipIgnored {
		if t.listed, err = t.listIgnored(); err != nil {
			return err
		}
	}
	if t.guard, err = protect.Begin(t.plan, t.Root, t.listed); err != nil {
		return err
	}
	if t.backup != nil {
		t.guard.NoteSuspects()
		t.backup.Doubts = t.guard.Doubts
	}
	t.ReadOnly = t.guard.ReadOnly(t.options.Command)
	if t.plan.Mode == plan.Replica {
		return nil
	}
	secrets, err := secretfile.Hide(t.Root, t.plan.Git, t.listed)
	for _, rel := range secrets {
		t.Secrets = append(t.Secrets, filepath.Join(t.Root, rel))
	}
	return errors.Join(err, t.cleanGitConfigs())
}

// cleanGitConfigs writes a stand-in for each git config file that holds a credential.
func (t *Tracker) cleanGitConfigs() error {
	configs := t.guard.GitConfigs()
	if git := t.plan.Git; git != nil {
		configs = append(configs, git.CommonDir+"/config", git.Dir+"/config.worktree")
	}
	t.StandIns = map[string]string{}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(configs))) {
		if clean, found := secretfile.CleanGitConfig(path); found {
			standIn := filepath.Join(t.run.State, fmt.Sprint("git-config-", len(t.StandIns)+1))
			if err := os.WriteFile(standIn, clean, 0o600); err != nil {
				return err
			}
			t.StandIns[path] = standIn
		}
	}
	return nil
}

// Watch has the sandbox tell when the command may be writing, so that a
// protected file that changes at any other time is left alone.
func (t *Tracker) Watch(p *sandbox.Policy, hooks *sandbox.Hooks) {
	// A program that can't bear EINTR needs a way to do without.
	p.Witness = t.guard.Shared() && os.Getenv("CRATE_NO_WRITE_WATCH") != "1"
	hooks.Writing = t.guard.Writing
	started := hooks.Started
	hooks.Started = func(applied sandbox.Applied) {
		if applied.Masks {
			t.guard.Held(p.ReadOnly)
		}
		started(applied)
	}
}

// PutBackNow restores the protected files while the command goes on; see session.Run.
func (t *Tracker) PutBackNow(search bool) (restored []record.PutBack, err error) {
	var now *snapshot.Snapshot
	if search {
		now, err = t.listed.Again()
	}
	restored, failed := t.guard.Check(now, t.run)
	t.notePutBack(restored)
	return restored, errors.Join(err, failed)
}

func (t *Tracker) notePutBack(restored []record.PutBack) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, file := range restored {
		t.run.Audit(file)
	}
	t.restored = append(t.restored, restored...)
}

// putBack restores the protected files, and returns all that the run has put back. after may be nil.
func (t *Tracker) putBack(after *snapshot.Snapshot) ([]record.PutBack, error) {
	for _, standIn := range t.StandIns {
		_ = os.Remove(standIn)
	}
	if t.guard == nil {
		return t.restored, nil
	}
	if t.listed != t.before {
		after, _ = t.listed.Again()
	}
	restored, err := t.guard.Restore(after, t.run)
	t.notePutBack(restored)
	t.warnings = append(t.warnings, t.guard.Warnings()...)
	if err != nil {
		t.warn("protected files may still be changed: %v", err)
	}
	return t.restored, err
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
