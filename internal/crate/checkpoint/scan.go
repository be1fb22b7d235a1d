package checkpoint

import (
	"encoding/hex"
	"io"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/git"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/ignore"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/snapshot"
)

// What one run may spend on hashing. Other files are known by their stat alone.
const (
	hashFiles   = 2000
	hashBytes   = 32 << 20
	hashMaxFile = 4 << 20
)

type budget struct{ files, bytes int64 }

// A scanner compares a snapshot with the files known before. It consults the
// ignore rules, git's index and a file's content only where the two differ.
type scanner struct {
	path     string
	root     tree.Dir
	git      *git.Repo
	snapshot *snapshot.Snapshot
	format   git.Format
	// budget is nil when only a file's old self matters, as in a check.
	budget *budget
	// checkTracked is set if git may track an ignored file that is not known.
	checkTracked bool
	trustIndex   bool
	// rejudge applies the ignore rules to known files too.
	rejudge bool

	rules   map[string]*ignore.Rules
	indexed *git.Index
	hashed  map[string]File
}

func newScanner(path string, repo *plan.Git, now *snapshot.Snapshot) (*scanner, error) {
	root, err := tree.Open(path)
	return &scanner{path: path, root: root, git: (*git.Repo)(repo), snapshot: now, rules: map[string]*ignore.Rules{}, hashed: map[string]File{}}, err
}

// changes is scan for a run, which may have changed the ignore rules. It lists the
// files whose stat is not the known one, but only one more than a receipt can hold.
func (s *scanner) changes(listing string, files []File, each func(old, now File)) (list []File) {
	collect := func(old, now File) {
		each(old, now)
		if len(list) <= maxFiles {
			list = append(list, now)
		}
		// A file stays known, whatever .git/info/exclude comes to say, until a
		// .gitignore changes: that is itself part of the tree.
		s.rejudge = s.rejudge || filepath.Base(now.Path) == ".gitignore" && old.ID != now.ID
	}
	s.scan(newCursor(listing, files), collect)
	if s.rejudge {
		list, s.checkTracked = nil, true
		s.scan(newCursor(listing, files), collect)
	}
	return list
}

// scan calls changed, in the order of a walk, for each file that is new, gone or written.
func (s *scanner) scan(known *cursor, changed func(old, now File)) {
	s.walk(s.snapshot, "", known, changed)
	for ; known.head.exists(); known.next() {
		changed(known.head, File{Path: known.head.Path})
	}
}

func (s *scanner) walk(snap *snapshot.Snapshot, top string, known *cursor, changed func(old, now File)) {
	rejudge := s.rejudge
	snap.Walk(func(dir, name string, st snapshot.Stat) bool {
		if top != "" {
			dir = strings.TrimSuffix(top+"/"+dir, "/")
		}
		if !rejudge && isPath(known.head.Path, dir, name) && known.head.describes(st) {
			known.next()
			return false
		}
		if name == ".git" {
			return false
		}
		path := tree.Join(dir, name)
		for known.head.exists() && (comparePaths(known.head.Path, path) < 0 || known.head.Path == path && !isFile(st)) {
			changed(known.head, File{Path: known.head.Path})
			known.next()
		}
		if st.Mode.IsDir() {
			holdsKnown := !rejudge && strings.HasPrefix(known.head.Path, path+"/")
			if holdsKnown && (top != "" || snap.Lookup(known.head.Path).Exists) || !s.ignored(path, true) {
				return true
			}
			if !holdsKnown && (!s.checkTracked || !s.index().TracksUnder(path)) {
				return false
			}
			// Git tracks files in this ignored folder, which the snapshot may have skipped.
			if top == "" {
				if inner, err := snapshot.Take(filepath.Join(s.path, path), snapshot.Options{}); err == nil {
					s.walk(inner, path, known, changed)
				}
			}
			return top != ""
		}
		var old File
		if known.head.Path == path {
			old = known.head
			known.next()
		}
		switch {
		case !isFile(st):
		case (rejudge || !old.exists()) && s.leftOut(path):
			if old.exists() {
				changed(old, File{Path: path})
			}
		case !old.describes(st):
			changed(old, s.identify(old, fileOf(path, st), st))
		}
		return false
	})
}

