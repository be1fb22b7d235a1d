package checkpoint

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/pool"
	"example.com/crate/internal/tree/treecopy"
	"example.com/crate/pkg/snapshot"
)

const (
	// batchSize is how much of small files is gathered for one write.
	batchSize = 1 << 20
	// A changed file between these sizes shares its unchanged parts with its old version.
	minShared, maxShared = 4 << 10, 64 << 20
	// filesPerTurn is how many neighbouring files one worker takes at a time.
	filesPerTurn = 64
)

// A reading gives updates their content ids, and saves the content.
type reading struct {
	roots *roots
	// out is nil if only the ids are wanted.
	out      *contentWriter
	progress *treecopy.Progress
	// stopped, if set, calls the reading off.
	stopped func() bool
}

func (r reading) all(updates []*update, unlocker *tree.Root) error {
	updates = slices.DeleteFunc(slices.Clone(updates), func(u *update) bool { return u.limit == 0 })
	var next atomic.Int64
	work := func() error {
		w := &fileReader{reading: r, dir: -1}
		defer func() { w.dir.Close() }()
		for {
			from := int(next.Add(filesPerTurn)) - filesPerTurn
			if from >= len(updates) {
				return w.flush()
			}
			for _, u := range updates[from:min(from+filesPerTurn, len(updates))] {
				if r.stopped != nil && r.stopped() {
					return treecopy.ErrStopped
				}
				if err := w.read(u); err != nil {
					return err
				}
			}
		}
	}
	errs := make([]error, min(pool.Workers(), 1+len(updates)/filesPerTurn))
	var wg sync.WaitGroup
	for i := 1; i < len(errs); i++ {
		wg.Go(func() { errs[i] = work() })
	}
	errs[0] = work()
	wg.Wait()
	if err := cmp.Or(errs...); err != nil || unlocker == nil {
		return err
	}
	return r.locked(updates, unlocker)
}

// locked reads the files whose mode forbids their owner to.
func (r reading) locked(updates []*update, unlocker *tree.Root) error {
	w := &fileReader{reading: r}
	for _, u := range updates {
		if u.Gap != cover.Unreadable || strings.HasPrefix(u.path, outsidePrefix) {
			continue
		}
		if fd, st, err := unlocker.Open(u.path); err == nil {
			u.Gap = cover.None
			if err := w.readOpen(u, fd, snapshot.StatOf(&st), 0); err != nil {
				return err
			}
		}
	}
	return w.flush()
}

// A fileReader is one worker of a reading.
type fileReader struct {
	reading
	dir     tree.Dir
	dirPath string
	// batch holds the content of waiting, whose offsets are within it for now.
	batch   []byte
	waiting []*update
}

// read fails only if the store does. A file that can't be read is left out.
func (w *fileReader) read(u *update) (err error) {
	dir, name := tree.Split(u.path)
	if w.dir < 0 || dir != w.dirPath {
		w.dir.Close()
		w.dirPath = dir
		if w.dir, err = w.roots.folder(dir); err != nil {
			return u.failed(err)
		}
	}
	clock := fileClock()
	if u.Mode&fs.ModeSymlink != 0 {
		target, err := w.dir.Readlink(name)
		if err != nil {
			return u.failed(err)
		}
		w.batch = append(w.batch, target...)
		return w.keepTail(u, len(target))
	}
	fd, st, err := w.dir.OpenRegular(name)
	if err != nil {
		return u.failed(err)
	}
	return w.readOpen(u, fd, snapshot.StatOf(&st), clock)
}

// failed notes what a failure to read says about the file.
func (u *update) failed(err error) error {
	switch {
	case errors.Is(err, unix.ENOENT):
		u.entry = entry{path: u.path}
	case errors.Is(err, unix.EMFILE), errors.Is(err, unix.ENFILE), errors.Is(err, unix.ENOMEM):
		return fmt.Errorf("read %s: %w", u.path, treecopy.Cause(err))
	default:
		u.leaveOut(cover.Unreadable)
	}
	return nil
}

