package changeset

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/crate/internal/document"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/treecopy"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// SealReplica stores the changes that a command made in a replica, less those
// that left an entry as it was. Of the journal, it fills in all but Held and Commits.
func SealReplica(run *record.Run, workspace string, changes []snapshot.Change, j Journal, progress io.Writer) (*Set, error) {
	j.Replica, j.Ended = filepath.Base(ReplicaRoot(run, workspace)), time.Now()
	s := &Set{Workspace: realPath(workspace), Changes: changes, Journal: j, run: run}
	if err := os.MkdirAll(s.BeforeRoot(), 0o700); err != nil {
		return nil, err
	}
	// Without the workspace there are no old versions to keep, but the new ones still count.
	if t, err := s.openTrees(); err == nil {
		defer t.close()
		s.keepVersions(t, progress)
	}
	return s, s.write(pending)
}

// realPath resolves the links that a hand-written plan may have in its workspace.
func realPath(workspace string) string {
	resolved, _ := filepath.EvalSymlinks(workspace)
	return cmp.Or(resolved, workspace)
}

// A Backup is the copy of a workspace that makes a direct run undoable.
type Backup struct {
	// Unread lists what could not be copied.
	Unread []string
	// Doubts, if set, picks the changes that must never be undone or redone. Seal
	// lists them in Doubted, and leaves their old versions for a person to fetch.
	Doubts  func(snapshot.Change) bool
	Doubted []string

	run   *record.Run
	start *snapshot.Snapshot
	// top is the workspace's own mode, which no snapshot has. It is 0 after a kill.
	top fs.FileMode
}

// NewBackup copies all of the workspace, .git too, but the folders that skip names.
// stopped is that of a treecopy.Copier.
func NewBackup(run *record.Run, workspace string, skip func(path string) bool, progress io.Writer, stopped func() bool) (*Backup, error) {
	workspace = realPath(workspace)
	s := &Set{Workspace: workspace, run: run}
	if err := cmp.Or(os.Mkdir(s.BeforeRoot(), 0o700), os.Mkdir(s.AfterRoot(), 0o700)); err != nil {
		return nil, err
	}
	t, err := s.openTrees()
	if err != nil {
		return nil, err
	}
	defer t.close()
	b := &Backup{run: run}
	if b.top, err = unlockTop(workspace); err != nil {
		return nil, err
	}
	if b.start, err = snapshot.Take(workspace, snapshot.Options{EnterGit: true, Skip: skip}); err != nil {
		return nil, err
	}
	t.copier.Stopped = stopped
	t.copier.Progress = treecopy.Show(progress, "copying the workspace for undo")
	defer t.copier.Progress.Stop()
	from, _ := t.workspace.Folder("") // both are open already
	to, _ := t.before.Folder("")
	b.Unread, err = t.copier.Tree(from, to, treecopy.Options{
		Backup: true,
		Skip:   func(path string, mode fs.FileMode) bool { return skip != nil && mode.IsDir() && skip(path) },
	})
	if err == nil {
		err = document.ReplaceWith(s.path(startFile), 0o600, b.start.Write)
	}
	if err != nil {
		_ = os.RemoveAll(s.BeforeRoot())
		return nil, err
	}
	return b, nil
}

// Seal stores what has changed since the backup, and drops the rest of the copy.
func (b *Backup) Seal(progress io.Writer) (*Set, error) { return b.seal(Journal{}, progress) }

// sealKilled does what a crate-exec that was killed left undone.
func sealKilled(run *record.Run) (*Set, error) {
	start, err := snapshot.ReadFile(filepath.Join(run.State, startFile))
	if err != nil {
		return nil, err
	}
	return (&Backup{run: run, start: start}).seal(Journal{Killed: true}, nil)
}

func (b *Backup) seal(j Journal, progress io.Writer) (*Set, error) {
	j.Ended = time.Now()
	s := &Set{Workspace: b.start.Root, Journal: j, run: b.run}
	var t *trees
	top, err := unlockTop(s.Workspace)
	if err == nil {
		t, err = s.openTrees()
	}
	if err != nil {
		return nil, fmt.Errorf("%w; the workspace's earlier state is in %s", err, s.BeforeRoot())
	}
	defer t.close()
	diff, err := compareUnlocking(t.workspace, b.start, snapshot.Options{EnterGit: true})
	if err == nil {
		s.Changes = slices.DeleteFunc(diff.Changes, b.leavesOut)
		if b.top != 0 && b.top != top {
			was, is := snapshot.Stat{Exists: true, Mode: b.top}, snapshot.Stat{Exists: true, Mode: top}
			s.Changes = slices.Insert(s.Changes, 0, snapshot.NewChange(".", was, is))
		}
		s.keepVersions(t, progress)
	}
	if err = cmp.Or(err, t.workspace.Relock()); err == nil {
		err = s.write(applied)
	}
	if err != nil {
		return nil, err
	}
	_ = os.Remove(s.path(startFile))
	if !slices.Contains(diff.Unreadable, ".") {
		b.dropUnchanged(s, slices.Concat(diff.Unreadable, b.Doubted))
	}
	return s, nil
}

func (b *Backup) leavesOut(c snapshot.Change) bool {
	if b.Doubts == nil || !b.Doubts(c) {
		return false
	}
	b.Doubted = append(b.Doubted, c.Path)
	return true
}

// keepVersions copies, for each change, the version that only the workspace has,
// and drops the changes whose versions are alike. A copy that fails is tried
// again before that version is replaced.
func (s *Set) keepVersions(t *trees, progress io.Writer) {
	t.copier.Progress = treecopy.Show(progress, "keeping the changed files")
	defer t.copier.Progress.Stop()
	s.Changes = slices.DeleteFunc(s.Changes, func(c snapshot.Change) bool {
		version, store, other := c.After, t.after, t.before
		if s.Journal.Replica != "" {
			version, store, other = c.Before, t.before, t.after
			// The run was long enough for an edit that kept the size and the time.
			if now, _ := stat(t.workspace, c.Path); !now.Mode.IsDir() && now != version {
				return false
			}
		}
		if t.checkUnchanged(c.Path, version) != nil {
			return false
		}
		if c.Kind == snapshot.Modified && c.Before.Mode == c.After.Mode && (t.sameContent(other, c.Path, version.Mode) ||
			isIndex(c.Path) && s.sameIndex(s.Workspace, s.BeforeRoot(), c.Path)) {
			return true
		}
		_ = t.keep(store, c.Path, version)
		return false
	})
}

func (s *Set) write(state byte) error {
	diff := snapshot.Diff{Root: s.Workspace, Changes: s.Changes}
	if err := document.ReplaceWith(s.path(changesFile), 0o600, diff.Write); err != nil {
		return fmt.Errorf("write %s: %w", s.path(changesFile), err)
	}
	return s.save(bytes.Repeat([]byte{state}, len(s.Changes)))
}

// dropUnchanged frees the copies that no undo needs. Those in a folder that can
// no longer be read stay, for a person to fetch.
func (b *Backup) dropUnchanged(s *Set, unreadable []string) {
	needed := map[string]bool{"": true}
	need := func(path string) {
		for ; !needed[path]; path, _ = tree.Split(path) {
			needed[path] = true
		}
	}
	for _, c := range s.Changes {
		need(c.Path)
	}
	for _, path := range unreadable {
		need(path)
	}
	b.start.Walk(func(dir, name string, _ snapshot.Stat) bool {
		path := tree.Join(dir, name)
		if !needed[path] {
			_ = os.RemoveAll(filepath.Join(s.BeforeRoot(), path))
		}
		return needed[path] && !slices.Contains(unreadable, path)
	})
}