func isPath(path, dir, name string) bool {
	if dir == "" {
		return path == name
	}
	return len(path) == len(dir)+1+len(name) && path[len(dir)+1:] == name && path[len(dir)] == '/' && path[:len(dir)] == dir
}

// leftOut reports whether a file is ignored and untracked.
func (s *scanner) leftOut(path string) bool {
	// With the index at hand, the cheaper question comes first.
	if s.checkTracked && s.indexed != nil && s.indexed.Tracked(path) {
		return false
	}
	return s.ignored(path, false) && (!s.checkTracked || !s.index().Tracked(path))
}

func (s *scanner) ignored(path string, isDir bool) bool {
	dir, _ := tree.Split(path)
	return s.rulesIn(dir).Match(path, isDir)
}

func (s *scanner) rulesIn(dir string) *ignore.Rules {
	rules, ok := s.rules[dir]
	if ok {
		return rules
	}
	if parent, _ := tree.Split(dir); dir != "" {
		rules = s.rulesIn(parent)
	} else {
		rules = ignore.Repository(s.root)
	}
	if text, err := s.root.ReadFile(tree.Join(dir, ".gitignore"), ignore.MaxFile); err == nil {
		rules = rules.With(dir, text)
	}
	s.rules[dir] = rules
	return rules
}

func (s *scanner) index() *git.Index {
	if s.indexed == nil {
		var err error
		if s.indexed, err = s.git.Index(); err != nil || s.indexed == nil {
			s.indexed = &git.Index{} // a damaged index tracks nothing
		}
	}
	return s.indexed
}

// identify gives now its id, if that can be had and is worth having.
func (s *scanner) identify(old, now File, st snapshot.Stat) File {
	if s.trustIndex {
		e, ok := s.index().Lookup(now.Path)
		if ok && e.Stage == 0 && !e.IntentToAdd && e.Ctime == st.Ctime && e.Mtime == st.Mtime &&
			e.Size == uint32(st.Size) && e.Inode == uint32(st.Inode) && e.Mtime < s.index().ModTime.UnixNano() {
			now.ID = e.ID
			return now
		}
	}
	if f, ok := s.hashed[now.Path]; ok {
		return f
	}
	if b := s.budget; b == nil && old.ID == "" || b != nil && (now.Size > min(hashMaxFile, b.bytes) || b.files == 0) {
		return now
	} else if b != nil {
		b.files, b.bytes = b.files-1, b.bytes-now.Size
	} else if old.Size != now.Size {
		return now
	}
	// File clocks are coarse: a second write within one tick would look like none.
	tick := 20 * time.Millisecond
	if st.Ctime%int64(time.Second) == 0 {
		tick = 2 * time.Second
	}
	recent := time.Since(time.Unix(0, st.Ctime)) < tick
	now.ID = s.hash(now)
	if now.ID != "" && recent {
		now.Ctime = 0
	}
	s.hashed[now.Path] = now
	return now
}

// hash returns "" unless the file is still as f describes it.
func (s *scanner) hash(f File) string {
	if f.Mode == modeLink {
		target, err := s.root.Readlink(f.Path)
		if err != nil {
			return ""
		}
		return s.format.ID("blob", []byte(target))
	}
	file, err := s.root.File(f.Path)
	if err != nil {
		return ""
	}
	defer file.Close()
	h := s.format.Hash("blob", f.Size)
	_, err = io.CopyN(h, file, f.Size)
	var st unix.Stat_t
	if err != nil || unix.Fstat(int(file.Fd()), &st) != nil || !f.describes(snapshot.StatOf(&st)) {
		return ""
	}
	return hex.EncodeToString(h.Sum(nil))
}
