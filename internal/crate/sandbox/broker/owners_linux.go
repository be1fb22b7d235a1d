package broker

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// owners knows which listeners are this run's and which its peers'. Each run
// lists its own in a file in dir, which it keeps locked while it lives.
type owners struct {
	dir string
	mu  sync.Mutex
	// A run may last for days, so the sockets are kept in two generations of
	// bounded size. One that is neither new nor in use is at last forgotten, and refused.
	cookies, older map[uint64]bool
	file           *os.File
}

const generationSize = 1 << 16

func (o *owners) remember(cookie uint64) {
	if len(o.cookies) >= generationSize {
		o.cookies, o.older = map[uint64]bool{}, o.cookies
	}
	o.cookies[cookie] = true
}

func (o *owners) add(cookie uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.cookies == nil {
		o.cookies = map[uint64]bool{}
		o.file = o.join()
	}
	if !o.cookies[cookie] && o.file != nil {
		_, _ = o.file.Write(native.AppendUint64(nil, cookie)) // at worst a peer is refused
	}
	o.remember(cookie)
}

func (o *owners) join() *os.File {
	if o.dir == "" || os.MkdirAll(o.dir, 0o700) != nil {
		return nil
	}
	o.peers() // clears away the lists of runs that have ended
	f, err := os.CreateTemp(o.dir, "")
	if err != nil || unix.Flock(int(f.Fd()), unix.LOCK_EX) != nil {
		return nil
	}
	return f
}

// own reports whether all of the listeners are this run's.
func (o *owners) own(listeners []uint64) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, cookie := range listeners {
		if !o.cookies[cookie] && !o.older[cookie] {
			return false
		}
		o.remember(cookie)
	}
	return true
}

// reachable reports whether each of the listeners is this run's or a peer's.
func (o *owners) reachable(listeners []uint64) bool {
	if own := o.own(listeners); own || o.dir == "" {
		return own
	}
	peers := o.peers() // this run's list is among them
	return !slices.ContainsFunc(listeners, func(cookie uint64) bool { return !peers[cookie] })
}

// peers reads the lists of live runs. Cookies start again at boot, so no other list counts.
func (o *owners) peers() map[uint64]bool {
	cookies := map[uint64]bool{}
	entries, _ := os.ReadDir(o.dir)
	for _, e := range entries {
		path := filepath.Join(o.dir, e.Name())
		f, err := os.Open(path)
		if err != nil {
			continue
		}
		if errors.Is(unix.Flock(int(f.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK) {
			list, _ := os.ReadFile(path)
			for ; len(list) >= 8; list = list[8:] {
				cookies[native.Uint64(list)] = true
			}
		} else if info, err := f.Stat(); err == nil && time.Since(info.ModTime()) > time.Minute {
			_ = os.Remove(path) // a younger one may be about to be locked
		}
		_ = f.Close()
	}
	return cookies
}
