package pretool

import (
	"os"
	"sync"
	"time"

	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/internal/quellis/past"
	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/pkg/hook"
)

// transcriptLag is how long a block waits for the client to write down what has just happened.
var transcriptLag = 250 * time.Millisecond

// transcriptHistory reads the session's past from its transcript, and keeps what it has read.
type transcriptHistory struct {
	path, root string
	prompts    func() ([]string, error)
	recent     func() (*past.Session, error)
	// read says that the transcript has been read, and size how long it was just before.
	read bool
	size int64
}

func newTranscriptHistory(p *hook.Payload, root string) *transcriptHistory {
	h := &transcriptHistory{path: p.TranscriptPath, root: root}
	h.forget()
	return h
}

func (h *transcriptHistory) TestsFailing() (bool, error) {
	return ledger.TestsFailing(h.open(), h.root)
}

func (h *transcriptHistory) Prompts() ([]string, error) { return h.prompts() }

func (h *transcriptHistory) forget() {
	const recentPrompts = 20
	h.prompts = sync.OnceValues(func() ([]string, error) { return transcript.Prompts(h.open(), recentPrompts) })
	h.recent = sync.OnceValues(func() (*past.Session, error) { return past.Read(h.open()) })
}

// open gives the transcript's path to one who is about to read it.
func (h *transcriptHistory) open() string {
	if !h.read {
		h.read, h.size = true, sizeOf(h.path)
	}
	return h.path
}

// catchUp waits for rows that were missing when the transcript was read, and reports
// whether any came. Clients write theirs about a tenth of a second late, and a call may
// follow sooner than that on the one that excuses it.
func (h *transcriptHistory) catchUp() bool {
	if !h.read || h.path == "" {
		return false
	}
	last := h.size
	for deadline := time.Now().Add(transcriptLag); time.Now().Before(deadline); time.Sleep(15 * time.Millisecond) {
		size := sizeOf(h.path)
		if size != h.size && size == last { // the rows come in a burst of writes
			break
		}
		last = size
	}
	if last == h.size {
		return false
	}
	h.forget()
	return true
}

// sizeOf gives 0 for a file that is not there yet.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
