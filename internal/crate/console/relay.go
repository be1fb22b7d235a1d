package console

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

// A relay copies one of the command's output streams.
type relay struct {
	from *os.File
	live *os.File
	log  io.Writer
	// ending is set once the command is over.
	ending atomic.Bool
	err    error
}

// drainTime is how long to wait for more once the command is over. The stream
// normally ends at once, but the command may have passed it to another run.
const drainTime = 100 * time.Millisecond

func (r *relay) run() {
	// Closing the stream gives the command the SIGPIPE that our reader would have.
	defer func() { _ = r.from.Close() }()
	buffer := make([]byte, 32<<10)
	for {
		if r.ending.Load() {
			_ = r.from.SetReadDeadline(time.Now().Add(drainTime))
		}
		n, err := r.from.Read(buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			n, err = r.readNow(buffer)
		}
		if n <= 0 || err != nil {
			return
		}
		if r.live != nil {
			_, err = r.live.Write(buffer[:n])
		}
		_, _ = r.log.Write(buffer[:n]) // a log reports its own faults
		if err != nil {
			if !errors.Is(err, syscall.EPIPE) {
				r.err = err
			}
			return
		}
		if n == len(buffer) && n < largeBuffer {
			buffer = make([]byte, largeBuffer)
			widen(r.from)
		}
	}
}

// largeBuffer is the size of the buffer, and of the pipe, for a command that fills the first one.
const largeBuffer = 256 << 10

// readNow takes what is waiting. On a busy machine a deadline can pass before the read is tried.
func (r *relay) readNow(buffer []byte) (int, error) {
	return syscall.Read(descriptor(r.from), buffer)
}

func (r *relay) finish() {
	r.ending.Store(true)
	_ = r.from.SetReadDeadline(time.Now().Add(drainTime))
}
