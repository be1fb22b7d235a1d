package protect

import (
	"bytes"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	layout "example.com/crate/internal/crate/state"
	"example.com/crate/internal/git"
	"example.com/crate/internal/paths"
)

// A journal is what the runs at work in one repository know of its protected
// files. They share it, so that none takes another's tampering for the way things
// were, and it is on disk, so that the next run can finish for one that was killed.
//
// It is a file of updates, which goes with the last run. The lock of its folder
// lets one run at a time look at the files. A replica's journal has no folder.
type journal struct {
	entries map[string]entry
	targets map[target]bool
	members map[string]*member

	dir, file *os.File
	// unsaved is what the other runs have not been told yet.
	unsaved update
}

const journalName = "journal"

// An entry is the story of one path.
type entry struct {
	site
	// trusted is the last version that no command is suspected of, and seen the last one seen.
	trusted, seen version
	// suspects are the runs whose command may have made the difference.
	suspects []string
	// holders are the runs whose command may have the file open for writing.
	holders []string
	// mixed says that a change from outside came on top of a suspect one.
	mixed bool
}

func newJournal() *journal {
	return &journal{entries: map[string]entry{}, targets: map[target]bool{}, members: map[string]*member{}}
}

// journalFolder is the same for all work trees of a repository, and for the
// repositories within them, since their runs can write the same files.
func journalFolder(home layout.Folder, root string, repo *git.Repo) string {
	top := root
	if repo != nil {
		top = repo.CommonDir
	}
	for dir := top; dir != ""; dir = paths.Project(filepath.Dir(dir), ".git") {
		top = dir
	}
	return guardsFolder(home, top)
}

func guardsFolder(home layout.Folder, workspace string) string {
	return filepath.Join(home.Workspace(workspace), layout.GuardsDir)
}

func openJournal(dir string) (*journal, error) {
	j := newJournal()
	err := layout.WithParent(filepath.Join(dir, journalName), func() error {
		// This saves the five system calls with which os.Open tries the poller.
		fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return &fs.PathError{Op: "open", Path: dir, Err: err}
		}
		j.dir = os.NewFile(uintptr(fd), dir)
		return nil
	})
	return j, err
}

// lock waits for its turn, and catches up with the other runs.
func (j *journal) lock() (err error) {
	if j.dir == nil {
		return nil
	}
	layout.Lock(j.dir, layout.Exclusive)
	if j.file == nil {
		if j.file, err = layout.Open(j.path(journalName), os.O_RDWR|os.O_CREATE|os.O_APPEND); err != nil {
			return err
		}
	}
	data, err := io.ReadAll(j.file)
	for line := range bytes.Lines(data) {
		var u update
		if json.Unmarshal(line, &u) == nil { // a kill may have cut one short
			j.apply(u)
		}
	}
	j.findMembers()
	return err
}

// unlock tells the other runs what is new, and gives them their turn.
func (j *journal) unlock() (err error) {
	u := j.unsaved
	j.unsaved = update{}
	if j.dir == nil {
		return nil
	}
	defer layout.Lock(j.dir, unix.LOCK_UN)
	if j.file == nil {
		return nil
	}
	if len(j.members) == 0 {
		return os.Remove(j.file.Name())
	}
	if len(u.Members)+len(u.Targets)+len(u.Entries) > 0 {
		line, _ := json.Marshal(u)
		_, err = j.file.Write(slices.Concat([]byte("\n"), line, []byte("\n")))
	}
	return err
}

func (j *journal) close() {
	j.file.Close()
	j.dir.Close()
}

func (j *journal) path(name string) string { return filepath.Join(j.dir.Name(), name) }

func (j *journal) set(path string, e entry) {
	if len(e.suspects) == 0 || e.trusted.same(e.seen) {
		e.trusted, e.suspects, e.mixed = e.seen, nil, false
	}
	j.entries[path] = e
	stored := storedEntry{storedTarget: storeTarget(target{path: path, site: e.site}), Trusted: storeVersion(e.trusted), Holders: e.holders}
	if e.suspects != nil {
		stored.Seen, stored.Suspects, stored.Mixed = storeVersion(e.seen), e.suspects, e.mixed
	}
	j.unsaved.Entries = append(j.unsaved.Entries, stored)
}

func (j *journal) addTargets(targets map[target]bool) {
	for t := range targets {
		if !j.targets[t] {
			j.targets[t] = true
			j.unsaved.Targets = append(j.unsaved.Targets, storeTarget(t))
		}
	}
}

func (j *journal) apply(u update) {
	for _, m := range u.Members {
		j.members[m.Name] = m.load()
	}
	for _, t := range u.Targets {
		j.targets[t.load()] = true
	}
	for _, stored := range u.Entries {
		t := stored.load()
		e := entry{t.site, stored.Trusted.load(), stored.Seen.load(), stored.Suspects, stored.Holders, stored.Mixed}
		if e.suspects == nil {
			e.seen = e.trusted
		}
		j.entries[t.path] = e
	}
}

// An update is one line of the journal. Paths and content are bytes, since JSON
// would spoil a string that is not UTF-8.
type update struct {
	Members []storedMember `json:",omitempty"`
	Targets []storedTarget `json:",omitempty"`
	Entries []storedEntry  `json:",omitempty"`
}

type storedTarget struct {
	Path, Home, Top, Alias []byte
	Shape                  shape
	Syntax                 syntax
	Tool                   string
	Linked                 bool
}

type storedEntry struct {
	storedTarget
	Trusted, Seen     *storedVersion
	Suspects, Holders []string
	Mixed             bool
}

type storedVersion struct {
	Data               []byte
	Sum                string
	Loaded             bool
	Mode               fs.FileMode
	Size, Mtime, Ctime int64
	Inode              uint64
}

func storeTarget(t target) storedTarget {
	return storedTarget{[]byte(t.path), []byte(t.home), []byte(t.top), []byte(t.alias), t.shape, t.syntax, t.tool, t.linked}
}

func (t storedTarget) load() target {
	return target{string(t.Path), t.Shape, site{string(t.Home), string(t.Top), t.Syntax, t.Tool, t.Linked, string(t.Alias)}}
}

func storeVersion(v version) *storedVersion {
	if !v.exists {
		return nil
	}
	return &storedVersion{[]byte(v.data), v.sum, v.loaded, v.mode, v.size, v.mtime, v.ctime, v.inode}
}

func (v *storedVersion) load() version {
	if v == nil {
		return version{}
	}
	return version{
		exists: true, mode: v.Mode, size: v.Size, mtime: v.Mtime,
		data: string(v.Data), sum: v.Sum, loaded: v.Loaded, stamp: stamp{v.Inode, v.Ctime},
	}
}
