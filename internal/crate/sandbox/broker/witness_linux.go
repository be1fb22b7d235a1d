package broker

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// How long the command must have left files alone before it counts as resting.
// The wait grows for as long as the command keeps busy, and a command that is
// over before the first one has passed pays nothing.
const (
	firstWait    = 5 * time.Millisecond
	shortestWait = 2 * time.Millisecond
	longestWait  = 100 * time.Millisecond
)

// Telling of a change of state holds the command up. Past a first allowance,
// that may take one part in so many of the run's time.
const (
	firstAllowance = 100 * time.Millisecond
	timeShare      = 50
)

// maxThreads is how many threads are remembered before those that have left their call are dropped.
const maxThreads = 512

// A witness knows when the command cannot be changing the names or modes of
// files, or opening one to write: no call that could is under way.
//
// It reads no path, since the command could swap one between our look and the
// kernel's. That a call was made is the one thing that it cannot disguise.
type witness struct {
	// tell is called at each change of state, and no such call starts until it returns.
	tell func(writing bool)

	sawCall atomic.Bool

	mu      sync.Mutex
	resting bool
	// threads holds the last call of each thread that may still be in it.
	threads map[uint32]int32
	// answering counts the calls in the broker's hands.
	answering int
	lastCall  time.Time
	pruneAt   int

	started time.Time
	spent   time.Duration
}

// newWitness starts in the writing state, so that a short command is never held up.
func newWitness(tell func(writing bool)) *witness {
	w := &witness{tell: tell, threads: map[uint32]int32{}, pruneAt: maxThreads, started: time.Now()}
	go w.awaitRest(firstWait)
	return w
}

// enter notes a call that may change a file. leave must follow once it is answered.
func (w *witness) enter(c *call) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.resting {
		w.become(false)
		go w.awaitRest(shortestWait)
	}
	w.note(c)
	w.answering++
}

// pass is enter and leave at once, for a call that is let through. It reports
// false, and does nothing, if that would mean waiting.
func (w *witness) pass(c *call) bool {
	if !w.mu.TryLock() {
		return false
	}
	defer w.mu.Unlock()
	if !w.resting {
		w.note(c)
	}
	return !w.resting
}

// sawNothing reports whether there has been no call at all.
func (w *witness) sawNothing() bool { return !w.sawCall.Load() }

func (w *witness) note(c *call) {
	w.sawCall.Store(true)
	if len(w.threads) > w.pruneAt {
		w.prune()
		w.pruneAt = len(w.threads) + maxThreads
	}
	w.threads[c.tid] = c.number
	w.lastCall = time.Now()
}

func (w *witness) leave() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.answering--
}

func (w *witness) become(resting bool) {
	began := time.Now()
	w.resting = resting
	w.tell(!resting)
	w.spent += time.Since(began)
}

func (w *witness) awaitRest(wait time.Duration) {
	for {
		time.Sleep(wait)
		if w.tryRest() {
			return
		}
		wait = min(wait+wait/8, longestWait)
	}
}

// tryRest reports whether the command now rests.
func (w *witness) tryRest() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(w.lastCall) < shortestWait || w.answering > 0 || w.spent > firstAllowance+time.Since(w.started)/timeShare {
		return false
	}
	w.prune()
	if len(w.threads) > 0 {
		return false
	}
	w.become(true)
	return true
}

func (w *witness) prune() {
	for tid, number := range w.threads {
		if hasLeft(tid, number) {
			delete(w.threads, tid)
		}
	}
}

// hasLeft reports whether a thread has surely finished that call: it has ended,
// or it sleeps somewhere else. Of one that is running, the kernel does not say.
func hasLeft(tid uint32, number int32) bool {
	dir := "/proc/" + strconv.Itoa(int(tid))
	text, err := os.ReadFile(dir + "/syscall")
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH) {
		return true
	}
	if err != nil { // a zombie's files belong to root
		status, _ := os.ReadFile(dir + "/status")
		return strings.Contains(string(status), "\nState:\tZ")
	}
	word, _, _ := strings.Cut(string(text), " ")
	now, err := strconv.Atoi(word)
	return err == nil && now != int(number)
}
