package snapshot

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/ignore"
	"example.com/crate/internal/tree/pool"
)

const (
	spreadAfter = 512  // entries seen before other cores are worth waking
	largeFolder = 4096 // entries in one folder that are worth splitting up
)

// Take records the tree at root. A change made after it returns will show in a
// later snapshot, however coarse the file system's clock.
func Take(root string, o Options) (*Snapshot, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	return (&Snapshot{Root: root}).Retake(o)
}

// Retake is Take for the tree of s. It saves time and memory where that is still as s saw it.
func (s *Snapshot) Retake(o Options) (*Snapshot, error) {
	if s.options.Only != nil {
		s = &Snapshot{Root: s.Root}
	}
	s, newest, err := walk(s, &walker{Options: o})
	if err != nil {
		return nil, fmt.Errorf("take a snapshot: %w", err)
	}
	outwait(newest)
	return s, nil
}

// Again records the same tree as it is now, for comparison with s. It is faster
// than Take, shares memory with s, and enters the folders that s entered. A root
// that is gone gives an empty snapshot.
func (s *Snapshot) Again() (*Snapshot, error) {
	return s.again(&walker{Options: s.options, again: true})
}

// AgainFolders is Again for one who knows that no file was changed in place. It
// looks at files only in folders where a name has come or gone, and takes the
// others from s. So it counts as having started when s did.
func (s *Snapshot) AgainFolders() (*Snapshot, error) {
	next, err := s.again(&walker{Options: s.options, again: true, trustsFiles: true})
	if err == nil {
		next.started = s.started
	}
	return next, err
}

func (s *Snapshot) again(w *walker) (*Snapshot, error) {
	next, _, err := walk(s, w)
	switch {
	case tree.Absent(err):
	case errors.Is(err, unix.EACCES):
		next.top.state = unreadable
	case err != nil:
		return nil, fmt.Errorf("take a snapshot: %w", err)
	}
	return next, nil
}

type walker struct {
	Options
	// again means that the old snapshot had the same options, and decides what is entered.
	again bool
	// trustsFiles takes the files of an unchanged folder from the old snapshot.
	trustsFiles bool
	pool        *pool.Pool
	// local is the root's device if isLocal holds for it. There, a folder that
	// last changed before settled still lists what it listed then.
	local   uint64
	settled int64
	seen    atomic.Int64

	mu     sync.Mutex
	newest int64 // the latest ctime of a file, leaving out those in the future
}

// A place is a folder that waits to be read.
type place struct {
	dir       tree.Dir
	into, old *folder
	path      string // kept only for options that need it
	depth     int
	length    int // of its path
	local     bool
	unchanged bool          // it lists what old lists
	ignore    *ignore.Rules // nil if nothing here is skipped as ignored
}

func walk(old *Snapshot, w *walker) (s *Snapshot, newest int64, err error) {
	s = &Snapshot{Root: old.Root, top: &folder{}, options: w.Options, started: time.Now()}
	dir, err := tree.Open(s.Root)
	if err != nil {
		return s, 0, err
	}
	top := place{dir: dir, into: s.top, old: old.top}
	var st unix.Stat_t
	if isLocal(int(dir)) && unix.Fstat(int(dir), &st) == nil {
		w.local = deviceOf(&st)
	}
	if !old.started.IsZero() {
		w.settled = old.started.UnixNano()
	}
	if w.SkipIgnored {
		top.ignore = ignore.Repository(dir)
	}
	pool.Run(func(p *pool.Pool) {
		w.pool = p
		w.read(top)
	})
	return s, w.newest, nil
}

func (w *walker) read(at place) {
	defer at.dir.Close()
	f := at.into
	err := w.list(&at)
	if err == nil {
		if w.seen.Add(int64(len(f.ends))) > spreadAfter {
			w.pool.Spread()
		}
		err = w.statAll(at)
	}
	if err != nil {
		*f = folder{}
		if !tree.Absent(err) {
			f.state = unreadable
		}
		return
	}
	for i := range f.stats {
		if !f.stats[i].Mode.IsDir() {
			continue
		}
		if f.subs == nil {
			f.subs = map[int]*folder{}
			at.ignore = at.rules()
		}
		f.subs[i] = &folder{}
		w.descend(at, f.name(i), f.subs[i])
	}
}

