package gateway

import (
	"net"
	"sync"
	"time"
)

// TLS reads and writes one record of 16 KiB at a time, and in a download those
// system calls cost as much as the cipher. So both sides go in larger batches.
const (
	batchSize = 128 << 10
	// A write of fullWrite bytes is likely followed by more, for which it waits batchDelay at most.
	fullWrite  = 8 << 10
	batchDelay = time.Millisecond
)

// A batched connection gathers large writes. A small one goes at once, with all before it.
type batched struct {
	net.Conn

	mu      sync.Mutex
	pending []byte
	timer   *time.Timer
	err     error
}

func (b *batched) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	first := len(b.pending) == 0
	b.pending = append(b.pending, p...)
	switch {
	case len(p) < fullWrite || len(b.pending) >= batchSize:
		b.flush()
	case b.timer == nil:
		b.timer = time.AfterFunc(batchDelay, func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.flush()
		})
	case first:
		b.timer.Reset(batchDelay)
	}
	return len(p), b.err
}

func (b *batched) flush() {
	if len(b.pending) > 0 && b.err == nil {
		_, b.err = b.Conn.Write(b.pending)
	}
	b.pending = b.pending[:0]
}
