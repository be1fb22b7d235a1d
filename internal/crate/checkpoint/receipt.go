// Package checkpoint records the state of the tree at the end of a run, so that
// the run's outcome can later be tied to exactly that source.
//
// A receipt names a listing, shared by many runs, and holds the files that
// differ from it. All of it lives in the state folder, out of a confined
// command's reach. Git's index is within that reach, so it only seeds the
// listing of a workspace in which nothing has run yet.
package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/document"
	"example.com/crate/internal/git"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// Schema names this version of receipt.json.
const Schema = "receipt.v1"

const (
	fileName   = "receipt.json"
	treesDir   = "trees"
	latestName = "latest.json"
	maxSize    = 16 << 20
	// maxFiles is how many files may differ from the listing before a new one is made.
	maxFiles = 200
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

// A Tree is a listing, and the files that differ from it in its order.
type Tree struct {
	Listing string     `json:"listing"`
	Format  git.Format `json:"format"`
	// Index fingerprints git's index, which need not be read again while it stays the same.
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

// Run is what Write needs to know of a run.
type Run struct {
	// Root is where the command ran: the workspace or its replica.
	Root string
	// Before and After are the snapshots of Root, or nil if none were taken.
	Before, After *snapshot.Snapshot
	// Base is the snapshot of the workspace from which a replica was made.
	Base *snapshot.Snapshot
	// Protected says that the command could reach none of the run's records.
	Protected bool
}

// Write records the tree for a run that has ended and whose logs are complete.
// A run without snapshots or protection gets no receipt.
func Write(run *record.Run, p *plan.Plan, in Run) error {
	home := string(state.Holding(run.State))
	dir := filepath.Join(record.WorkspaceDir(home, p.Workspace), treesDir)
	if !in.Protected && slices.ContainsFunc(p.Filesystem.Write, func(w string) bool { return paths.Within(home, w) || paths.Within(w, home) }) {
		// The command could have forged any receipt. None holds without its listing.
		return wrap(os.RemoveAll(dir))
	}
	if !in.Protected || in.Before == nil || in.After == nil {
		return nil
	}
	r := &Receipt{Schema: Schema, Replica: in.Root != p.Workspace, Logs: logsMark(run)}
	if err := r.take(run, p, in, dir); err != nil {
		return wrap(err)
	}
	return wrap(document.ReplaceJSON(filepath.Join(run.State, fileName), r))
}

func wrap(err error) error {
	if err != nil {
		return fmt.Errorf("this run has no receipt: %w", err)
	}
	return nil
}

func (r *Receipt) take(run *record.Run, p *plan.Plan, in Run, dir string) (err error) {
	now, started := in.After, in.Before.Started()
	if r.Replica {
		// The copy was made before the first snapshot.
		started, _ = state.ParseID(run.ID)
		if now, err = in.Base.Retake(snapshot.Options{SkipIgnored: true}); err != nil {
			return err
		}
	}
	s, err := newScanner(p.Workspace, p.Git, now)
	if err != nil {
		return err
	}
	defer s.root.Close()
	s.budget = &budget{files: hashFiles, bytes: hashBytes}

	var latest Receipt
	var listing string
	if document.ReadFile(filepath.Join(dir, latestName), Schema, maxSize, &latest) == nil {
		listing, err = openListing(dir, latest.Listing)
		defer pageOut(listing)
	}
	same := map[string]bool{}
	r.Tree = latest.Tree
	if r.Listing == "" || err != nil {
		err = r.seed(s, dir, firstRun(run, p.Workspace), started)
	} else {
		err = r.update(s, dir, listing, func(old, now File) {
			if old.ID != "" && old.ID == now.ID && old.describes(in.Before.Lookup(now.Path)) {
				same[now.Path] = true
			}
		})
	}
	if err != nil {
		return err
	}
	r.noteEdits(s, in, same, started)
	if r.Listing == latest.Listing && r.Index == latest.Index && slices.Equal(r.Files, latest.Files) {
		return nil
	}
	return document.ReplaceJSON(filepath.Join(dir, latestName), Receipt{Schema: Schema, Tree: r.Tree})
}

func firstRun(run *record.Run, workspace string) bool {
	for other := range record.Recent(string(state.Holding(run.State)), workspace) {
		if other.ID != run.ID {
			return false
		}
	}
	return true
}

// seed makes a workspace's first listing.
func (t *Tree) seed(s *scanner, dir string, first bool, started time.Time) (err error) {
	mark, written := indexMark(s.git)
	s.format, s.checkTracked = git.SHA1, true
	if s.git != nil {
		s.format = s.git.Format()
	}
	s.trustIndex = first && written < started.UnixNano()
	*t = Tree{Format: s.format, Index: mark}
	t.Listing, err = writeListing(dir, func(add func(File)) {
		s.scan(&cursor{}, func(_, now File) { add(now) })
	})
	return err
}

// update brings t up to the snapshot, and tells changed of each file that it looked at anew.
func (t *Tree) update(s *scanner, dir, listing string, changed func(old, now File)) (err error) {
	mark, _ := indexMark(s.git)
	s.format, s.checkTracked, t.Index = t.Format, mark != t.Index, mark
	known := t.Files
	// Of two entries for a path, the newer stays.
	files := append(s.changes(listing, known, changed), known...)
	slices.SortStableFunc(files, func(a, b File) int { return comparePaths(a.Path, b.Path) })
	t.Files = slices.CompactFunc(files, func(a, b File) bool { return a.Path == b.Path })
	// JSON would alter a name that is not UTF-8.
	if len(t.Files) <= maxFiles && !slices.ContainsFunc(t.Files, func(f File) bool { return !utf8.ValidString(f.Path) }) {
		return nil
	}
	t.Files = nil
	t.Listing, err = writeListing(dir, func(add func(File)) {
		kept := newCursor(listing, known)
		s.scan(newCursor(listing, known), func(_, now File) {
			for ; kept.head.exists() && comparePaths(kept.head.Path, now.Path) <= 0; kept.next() {
				if kept.head.Path != now.Path {
					add(kept.head)
				}
			}
			if now.exists() {
				add(now)
			}
		})
		for ; kept.head.exists(); kept.next() {
			add(kept.head)
		}
	})
	return err
}

// noteEdits lists the files written since the run began, by anyone.
func (r *Receipt) noteEdits(s *scanner, in Run, same map[string]bool, started time.Time) {
	add := func(e Edit) {
		if r.MoreEdits || s.ignored(e.Path, false) && !s.index().Tracked(e.Path) {
			return
		}
		r.MoreEdits = len(r.Edits) == maxEdits
		if !r.MoreEdits {
			r.Edits = append(r.Edits, e)
		}
	}
	for c := range snapshot.Changes(in.Before, in.After) {
		if r.MoreEdits {
			return
		}
		if (isFile(c.Before) || isFile(c.After)) && filepath.Base(c.Path) != ".git" {
			add(Edit{Path: c.Path, Created: !c.Before.Exists, Same: same[c.Path] && !r.Replica})
		}
	}
	if r.Replica {
		for e := range s.snapshot.All() {
			if isFile(e.Stat) && e.Ctime >= started.UnixNano() {
				add(Edit{Path: e.Path})
			}
		}
	}
}

// indexMark fingerprints git's index and says when it was written.
func indexMark(g *git.Repo) (mark string, written int64) {
	if g == nil {
		return "", 0
	}
	return markOf(filepath.Join(g.Dir, "index"))
}

func markOf(path string) (mark string, written int64) {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return "", 0
	}
	return fmt.Sprintf("%d:%d:%d", st.Ino, st.Size, st.Ctim.Nano()), st.Ctim.Nano()
}

func logsMark(run *record.Run) string {
	if run.Dir == run.State {
		return ""
	}
	stdout, _ := markOf(filepath.Join(run.Dir, record.StdoutFile))
	stderr, _ := markOf(filepath.Join(run.Dir, record.StderrFile))
	return stdout + " " + stderr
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
