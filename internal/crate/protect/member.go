package protect

import (
	"io/fs"
	"os"
	"slices"
	"strconv"
	"time"

	layout "example.com/crate/internal/crate/state"
	"example.com/crate/internal/git"
)

// A member is a run in a journal.
//
// It has an empty file beside the journal, for what changes too often to be an
// update. The file's lock says that the run is alive, its mode whether the command
// rests, and its time since when; or, if it does not rest, when it was last alive.
type member struct {
	name   string
	began  int64
	root   string
	git    *git.Repo
	grants grants
	// tips are the commits that the repository had when the run began, by common git folder.
	tips map[string][]string

	resting, killed bool
	since           int64
	// file is set for this process's own run.
	file *os.File
}

const (
	memberSuffix             = ".run"
	writingMode  fs.FileMode = 0o600
	restingMode  fs.FileMode = 0o400
)

type storedMember struct {
	Name                 string
	Began                int64
	Root, Dir, CommonDir []byte
	Grants               [][]byte
	Tips                 map[string][]string
}

func (m *member) store() storedMember {
	stored := storedMember{Name: m.name, Began: m.began, Root: []byte(m.root), Tips: m.tips}
	if m.git != nil {
		stored.Dir, stored.CommonDir = []byte(m.git.Dir), []byte(m.git.CommonDir)
	}
	for _, grant := range m.grants {
		stored.Grants = append(stored.Grants, []byte(grant))
	}
	return stored
}

func (stored storedMember) load() *member {
	m := &member{name: stored.Name, began: stored.Began, root: string(stored.Root), tips: stored.Tips}
	if len(stored.Dir) > 0 {
		m.git = &git.Repo{Dir: string(stored.Dir), CommonDir: string(stored.CommonDir)}
	}
	for _, grant := range stored.Grants {
		m.grants = append(m.grants, string(grant))
	}
	return m
}

// join enters m, whose command is about to start.
func (j *journal) join(m *member) (err error) {
	m.began = time.Now().UnixNano()
	m.name = strconv.FormatInt(m.began, 10) + memberSuffix
	if j.dir != nil {
		if m.file, err = layout.Open(j.path(m.name), os.O_RDONLY|os.O_CREATE|os.O_EXCL); err != nil {
			return err
		}
		layout.Lock(m.file, layout.Exclusive)
	}
	j.members[m.name] = m
	j.unsaved.Members = append(j.unsaved.Members, m.store())
	return nil
}

// leave ends m's part. What it alone was still suspected of is trusted from now on.
func (j *journal) leave(m *member) {
	for path, e := range j.entries {
		if slices.Contains(e.suspects, m.name) || slices.Contains(e.holders, m.name) {
			e.suspects, e.holders = without(e.suspects, m.name), without(e.holders, m.name)
			j.set(path, e)
		}
	}
	delete(j.members, m.name)
	if j.dir != nil {
		_ = os.Remove(j.path(m.name))
		m.file.Close()
	}
}

// findMembers reads how the other runs are doing.
func (j *journal) findMembers() {
	for name, m := range j.members {
		if m.file != nil {
			continue
		}
		f, err := layout.Open(j.path(name), os.O_RDONLY)
		if err != nil {
			delete(j.members, name)
			continue
		}
		if info, err := f.Stat(); err == nil {
			m.resting, m.since = info.Mode().Perm() == restingMode, info.ModTime().UnixNano()
		}
		m.killed = layout.TryLock(f, layout.Shared) == nil
		f.Close()
	}
}

// mark says whether the command rests from that moment on.
func (m *member) mark(resting bool, at time.Time) {
	m.resting, m.since = resting, at.UnixNano()
	if m.file == nil {
		return
	}
	// In this order, a kill between the two steps leaves the command counted as writing.
	_ = m.file.Chmod(writingMode)
	if os.Chtimes(m.file.Name(), at, at) == nil && resting {
		_ = m.file.Chmod(restingMode)
	}
}

func with(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(slices.Clip(names), name)
}

func without(names []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
}
