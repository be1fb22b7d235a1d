// Package track does all that happens to files before and after a command. Begin
// makes the replica or the copy for undo, takes a snapshot and a checkpoint, and finds the secret
// and protected files. Finish puts protected files back, and writes fs-diff.json,
// the receipt and what show, apply and undo need.
package track

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"example.com/crate/internal/crate/cache"
	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/protect"
	"example.com/crate/internal/crate/replica"
	"example.com/crate/internal/crate/session"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// Options say how closely a run is followed.
type Options struct {
	// Command decides which protected files can be held read-only.
	Command []string
	// Label names the run's step on the timeline.
	Label   string
	Session session.Session
	// Watch is that of checkpoint.Options: for an agent, whose steps go to the Tracker's Recorder.
	Watch bool
	// Undoable keeps a copy of the workspace of a direct run.
	Undoable bool
	// NoDiff leaves fs-diff.json empty. It and the session's SkipIgnored give way
	// to a replica and to Undoable, which need every change.
	NoDiff bool
	// Progress is told how a long copy is going. It may be nil.
	Progress io.Writer
	// Stopped, if set, calls off a copy in Begin, which then fails with treecopy.ErrStopped.
	Stopped func() bool
	// NoView says why there is no mount view, or "". It waits for the sandbox to start.
	NoView func() string
}

// A Tracker follows one run.
type Tracker struct {
	// Root is where the command runs: the workspace or its replica.
	Root string
	// Excluded lists what was left out of the replica, relative to Root.
	Excluded []string
	// Secrets are the secret files in Root, and ReadOnly the protected files that
	// can be held so. Both are absolute.
	Secrets, ReadOnly []string
	// Unsearched names a folder, if any, that was not searched to its depth for secret files.
	Unsearched string
	// StandIns maps each git config file that holds a credential to a copy that does not.
	StandIns map[string]string
	Temp     session.Temp
	// Recorder takes a direct run's checkpoints, and Finish ends it. It is nil if the first could not be taken.
	Recorder *checkpoint.Recorder

	run     *record.Run
	plan    *plan.Plan
	options Options
	// before is Root before the command, and base the workspace when it was copied, if it was.
	before, base *snapshot.Snapshot
	// walkTime is how long before took, streams is from just then, and begun is when Begin returned.
	walkTime time.Duration
	streams  [3]snapshot.Stat
	begun    time.Time
	// listed holds every name that may be secret or protected. It is usually before.
	listed    *snapshot.Snapshot
	replica   *replica.Replica
	takenAway []replica.TakenAway
	backup    *changeset.Backup
	guard     *protect.Guard
	diff      *snapshot.Diff
	warnings  []string
	// records note the path of a cache, which releaseCache lets be pruned again.
	records      *cache.Records
	releaseCache func()

	mu sync.Mutex
	// restored lists the protected files put back so far.
	restored []record.PutBack
}

// Begin prepares the files for a command. Call Finish unless it fails.
func Begin(run *record.Run, p *plan.Plan, o Options) (*Tracker, error) {
	if p.Mode == plan.Replica || o.Undoable {
		o.NoDiff, o.Session.SkipIgnored = false, false
	}
	t := &Tracker{Root: p.Workspace, run: run, plan: p, options: o}
	t.releaseCache = cache.Hold(p, state.Holding(run.State))
	t.finishKilled()
	if err := t.copyAndSnapshot(); err != nil {
		t.returnCache()
		return nil, errors.Join(err, t.writeEmpty())
	}
	// Both only read the workspace, so each can have a core.
	saved := make(chan error, 1)
	go func() { saved <- t.beginCheckpoints() }()
	err := t.findGuarded()
	err = errors.Join(err, <-saved)
	if err == nil {
		err = t.makeFolders()
	}
	if err != nil {
		_, unfinished := t.Finish(Ended{})
		return nil, errors.Join(err, unfinished)
	}
	t.begun = time.Now()
	return t, nil
}

func (t *Tracker) copyAndSnapshot() error {
	if err := cache.Prepare(t.plan); err != nil {
		return err
	}
	own := ownFolders(t.run)
	walk := snapshot.Options{SkipIgnored: t.options.Session.SkipIgnored, Enter: protect.MayBe}
	if t.options.NoDiff {
		walk.Only = noteworthy
	}
	var err error
	if t.plan.Mode == plan.Replica {
		err = t.makeReplica(own)
	} else {
		walk.Skip = skipper(own[:1], t.Root)
		if t.options.Undoable {
			err = t.makeBackup(skipper(own, t.Root))
		}
	}
	if err == nil {
		t.records = cache.Lend(t.plan, t.Root, t.options.NoView)
		began := time.Now()
		t.streams = streams()
		t.before, err = snapshot.Take(t.Root, walk)
		t.walkTime = time.Since(began)
	}
	spareMemory(t.before)
	return err
}

func (t *Tracker) returnCache() {
	if t.records != nil {
		t.records.Return()
	}
	t.releaseCache()
}

// spareMemory keeps garbage from doubling what a huge tree takes. A snapshot
// holds few pointers, so collecting more often costs little. s may be nil.
func spareMemory(s *snapshot.Snapshot) {
	if s != nil && s.Len() > 100_000 {
		debug.SetGCPercent(15)
	}
}

// makeFolders makes the temp folder, and the missing folders that the plan lets the
// command write. It comes after the snapshot, so that one which is filled counts as created.
func (t *Tracker) makeFolders() (err error) {
	for _, dir := range t.plan.Filesystem.Create {
		if err := os.Mkdir(paths.Move(dir, t.plan.Workspace, t.Root), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("cannot make a folder that the plan lets the command write: %w", err)
		}
	}
	t.Temp, err = t.options.Session.MakeTemp(t.plan.Workspace)
	return err
}

// tidyFolders removes the temp folder, and the others if the command left them empty.
func (t *Tracker) tidyFolders() {
	if err := t.Temp.Remove(); err != nil {
		t.warn("the temp folder was left behind: %v", err)
	}
	for _, dir := range t.plan.Filesystem.Create {
		_ = syscall.Rmdir(paths.Move(dir, t.plan.Workspace, t.Root))
	}
}

// ownFolders gives the state folder and the run's --out folder.
func ownFolders(run *record.Run) []string {
	own := []string{string(state.Holding(run.State))}
	if run.Dir != run.State {
		own = append(own, run.Dir)
	}
	for i, dir := range own {
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			own[i] = resolved
		}
	}
	return own
}

// skipper tests a relative path for being one of dirs. It is nil if none is in the workspace.
func skipper(dirs []string, workspace string) func(path string) bool {
	var inside []string
	for _, dir := range dirs {
		if rel, ok := strings.CutPrefix(dir, workspace+"/"); ok {
			inside = append(inside, rel)
		}
	}
	if inside == nil {
		return nil
	}
	return func(path string) bool { return slices.Contains(inside, path) }
}

func (t *Tracker) makeBackup(skip func(path string) bool) (err error) {
	if t.backup, err = changeset.NewBackup(t.run, t.Root, skip, t.options.Progress, t.options.Stopped); err != nil {
		return fmt.Errorf("cannot copy the workspace to %s for undo: %w; make room there, or leave out --undoable", t.run.State, err)
	}
	if unread := t.backup.Unread; len(unread) > 0 {
		t.warn("undo cannot restore what could not be read: %s", text.Some(unread))
	}
	return nil
}

func (t *Tracker) warn(format string, args ...any) {
	t.warnings = append(t.warnings, fmt.Sprintf(format, args...))
}