// readOpen closes fd. Any write after clock leaves the file with another ctime than st's.
func (w *fileReader) readOpen(u *update, fd int, st snapshot.Stat, clock int64) error {
	defer unix.Close(fd)
	u.Mode, u.Size, u.Mtime, u.ctime, u.inode = st.Mode, st.Size, st.Mtime, st.Ctime, st.Inode
	if u.Size > u.limit {
		u.leaveOut(cover.LargeFile)
		return nil
	}
	if recent(u.ctime, clock) {
		u.ctime = 0
	}
	w.progress.Add(1, u.Size)
	if u.Size > batchSize && (w.out == nil || !u.canShare()) {
		return w.stream(u, fd)
	}
	start := len(w.batch)
	w.batch = slices.Grow(w.batch, int(u.Size))
	n, err := io.ReadFull(descriptor(fd), w.batch[start:start+int(u.Size)])
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return u.failed(err)
	}
	w.batch = w.batch[:start+n]
	return w.keepTail(u, n)
}

func (u *update) canShare() bool {
	return u.old != nil && u.old.hasContent() && min(u.Size, u.old.Size) >= minShared && max(u.Size, u.old.Size) <= maxShared
}

// keepTail deals with the last n bytes of the batch, which are u's content.
func (w *fileReader) keepTail(u *update, n int) (err error) {
	start := len(w.batch) - n
	data := w.batch[start:]
	u.Size, u.ID = int64(n), sha256.Sum256(data)
	switch {
	case w.isSaved(u):
	case u.canShare():
		u.stored, err = w.out.addChanged(data, *u.old)
	default:
		u.stored = location{offset: int64(start)}
		w.waiting = append(w.waiting, u)
		if len(w.batch) >= batchSize {
			return w.flush()
		}
		return nil
	}
	w.batch = w.batch[:start]
	return err
}

// isSaved reports whether u's content needs no saving, and then gives u its location.
func (w *fileReader) isSaved(u *update) (saved bool) {
	if u.old != nil && u.old.hasContent() && u.old.ID == u.ID {
		u.stored = u.old.stored
		return true
	}
	if w.out == nil || u.Size == 0 {
		return true
	}
	u.stored, saved = w.out.saved[u.ID]
	return saved
}

func (w *fileReader) flush() error {
	if len(w.waiting) == 0 {
		return nil
	}
	offset, err := w.out.add(w.batch)
	for _, u := range w.waiting {
		u.stored.offset += offset
	}
	w.batch, w.waiting = w.batch[:0], w.waiting[:0]
	return err
}

// stream reads a large file in parts: first for its id alone, if the store may have it.
func (w *fileReader) stream(u *update, fd int) error {
	if w.out == nil || len(w.out.saved) > 0 {
		if err := u.hashInto(io.Discard, fd); err != nil || !u.Kept() || w.isSaved(u) {
			return err
		}
	}
	u.stored = location{offset: w.out.reserve(u.Size)}
	return u.hashInto(io.NewOffsetWriter(w.out.file, u.stored.offset), fd)
}

func (u *update) hashInto(w io.Writer, fd int) error {
	buf := copyBuffers.Get().(*[256 << 10]byte)
	defer copyBuffers.Put(buf)
	sum := sha256.New()
	n, err := io.CopyBuffer(io.MultiWriter(w, sum), io.NewSectionReader(descriptor(fd), 0, u.Size), buf[:])
	if _, ours := errors.AsType[*os.PathError](err); ours {
		return err // only the store's file has a name in its errors
	} else if err != nil {
		return u.failed(err)
	}
	u.Size, u.ID = n, ID(sum.Sum(nil))
	return nil
}

// A descriptor reads an open file without the cost of an os.File.
type descriptor int

func (d descriptor) Read(b []byte) (int, error) { return endOfFile(unix.Read(int(d), b)) }

func (d descriptor) ReadAt(b []byte, offset int64) (int, error) {
	return endOfFile(unix.Pread(int(d), b, offset))
}

func endOfFile(n int, err error) (int, error) {
	switch {
	case errors.Is(err, unix.EINTR):
		return 0, nil
	case n == 0 && err == nil:
		return 0, io.EOF
	}
	return max(n, 0), err
}