// list finds the names in a folder, without reading it if they cannot have changed.
func (w *walker) list(at *place) error {
	f := at.into
	var st unix.Stat_t
	if err := unix.Fstat(int(at.dir), &st); err != nil {
		return err
	}
	f.listed, at.local = StatOf(&st), deviceOf(&st) == w.local
	if old := at.old; old != nil && at.local && old.listed == f.listed && f.listed.Ctime+int64(tick(f.listed.Ctime)) < w.settled {
		f.names, f.ends, at.unchanged = old.names, old.ends, true
		if w.Only != nil && !w.again {
			var names []string
			for i, stat := range old.stats {
				if w.keeps(old.name(i), stat.Mode.IsDir()) {
					names = append(names, old.name(i))
				}
			}
			f.setNames(names)
		}
		return nil
	}
	scratch := scratches.Get().(*scratch)
	defer scratches.Put(scratch)
	bytes, names := scratch.bytes[:0], scratch.names[:0]
	err := at.dir.List(func(raw []byte, maybeDir bool) {
		bytes = append(bytes, raw...)
		name := unsafe.String(&bytes[len(bytes)-len(raw)], len(raw))
		if w.keeps(name, maybeDir) {
			names = append(names, name)
		}
	})
	slices.Sort(names)
	// A name can come twice from a folder that is changing.
	f.setNames(slices.Compact(names))
	scratch.bytes, scratch.names = bytes, names
	return err
}

func (w *walker) keeps(name string, maybeDir bool) bool {
	return w.Only == nil || maybeDir || name == ".git" || w.Only(name)
}

// A scratch holds the names of one folder until they are sorted and packed.
type scratch struct {
	bytes []byte
	names []string
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

func (w *walker) statAll(at place) error {
	f := at.into
	n := len(f.ends)
	// Most folders turn out as they were, and then need no memory of their own.
	spare := spareStats.Get().(*[]Stat)
	defer spareStats.Put(spare)
	*spare = slices.Grow((*spare)[:0], n)
	f.stats = (*spare)[:n]
	var err error
	if n < largeFolder {
		err = w.stat(at, 0, n)
	} else {
		errs := make([]error, pool.Workers())
		var wg sync.WaitGroup
		for i := range errs {
			wg.Go(func() { errs[i] = w.stat(at, n*i/len(errs), n*(i+1)/len(errs)) })
		}
		wg.Wait()
		err = errors.Join(errs...)
	}
	if at.old != nil && slices.Equal(at.old.stats, f.stats) {
		f.stats = at.old.stats
	} else {
		f.stats = slices.Clone(f.stats)
	}
	return err
}

var spareStats = sync.Pool{New: func() any { return new([]Stat) }}

func (w *walker) stat(at place, from, to int) error {
	f := at.into
	var st unix.Stat_t
	newest, horizon := int64(0), time.Now().Add(time.Second).UnixNano()
	for i := from; i < to; i++ {
		if w.trustsFiles && at.unchanged && !at.old.stats[i].Mode.IsDir() {
			f.stats[i] = at.old.stats[i]
			continue
		}
		var err error
		if at.local {
			err = localLstat(at.dir, f.name(i), &st)
		} else {
			err = at.dir.Lstat(f.name(i), &st)
		}
		if err != nil {
			f.stats[i] = (Stat{})
			if tree.Absent(err) {
				continue
			}
			return err
		}
		stat := StatOf(&st)
		f.stats[i] = stat
		if !stat.Mode.IsDir() && stat.Ctime < horizon {
			newest = max(newest, stat.Ctime)
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.newest = max(w.newest, newest)
	return nil
}

func (w *walker) descend(parent place, name string, into *folder) {
	at := place{into: into, depth: parent.depth + 1, length: parent.length + 1 + len(name), ignore: parent.ignore}
	if parent.old != nil {
		if i, ok := parent.old.find(name); ok {
			at.old = parent.old.subs[i]
		}
	}
	if w.Enter != nil && w.Enter(name) {
		at.ignore = nil
	}
	if at.ignore != nil || w.Skip != nil {
		at.path = tree.Join(parent.path, name)
	}
	if w.skips(at, name) {
		into.state = skipped
		return
	}
	if at.depth > MaxDepth || at.length > MaxPath {
		into.state = unreadable
		return
	}
	var err error
	if at.dir, err = parent.dir.Sub(name); err == nil {
		w.pool.Go(func() { w.read(at) })
	} else if !tree.Absent(err) {
		into.state = unreadable
	}
}

// rules adds the folder's own .gitignore. One that can't be read hides nothing.
func (at place) rules() *ignore.Rules {
	if at.ignore != nil {
		if text, err := at.dir.ReadFile(".gitignore", ignore.MaxFile); err == nil {
			return at.ignore.With(at.path, text)
		}
	}
	return at.ignore
}

func (w *walker) skips(at place, name string) bool {
	// An edit to .gitignore must not make a folder's files seem to come or go.
	if at.old != nil && w.again {
		return at.old.state == skipped
	}
	return name == ".git" && !w.EnterGit || w.Skip != nil && w.Skip(at.path) || at.ignore.Match(at.path, true)
}

func deviceOf(st *unix.Stat_t) uint64 {
	return uint64(st.Dev) //nolint:unconvert // 32 bits on macOS
}
