package history

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/checkpoint/rewind"
	"example.com/crate/internal/crate/protect"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/record"
)

const (
	// stampFile is the pruner's lock. Its time says when pruning last began.
	stampFile = "pruned"
	// trashPrefix marks, in runs/ and workspaces/, a folder on its way out. One
	// rename takes it out of use, however long the removal lasts.
	trashPrefix = ".pruned-"
	// settle is longer than a run takes between making its folder and locking it.
	settle = time.Minute
)

// A store is the state folder as one pruner sees it.
type store struct {
	home    state.Folder
	discard bool
	report  *Report
	err     error
}

func (s *store) fail(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.err = cmp.Or(s.err, fmt.Errorf("cannot prune: %w", err))
	}
}

// folders lists the folders in dir whose names pass the test.
func (s *store) folders(dir string, test func(name string) bool) (paths []string) {
	entries, err := os.ReadDir(dir)
	s.fail(err)
	for _, entry := range entries {
		if entry.IsDir() && test(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// survey lists all that could be pruned, with a Reason on what must stay.
// CRATE_HOME may be a folder with other things in it, so only ours count.
func (s *store) survey() (items []Item) {
	for _, path := range s.folders(s.home.Runs(), isID) {
		items = append(items, s.measure(Item{Kind: kindRun, Path: path}))
	}
	for _, path := range s.folders(s.home.Workspaces(), state.IsWorkspaceKey) {
		if entries, _ := os.ReadDir(path); slices.ContainsFunc(entries, isCache) {
			items = append(items, s.measure(Item{Kind: kindCache, Path: path}))
		}
	}
	for _, path := range s.folders(s.home.Checkpoints(), state.IsWorkspaceKey) {
		items = append(items, s.measure(Item{Kind: kindCheckpoints, Path: path}))
	}
	for _, path := range s.folders(s.home.Undone(), isID) {
		items = append(items, s.measure(Item{Kind: kindUndone, Path: path}))
	}
	return items
}

func isCache(e fs.DirEntry) bool {
	return !slices.Contains([]string{state.IndexFile, state.GuardsDir, state.HiddenFile}, e.Name())
}

func isID(name string) bool {
	_, ok := state.ParseID(name)
	return ok
}

// lockFile is held by whoever uses the item, and written at each use.
func lockFile(item Item) string {
	switch item.Kind {
	case kindRun:
		return filepath.Join(item.Path, record.AuditFile)
	case kindCheckpoints:
		return filepath.Join(item.Path, checkpoint.InUseFile)
	}
	return filepath.Join(item.Path, state.IndexFile)
}

func lastUsed(item Item) time.Time {
	for _, path := range []string{filepath.Join(item.Path, checkpoint.HeadFile), lockFile(item), item.Path} {
		if info, err := os.Lstat(path); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

func (s *store) measure(item Item) Item {
	item.LastUsed = lastUsed(item)
	lock, reason := s.claim(item)
	_ = lock.Close()
	item.Reason, item.Bytes = reason, tree.DiskUse(item.Path)
	return item
}

// claim locks the item against use, or says why it must stay. The file may be nil.
func (s *store) claim(item Item) (lock *os.File, reason string) {
	switch {
	case item.Kind == kindUndone && rewind.HoldsOnlyCopy(item.Path):
		return nil, onlyCopy
	case item.Kind == kindCheckpoints && rewind.Unfinished(item.Path):
		return nil, unapplied
	}
	if info, err := os.Lstat(lockFile(item)); item.Kind == kindRun && (err != nil || info.Size() == 0) {
		if started, _ := state.ParseID(filepath.Base(item.Path)); time.Since(started).Abs() < settle {
			return nil, inUse
		}
	}
	lock, err := state.Open(lockFile(item), os.O_RDWR)
	if err == nil {
		if err = state.TryLock(lock, state.Exclusive); errors.Is(err, state.ErrLocked) {
			return lock, inUse
		}
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.fail(fmt.Errorf("lock %s: %w", item.Path, err))
		return lock, inUse
	}
	if item.Kind != kindRun || s.discard {
		return lock, ""
	}
	return lock, unsavedWork(runAt(item.Path))
}

func runAt(path string) *record.Run {
	return &record.Run{ID: filepath.Base(path), Dir: path, State: path}
}

// unsavedWork gives the reason to spare a run that has work which is nowhere else, or "".
func unsavedWork(run *record.Run) string {
	switch {
	case run.Unapplied():
		return unapplied
	case changeset.HoldsOnlyCopy(run), keepsPutBackFile(run):
		return onlyCopy
	}
	return ""
}

// keepsPutBackFile reports whether the run has a changed protected file that was
// not restored since. It goes by the files, as a run may be killed before it lists them.
func keepsPutBackFile(run *record.Run) bool {
	entries, _ := os.ReadDir(run.State)
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), "kept-") }) {
		return false
	}
	kept, err := protect.ListKept(run, nil)
	return err != nil || len(kept) > 0
}

// remove looks again, under the lock, at whether the item may go.
func (s *store) remove(item Item, why string) {
	lock, reason := s.claim(item)
	if (reason == "" || reason == onlyCopy) && !lastUsed(item).Equal(item.LastUsed) {
		reason = inUse
	}
	trash := filepath.Join(filepath.Dir(item.Path), trashPrefix+filepath.Base(item.Path))
	var err error
	if reason == "" && !s.report.DryRun {
		err = moveOut(item, trash)
	}
	if reason == onlyCopy && item.Kind == kindRun && !s.report.DryRun {
		s.fail(changeset.KeepOnlyHeld(runAt(item.Path)))
	}
	_ = lock.Close()
	item.Reason = cmp.Or(reason, why)
	switch {
	case reason != "":
		s.report.Spared = append(s.report.Spared, item)
	case err != nil:
		s.fail(err)
	default:
		s.report.Removed = append(s.report.Removed, item)
		if !s.report.DryRun {
			s.fail(tree.RemoveAll(trash))
		}
		if !s.report.DryRun && item.Kind == kindCheckpoints {
			s.removeBeside(item.Path)
		}
	}
}

// moveOut renames a run or a store of checkpoints, or the caches in a workspace's folder.
func moveOut(item Item, trash string) error {
	if item.Kind != kindCache {
		return os.Rename(item.Path, trash)
	}
	_ = os.Mkdir(trash, 0o700)
	entries, err := os.ReadDir(item.Path)
	for _, entry := range entries {
		path := filepath.Join(item.Path, entry.Name())
		// On a full disk, or if the folder is read-only, it is removed in place.
		if isCache(entry) && os.Rename(path, filepath.Join(trash, entry.Name())) != nil {
			err = cmp.Or(err, tree.RemoveAll(path))
		}
	}
	return err
}

func (s *store) emptyTrash() {
	for _, dir := range []string{s.home.Runs(), s.home.Workspaces(), s.home.Checkpoints(), s.home.Undone()} {
		for _, path := range s.folders(dir, func(name string) bool { return strings.HasPrefix(name, trashPrefix) }) {
			s.fail(tree.RemoveAll(path))
		}
	}
}

// compactIndexes drops pruned runs from the index of each idle workspace.
func (s *store) compactIndexes() {
	for _, dir := range s.folders(s.home.Workspaces(), state.IsWorkspaceKey) {
		lock, reason := s.claim(Item{Kind: kindCache, Path: dir})
		// A repository's guards serve all its work trees, so they may have no index to lock.
		guards := filepath.Join(dir, state.GuardsDir)
		if info, err := os.Lstat(guards); err == nil && reason == "" && (lock != nil || time.Since(info.ModTime()) > settle) {
			_ = os.Remove(guards) // it fails unless they are empty
			_ = os.Remove(dir)
		}
		if reason == "" && lock != nil {
			s.fail(state.Compact(dir, func(id string) bool {
				_, err := os.Lstat(s.home.Run(id))
				return errors.Is(err, fs.ErrNotExist)
			}))
		}
		_ = lock.Close()
	}
}
