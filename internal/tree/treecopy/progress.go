package treecopy

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"example.com/crate/internal/text"
)

// Progress tells a person how a long copy is going. A nil Progress does nothing.
type Progress struct {
	files, bytes atomic.Int64
	stop         chan struct{}
	stopped      sync.WaitGroup
}

// Show starts to report on w, which may be nil. A copy that ends within a second
// prints nothing. A terminal gets one line that is redrawn and then erased.
func Show(w io.Writer, doing string) *Progress {
	if w == nil {
		return nil
	}
	format, every, erase := "crate: %s: %s, %d MB\n", 10*time.Second, ""
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		format, every, erase = "\r\x1b[K%s: %s, %d MB", 100*time.Millisecond, "\r\x1b[K"
	}
	p := &Progress{stop: make(chan struct{})}
	p.stopped.Go(func() {
		for wait, last := time.Second, ""; ; wait, last = every, erase {
			select {
			case <-time.After(wait):
				fmt.Fprintf(w, format, doing, text.Count(int(p.files.Load()), "file"), p.bytes.Load()/1e6)
			case <-p.stop:
				fmt.Fprint(w, last)
				return
			}
		}
	})
	return p
}

// Stop ends the report.
func (p *Progress) Stop() {
	if p != nil {
		close(p.stop)
		p.stopped.Wait()
	}
}

// Add counts work that is done.
func (p *Progress) Add(files, bytes int64) {
	if p != nil {
		p.files.Add(files)
		p.bytes.Add(bytes)
	}
}
