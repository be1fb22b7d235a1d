package protect

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	layout "example.com/crate/internal/crate/state"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
)

// An overlap is a run's place among those at work in one workspace.
//
// A run that begins while another's command is at work may note that command's
// tampering as the way things were, and bring it back once the earlier run has undone
// it. So each run has a mailbox, named by when it began, in which an earlier run that
// ends leaves the state that it vouches for. The folder's lock lets one run at a
// time begin or restore; a mailbox's lock shows that its run is alive.
//
// The nil overlap does nothing: no one shares a replica.
type overlap struct {
	dir, mailbox *os.File
}

// join returns with the folder locked, and tells when the runs began that were
// killed before they could restore.
func join(workspace string) (o *overlap, killed []int64, err error) {
	home, err := record.Home()
	if err != nil {
		return nil, nil, err
	}
	dir := filepath.Join(record.WorkspaceDir(home, workspace), "guards")
	o = &overlap{}
	err = layout.WithParent(dir+"/mailbox", func() (err error) {
		o.dir, err = openPlain(dir, os.O_RDONLY)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	layout.Lock(o.dir, layout.Exclusive)
	began := time.Now().UnixNano()
	o.others(func(other *os.File, at int64) {
		began = max(began, at+1) // the clock may have been set back
		if layout.TryLock(other, layout.Exclusive) == nil && os.Remove(other.Name()) == nil {
			killed = append(killed, at)
		}
	})
	if o.mailbox, err = openPlain(filepath.Join(dir, strconv.FormatInt(began, 10)), os.O_RDONLY|os.O_CREATE|os.O_EXCL); err != nil {
		o.dir.Close()
		return nil, nil, err
	}
	layout.Lock(o.mailbox, layout.Exclusive)
	return o, killed, nil
}

// openPlain saves the five system calls with which os.OpenFile tries the poller.
func openPlain(path string, flag int) (*os.File, error) {
	fd, err := unix.Open(path, flag|unix.O_CLOEXEC|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

func (o *overlap) others(each func(mailbox *os.File, began int64)) {
	_, _ = o.dir.Seek(0, io.SeekStart)
	names, _ := o.dir.Readdirnames(-1)
	for _, name := range names {
		path := filepath.Join(o.dir.Name(), name)
		if began, err := strconv.ParseInt(name, 10, 64); err == nil && (o.mailbox == nil || path != o.mailbox.Name()) {
			if f, err := openPlain(path, os.O_WRONLY|os.O_APPEND); err == nil {
				each(f, began)
				f.Close()
			}
		}
	}
}

func (o *overlap) unlock() { layout.Lock(o.dir, unix.LOCK_UN) }

func (o *overlap) leave() {
	if o != nil {
		_ = os.Remove(o.mailbox.Name())
		o.unlock() // a child that is being forked may share the descriptor
		o.mailbox.Close()
		o.dir.Close()
	}
}

// An update is what a run that ends leaves in the mailboxes of later runs. Only a
// program of the same release is expected to read it.
type update struct {
	// Grants say which files the run speaks for.
	Grants         [][]byte
	Targets, Files []storedEntry
}

// A storedEntry is a target or a file. Paths and content are bytes, since JSON
// would spoil a string that is not UTF-8.
type storedEntry struct {
	Path, Home, Top, Data []byte
	Shape                 shape
	Syntax                syntax
	Tool                  string
	Linked, Loaded        bool
	Mode                  fs.FileMode
	Size, Ctime           int64
	Inode                 uint64
}

func store(t target, v version) storedEntry {
	return storedEntry{
		[]byte(t.path), []byte(t.home), []byte(t.top), []byte(v.data), t.shape, t.syntax, t.tool,
		t.linked, v.loaded, v.mode, v.size, v.ctime, v.inode,
	}
}

func (e storedEntry) load() (target, version) {
	t := target{string(e.Path), e.Shape, site{string(e.Home), string(e.Top), e.Syntax, e.Tool, e.Linked}}
	return t, version{exists: true, mode: e.Mode, size: e.Size, data: string(e.Data), loaded: e.Loaded, stamp: stamp{e.Inode, e.Ctime}}
}

// updateLaterRuns tells them how things stand now that changes are put back.
func (o *overlap) updateLaterRuns(writable grants, after *scanner, changes []change) {
	if o == nil {
		return
	}
	message := sync.OnceValue(func() (u update) {
		files := maps.Clone(after.files)
		for _, c := range changes {
			files[c.path] = file{c.site, c.want}
		}
		for _, grant := range writable {
			u.Grants = append(u.Grants, []byte(grant))
		}
		for t := range after.targets {
			u.Targets = append(u.Targets, store(t, version{}))
		}
		for path, f := range files {
			if f.exists {
				u.Files = append(u.Files, store(target{path: path, site: f.site}, f.version))
			}
		}
		return u
	})
	o.others(func(other *os.File, _ int64) {
		if other.Name() > o.mailbox.Name() {
			_ = json.NewEncoder(other).Encode(message())
		}
	})
}

// takeUpdates locks the folder, and takes over what earlier runs vouched for.
func (o *overlap) takeUpdates(g *Guard) {
	if o == nil {
		return
	}
	layout.Lock(o.dir, layout.Exclusive)
	for mailbox := json.NewDecoder(o.mailbox); ; {
		var u update
		if err := mailbox.Decode(&u); err != nil {
			return
		}
		var earlier grants
		for _, grant := range u.Grants {
			earlier = append(earlier, string(grant))
		}
		maps.DeleteFunc(g.before.files, func(path string, f file) bool { return earlier.guard(path, f.site) })
		maps.DeleteFunc(g.before.targets, func(t target, _ bool) bool { return earlier.guard(t.path, t.site) })
		for _, e := range u.Targets {
			t, _ := e.load()
			g.before.targets[t] = true
		}
		for _, e := range u.Files {
			if t, v := e.load(); g.grants.guard(t.path, t.site) {
				g.before.files[t.path] = file{t.site, v}
			}
		}
	}
}

// warnOfUnchecked names what has changed since a run began that never got to
// restore. Days may have passed, so it may as well be the person's own work.
func (g *Guard) warnOfUnchecked(began int64) {
	const clockLag = int64(10 * time.Millisecond) // of a file's times
	var names []string
	for path, f := range g.before.files {
		if f.mode.IsDir() || f.ctime < began-clockLag || f.isSample(path) {
			continue
		}
		if f.syntax != gitConfig || gitconfig.AnyRuns(f.data) {
			names = append(names, text.Printable(g.name(path)))
		}
	}
	slices.Sort(names)
	if len(names) > 5 {
		names = append(names[:5], fmt.Sprintf("%d more", len(names)-5))
	}
	if len(names) > 0 {
		g.warn("an earlier run was killed before it could put back protected files; look over what changed since: %s", strings.Join(names, ", "))
	}
}
