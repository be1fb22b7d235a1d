package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

// maxDirty is how many changed paths are remembered. Past that, a walk is no slower.
const maxDirty = 20_000

// IN_CLOSE_WRITE is the only sign of a write through a memory map.
const watchedEvents = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE |
	unix.IN_MOVED_FROM | unix.IN_MOVED_TO | unix.IN_ONLYDIR | unix.IN_EXCL_UNLINK

// A watch learns from inotify which paths have changed. A nil watch knows nothing.
type watch struct {
	file *os.File
	conn syscall.RawConn

	mu      sync.Mutex
	folders map[int32]string
	// dirty is nil when anything may have changed.
	dirty  map[string]struct{}
	events int64
	// failed says that some folder could not be watched, so none is any longer.
	failed bool
	buf    [32 << 10]byte
}

func newWatch() *watch {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	w := &watch{file: os.NewFile(uintptr(fd), "inotify"), folders: map[int32]string{}}
	w.conn, _ = w.file.SyscallConn() // it fails only for a closed file
	// The kernel's queue is short, so it is emptied between steps too.
	go w.conn.Read(func(fd uintptr) bool { //nolint:errcheck // it ends when the file is closed
		w.drain(fd)
		return false
	})
	return w
}

func (w *watch) close() {
	if w != nil {
		_ = w.file.Close()
	}
}

func (w *watch) drain(fd uintptr) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for {
		n, err := unix.Read(int(fd), w.buf[:])
		if errors.Is(err, unix.EINTR) {
			continue
		} else if n <= 0 {
			return
		}
		for b := w.buf[:n]; len(b) >= unix.SizeofInotifyEvent; {
			order := binary.NativeEndian
			end := unix.SizeofInotifyEvent + int(order.Uint32(b[12:]))
			w.note(int32(order.Uint32(b)), order.Uint32(b[4:]), bytes.TrimRight(b[unix.SizeofInotifyEvent:end], "\x00"))
			b = b[end:]
		}
	}
}

func (w *watch) note(id int32, mask uint32, name []byte) {
	w.events++
	dir, known := w.folders[id]
	switch {
	case mask&unix.IN_IGNORED != 0:
		delete(w.folders, id)
	case mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0, len(w.dirty) == maxDirty:
		w.dirty = nil
	case w.dirty != nil && known && len(name) > 0:
		w.dirty[tree.Join(dir, string(name))] = struct{}{}
	}
}

// direct narrows a look to what has changed since the last, and has it watch the folders that it enters.
func (w *watch) direct(l *look) {
	// Whatever a command did before its step is in the queue by now.
	_ = w.conn.Control(w.drain)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failed {
		w.dirty = nil
		return
	}
	l.snapshot, l.entering = nil, w.add
	if w.dirty != nil {
		l.only = slices.AppendSeq([]string{}, maps.Keys(w.dirty))
		slices.SortFunc(l.only, ComparePaths)
	}
	w.dirty = map[string]struct{}{}
}

// add watches a folder. One that has moved keeps its id, and gets its new path here.
func (w *watch) add(path string, dir tree.Dir) {
	_ = w.conn.Control(func(fd uintptr) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.failed {
			return
		}
		id, err := unix.InotifyAddWatch(int(fd), "/proc/self/fd/"+strconv.Itoa(int(dir)), watchedEvents)
		if err == nil && isLocal(dir) {
			w.folders[int32(id)] = path
			return
		}
		// The user's editor needs watches too.
		for id := range w.folders {
			_, _ = unix.InotifyRmWatch(int(fd), uint32(id))
		}
		w.failed = true
	})
}

// loseTrack has the next look walk the tree.
func (w *watch) loseTrack() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dirty = nil
}

func (w *watch) activity() (a activity, watching bool) {
	if w == nil {
		return a, false
	}
	_ = w.conn.Control(w.drain)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failed {
		return a, false
	}
	return activity{pending: w.dirty == nil || len(w.dirty) > 0, mark: w.events}, true
}
