// Package changeset keeps both versions of everything that a run changed, and
// moves a workspace from one version to the other.
//
// Apply and undo are the same operation. Each entry of the workspace is
// recognised by its content as the old version, the new one or someone's later
// work, and is replaced whole by a rename. Neither version is ever the only copy,
// so an operation that was cut short can be run again, or run the other way.
package changeset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/crate/internal/document"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// What a run's state folder holds for this package.
const (
	changesFile  = "changes.json" // an fs-diff of the workspace
	journalFile  = "journal.json"
	startFile    = "start.json" // a snapshot, until an undoable run has ended
	unlockedFile = "opened"     // the journal of a tree.Root
	beforeDir    = "before"
	replicaDir   = "replica"
	afterDir     = "after"
)

// JournalSchema names this version of journal.json.
const JournalSchema = "journal.v1"

const maxJournal = 256 << 20

// A Journal says how far a run's changes are in the workspace.
type Journal struct {
	Schema string `json:"schema"`
	// Replica is the name of the folder, under replica/, that holds the new versions.
	Replica string    `json:"replica,omitempty"`
	Ended   time.Time `json:"ended"`
	// Killed means that the changes were found after the fact, later work included.
	Killed bool `json:"killed,omitempty"`
	// Held lists changes that apply leaves in the replica.
	Held []Held `json:"held,omitempty"`
	// Commits lists the work trees in the replica that have new commits.
	Commits []string `json:"commits,omitempty"`
	// States has one letter for each entry of changes.json.
	States string `json:"states"`
}

// The letters of Journal.States.
const (
	pending = 'p' // the workspace has the old version
	applied = 'a'
	moving  = 'm' // an apply or undo has begun: it may have either
	settled = 's' // there was nothing to do, so there is nothing to undo
)

// A Set is the changes of one run.
type Set struct {
	Workspace string
	// Changes give each entry's state in the workspace before the run, and its
	// state where the command ran.
	Changes []snapshot.Change
	Journal Journal

	run *record.Run
}

// ErrNone means that a run kept no versions.
var ErrNone = errors.New("the run kept no copy of its files")

// Peek reads a run's journal alone, or returns nil.
func Peek(run *record.Run) *Set {
	s := &Set{run: run}
	if s.readJournal() != nil {
		return nil
	}
	return s
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// Open reads the changes of a run that is over.
func Open(run *record.Run) (*Set, error) {
	s := &Set{run: run}
	if !exists(s.path(journalFile)) {
		if !exists(s.path(startFile)) {
			return nil, ErrNone
		}
		return sealKilled(run)
	}
	if err := s.readJournal(); err != nil {
		return nil, err
	}
	diff, err := snapshot.ReadDiffFile(s.path(changesFile))
	if err != nil {
		return nil, err
	}
	s.Workspace, s.Changes = diff.Root, diff.Changes
	if len(s.Journal.States) != len(s.Changes) || !filepath.IsAbs(s.Workspace) {
		return nil, fmt.Errorf("%s does not match %s", s.path(journalFile), changesFile)
	}
	return s, nil
}

func (s *Set) readJournal() error {
	s.Journal = Journal{}
	return document.ReadFile(s.path(journalFile), JournalSchema, maxJournal, &s.Journal)
}

func (s *Set) path(name string) string { return filepath.Join(s.run.State, name) }

// ReplicaRoot is where a run's replica of the workspace goes. It has the
// workspace's name, which tools take for the project's.
func ReplicaRoot(run *record.Run, workspace string) string {
	return filepath.Join(run.State, replicaDir, strings.ToValidUTF8(filepath.Base(workspace), "_"))
}

// JournalPath names a run's journal, which each apply and undo writes anew.
func JournalPath(run *record.Run) string { return filepath.Join(run.State, journalFile) }

// BeforeRoot is the folder that holds the old versions.
func (s *Set) BeforeRoot() string { return s.path(beforeDir) }

// AfterRoot is the folder that holds the new versions.
func (s *Set) AfterRoot() string {
	if s.Journal.Replica != "" {
		return ReplicaRoot(s.run, s.Journal.Replica)
	}
	return s.path(afterDir)
}

// Interrupted reports whether an apply or an undo stopped part of the way.
func (s *Set) Interrupted() bool { return s.has(moving) }

// CanApply reports whether some change is not in the workspace.
func (s *Set) CanApply() bool { return s.has(pending) || s.has(moving) }

// CanUndo reports whether some change is in the workspace by the run's doing.
func (s *Set) CanUndo() bool { return s.has(applied) || s.has(moving) }

func (s *Set) has(state byte) bool { return strings.IndexByte(s.Journal.States, state) >= 0 }

// save stores the states, and keeps the run from being pruned while it holds
// work that the workspace lacks.
func (s *Set) save(states []byte) error {
	next := *s
	next.Journal.Schema, next.Journal.States = JournalSchema, string(states)
	holds := next.Interrupted() || s.Journal.Replica != "" && next.CanApply() || len(s.Journal.Commits) > 0
	if holds && !s.run.Unapplied() {
		if err := s.run.SetUnapplied(true); err != nil {
			return err
		}
	}
	if next.Journal.States != s.Journal.States || s.Journal.Schema == "" {
		replace := document.ReplaceJSONDurably
		if s.Journal.Schema == "" {
			replace = document.ReplaceJSON // the first replaces nothing, and a run should not wait for the disk
		}
		if err := replace(s.path(journalFile), next.Journal); err != nil {
			return fmt.Errorf("write %s: %w", s.path(journalFile), err)
		}
	}
	s.Journal = next.Journal
	if holds {
		return nil
	}
	return s.run.SetUnapplied(false)
}

// Outline gives the changes with all that happened in a .git folder as one.
func (s *Set) Outline() []snapshot.Change {
	var outline []snapshot.Change
	for _, c := range s.Changes {
		folder := gitFolder(c.Path)
		if folder == "" || folder == c.Path {
			outline = append(outline, c)
		} else if len(outline) == 0 || outline[len(outline)-1].Path != folder {
			stat := snapshot.Stat{Exists: true, Mode: fs.ModeDir | 0o755}
			outline = append(outline, snapshot.NewChange(folder, stat, stat))
		}
	}
	return outline
}
