package run

import (
	"cmp"
	"fmt"
	"io"
	"sync"

	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/scrub"
)

// tailSize is how much of the end of a stream is kept, for a full log and for explaining a failure.
const tailSize = 64 << 10

// A log stores one output stream, redacted. Past its limit it keeps the start
// and the end, where the verdict of a build is.
type log struct {
	mu       sync.Mutex
	redactor io.WriteCloser
	file     cappedFile
	// skipped holds the last of what came once the file was full. Only that is
	// redacted, so a torrent of output costs little. It is longer than what is
	// kept, so that a secret that began before the cut is still recognised.
	skipped ring
	closed  bool
}

func newLog(run *record.Run, name string, redactor *scrub.Redactor, limit uint64) (*log, error) {
	f, err := run.Create(name)
	if err != nil {
		return nil, err
	}
	return logTo(f, redactor, limit), nil
}

func logTo(w io.WriteCloser, redactor *scrub.Redactor, limit uint64) *log {
	reserve := min(tailSize, limit/2)
	l := &log{
		file:    cappedFile{w: w, room: limit - reserve, reserve: reserve, tail: ring{size: tailSize}},
		skipped: ring{size: 4 * tailSize},
	}
	l.redactor = redactor.Writer(&l.file)
	return l
}

func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.closed:
	case l.file.room > 0:
		return l.redactor.Write(p)
	default:
		l.skipped.add(p)
	}
	return len(p), nil
}

// close reports whether the log had to leave something out, and the first fault in writing it.
func (l *log) close() (cut bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return false, nil
	}
	l.closed = true
	_, _ = l.redactor.Write(l.skipped.bytes()) // the file keeps its own faults
	_ = l.redactor.Close()
	return l.file.close(l.skipped.total - uint64(len(l.skipped.bytes())))
}

// A cappedFile writes until it has no room, and at the end spends its reserve on the tail.
type cappedFile struct {
	w             io.WriteCloser
	room, reserve uint64
	unwritten     uint64
	tail          ring
	err           error
}

func (f *cappedFile) Write(p []byte) (int, error) {
	f.tail.add(p)
	n := min(uint64(len(p)), f.room)
	f.room -= n
	f.unwritten += uint64(len(p)) - n
	f.put(p[:n])
	return len(p), nil
}

func (f *cappedFile) put(p []byte) {
	if f.err == nil && len(p) > 0 {
		_, f.err = f.w.Write(p)
	}
}

func (f *cappedFile) close(lost uint64) (cut bool, err error) {
	keep := f.unwritten
	cut = lost > 0 || keep > f.reserve
	if cut {
		const markerRoom = 64
		keep = min(keep, f.reserve)
		if f.reserve >= markerRoom {
			keep = min(keep, f.reserve-markerRoom)
			f.put(fmt.Appendf(nil, "\n[crate-exec: %d bytes left out]\n", lost+f.unwritten-keep))
		}
	}
	tail := f.tail.bytes()
	f.put(tail[uint64(len(tail))-keep:])
	return cut, cmp.Or(f.err, f.w.Close())
}

// A ring keeps the last size bytes that were added.
type ring struct {
	size  int
	data  []byte
	total uint64
}

func (r *ring) add(p []byte) {
	r.total += uint64(len(p))
	if len(p) >= r.size {
		r.data, p = r.data[:0], p[len(p)-r.size:]
	} else if len(r.data) > 2*r.size {
		r.data = r.data[:copy(r.data, r.bytes())]
	}
	r.data = append(r.data, p...)
}

func (r *ring) bytes() []byte { return r.data[max(0, len(r.data)-r.size):] }

func (r *records) closeLogs() {
	for _, l := range []*log{r.stdout, r.stderr} {
		cut, err := l.close()
		if cut {
			r.hit(sandbox.LimitLog)
		}
		if err != nil {
			r.warn("a log is incomplete: " + err.Error())
		}
	}
}
