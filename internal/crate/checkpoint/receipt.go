package checkpoint

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/document"
	"example.com/crate/internal/git"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// Schema names this version of receipt.json.
const Schema = "receipt.v1"

const (
	fileName = "receipt.json"
	maxSize  = 16 << 20
	maxEdits = 1000
)

// A Receipt is the state of a workspace's unignored files when a run ended.
type Receipt struct {
	Schema string `json:"schema"`
	Tree
	// Edits are the files that were written while the command ran.
	Edits []Edit `json:"edits,omitempty"`
	// MoreEdits says that Edits had to be cut short.
	MoreEdits bool `json:"more_edits,omitempty"`
	// Replica says that the command ran in a copy, where its Edits stayed.
	Replica bool `json:"replica,omitempty"`
	// Logs fingerprints the logs in an --out folder, which others may write later.
	Logs string `json:"logs,omitempty"`
}

// A Tree names the checkpoint that holds the workspace as the run left it.
type Tree struct {
	Listing string `json:"listing"`
	// Format is the hash function of its ids.
	Format git.Format `json:"format"`
	// Index and Files are in the receipts of earlier versions alone.
	Index string `json:"index,omitempty"`
	Files []File `json:"files,omitempty"`
}

// An Edit is a file written during a run.
type Edit struct {
	Path    string `json:"path"`
	Created bool   `json:"created,omitempty"`
	// Same says that the content ended as it began.
	Same bool `json:"same,omitempty"`
}

// Ran is what a receipt needs to know of a run.
type Ran struct {
	// Before and After are the snapshots of where the command ran.
	Before, After *snapshot.Snapshot
	// Original is, for a run in a replica, the workspace as the run ended.
	Original *snapshot.Snapshot
}

// WriteReceipt ties a run, whose logs are complete, to the checkpoint taken at its end.
func WriteReceipt(run *record.Run, p Place, at Point, in Ran) error {
	r := &Receipt{Schema: Schema, Tree: Tree{Listing: at.name, Format: git.SHA256}, Replica: in.Original != nil, Logs: logsMark(run)}
	judge := cover.New(p.Workspace, (*git.Repo)(p.Git))
	defer judge.Close()
	add := func(e Edit) {
		if r.MoreEdits || !isSource(judge, e.Path) {
			return
		}
		r.MoreEdits = len(r.Edits) == maxEdits
		if !r.MoreEdits {
			r.Edits = append(r.Edits, e)
		}
	}
	for c := range snapshot.Changes(in.Before, in.After) {
		if isFile(c.Before) || isFile(c.After) {
			add(Edit{Path: c.Path, Created: !c.Before.Exists, Same: at.rewritten[c.Path]})
		}
	}
	if r.Replica {
		// The copy was made before the first snapshot.
		started, _ := state.ParseID(run.ID)
		for e := range in.Original.All() {
			if isFile(e.Stat) && e.Ctime >= started.UnixNano() {
				add(Edit{Path: e.Path})
			}
		}
	}
	return document.ReplaceJSON(filepath.Join(run.State, fileName), r)
}

func isFile(st snapshot.Stat) bool { return Version{Mode: st.Mode, Exists: st.Exists}.isFile() }

func isSource(judge *cover.Judge, path string) bool {
	return GitFolder(path) == "" && judge.Source(path)
}

// Distrust follows a run that could write the state folder. No earlier receipt
// holds any longer, and the next checkpoint reads every file again.
func Distrust(p Place) error {
	err := os.RemoveAll(filepath.Join(state.Folder(p.Home).Workspace(p.Workspace), releasedDir))
	s, openErr := openStore(p, false)
	if openErr != nil {
		return err
	}
	defer s.close()
	if s.lock(state.Exclusive) != nil || s.head.Seq == 0 {
		return err // a damaged store begins anew, under another name
	}
	_, _ = rand.Read(s.head.Name[:]) // it never fails
	var updates []*update
	for c := s.known.all(); c.head.Exists; c.next() {
		if c.head.Kept() {
			u := &update{entry: c.head}
			u.ctime = 0
			updates = append(updates, u)
		}
	}
	return cmp.Or(err, s.update(updates))
}

func markOf(path string) string {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return ""
	}
	return fmt.Sprintf("%d:%d:%d", st.Ino, st.Size, st.Ctim.Nano())
}

func logsMark(run *record.Run) string {
	if run.Dir == run.State {
		return ""
	}
	return markOf(filepath.Join(run.Dir, record.StdoutFile)) + " " + markOf(filepath.Join(run.Dir, record.StderrFile))
}

// Read returns a run's receipt. The error wraps fs.ErrNotExist if the run has
// none, or if its logs are no longer those that it wrote.
func Read(run *record.Run) (*Receipt, error) {
	r := &Receipt{}
	path := filepath.Join(run.State, fileName)
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	err := document.ReadFile(path, Schema, maxSize, r)
	if err == nil && r.Logs != logsMark(run) {
		err = fmt.Errorf("the logs of run %s were replaced: %w", run.ID, fs.ErrNotExist)
	}
	return r, err
}
