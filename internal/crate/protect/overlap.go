package protect

import (
	"bufio"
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
// tampering as the way things were, and bring it back once the elder has undone
// it. So each run has a mailbox, named by when it began, in which an elder that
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

// The lines of a bequest. Only a program of the same release is expected to read them.
const (
	siteLine   = "%q %q %d %q %t"
	targetLine = "%q %d " + siteLine + "\n"
	fileLine   = "%q %d %d %q %t %d %d " + siteLine + "\n"
)

// bequeath tells the younger runs how things stand now that changes are put back.
func (o *overlap) bequeath(writable grants, after *scanner, changes []change) {
	if o == nil {
		return
	}
	bequest := sync.OnceValue(func() []byte {
		files := maps.Clone(after.files)
		for _, c := range changes {
			files[c.path] = file{c.site, c.want}
		}
		maps.DeleteFunc(files, func(_ string, f file) bool { return !f.exists })
		out := fmt.Appendln(nil, len(writable), len(after.targets), len(files))
		for _, grant := range writable {
			out = fmt.Appendf(out, "%q\n", grant)
		}
		for t := range after.targets {
			out = fmt.Appendf(out, targetLine, t.path, t.shape, t.home, t.top, t.syntax, t.tool, t.linked)
		}
		for path, f := range files {
			out = fmt.Appendf(out, fileLine, path, uint32(f.mode), f.size, f.data, f.loaded, f.inode, f.ctime, f.home, f.top, f.syntax, f.tool, f.linked)
		}
		return out
	})
	o.others(func(other *os.File, _ int64) {
		if other.Name() > o.mailbox.Name() {
			_, _ = other.Write(bequest())
		}
	})
}

// inherit locks the folder, and takes over what the elders vouched for.
func (o *overlap) inherit(g *Guard) {
	if o == nil {
		return
	}
	layout.Lock(o.dir, layout.Exclusive)
	for r := bufio.NewReader(o.mailbox); ; {
		elder, left, err := readBequest(r)
		if err != nil {
			return
		}
		maps.DeleteFunc(g.before.files, func(path string, f file) bool { return elder.guard(path, f.site) })
		maps.DeleteFunc(g.before.targets, func(t target, _ bool) bool { return elder.guard(t.path, t.site) })
		maps.DeleteFunc(left.files, func(path string, f file) bool { return !g.grants.guard(path, f.site) })
		maps.Copy(g.before.files, left.files)
		maps.Copy(g.before.targets, left.targets)
	}
}

func readBequest(r io.Reader) (writable grants, s state, err error) {
	s = state{files: map[string]file{}, targets: map[target]bool{}}
	var grants, targets, files int
	_, err = fmt.Fscanln(r, &grants, &targets, &files)
	for ; grants > 0 && err == nil; grants-- {
		var grant string
		_, err = fmt.Fscanf(r, "%q\n", &grant)
		writable = append(writable, grant)
	}
	for ; targets > 0 && err == nil; targets-- {
		var t target
		_, err = fmt.Fscanf(r, targetLine, &t.path, &t.shape, &t.home, &t.top, &t.syntax, &t.tool, &t.linked)
		s.targets[t] = true
	}
	for ; files > 0 && err == nil; files-- {
		var path string
		f := file{version: version{exists: true}}
		_, err = fmt.Fscanf(r, fileLine, &path, &f.mode, &f.size, &f.data, &f.loaded, &f.inode, &f.ctime, &f.home, &f.top, &f.syntax, &f.tool, &f.linked)
		s.files[path] = f
	}
	return writable, s, err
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
		if entries, _ := gitconfig.Parse([]byte(f.data)); f.syntax != gitConfig || slices.ContainsFunc(entries, runs) {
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
