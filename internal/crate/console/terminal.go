package console

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A screen is a pty whose output goes to a terminal.
type screen struct{ master, terminal *os.File }

// openScreen makes a pty with the terminal's size and modes.
func openScreen(terminal *os.File) (master, slave *os.File, err error) {
	if master, slave, err = pty.Open(); err != nil {
		return nil, nil, fmt.Errorf("cannot make a terminal for the command: %w; pipe the output through cat to run without one", err)
	}
	// A terminal that is raw now belongs to another program, such as the shell behind a background job.
	if modes, err := unix.IoctlGetTermios(descriptor(terminal), getModes); err == nil && modes.Lflag&unix.ICANON != 0 {
		_ = unix.IoctlSetTermios(descriptor(slave), setModes, modes)
	}
	screen{master, terminal}.resize()
	return master, slave, nil
}

func (s screen) resize() {
	if size, err := unix.IoctlGetWinsize(descriptor(s.terminal), unix.TIOCGWINSZ); err == nil {
		_ = unix.IoctlSetWinsize(descriptor(s.master), unix.TIOCSWINSZ, size)
	}
}

// Resize passes the terminal's size on.
func (c *Console) Resize() {
	for _, s := range c.screens {
		s.resize()
	}
}

// A keyboard feeds keys to the command's pty, while we are the foreground job.
// The terminal is raw meanwhile, so that the pty gives Ctrl-C and the rest their meaning.
type keyboard struct {
	file *os.File
	fd   int
	// mu keeps a read from starting after the terminal was given back.
	mu             sync.Mutex
	paused, closed bool
	taken          bool
	saved          *term.State
	suspendTyped   bool
}

// startKeyboard returns nil if there is no terminal to read keys from.
func startKeyboard(master *os.File) *keyboard {
	k := &keyboard{file: os.Stdin}
	if !isTerminal(k.file) {
		var err error
		if k.file, err = os.Open("/dev/tty"); err != nil {
			return nil
		}
	}
	k.fd = descriptor(k.file)
	k.take()
	go k.feed(master)
	return k
}

// take makes the terminal raw if it is ours, and reports whether it is.
func (k *keyboard) take() bool {
	front, err := unix.IoctlGetInt(k.fd, unix.TIOCGPGRP)
	if k.paused || k.closed || err == nil && int32(front) != int32(unix.Getpgrp()) {
		return false
	}
	if !k.taken {
		k.taken = true
		// If it is raw already, whoever made it so will restore it.
		if modes, err := unix.IoctlGetTermios(k.fd, getModes); err == nil && modes.Lflag&unix.ISIG != 0 {
			k.saved, _ = term.MakeRaw(k.fd)
		}
	}
	return true
}

func (k *keyboard) feed(master *os.File) {
	const pollInterval = 100 * time.Millisecond // a shell's fg sends no signal to a job that is running
	keys := make([]byte, 4096)
	for {
		k.mu.Lock()
		ours, closed := k.take(), k.closed
		n := 0
		if ours && k.readable(0) {
			n, _ = unix.Read(k.fd, keys)
			closed = n <= 0
			k.suspendTyped = n > 0 && holdsCtrlZ(keys[:n])
		}
		k.mu.Unlock()
		switch {
		case closed:
			return
		case n > 0:
			_, _ = master.Write(keys[:n])
		case ours:
			k.readable(pollInterval)
		default:
			time.Sleep(pollInterval)
		}
	}
}

// holdsCtrlZ also knows the escape sequences that a full-screen program may
// have asked the terminal for: kitty's 122;5u and xterm's 27;5;122~.
func holdsCtrlZ(keys []byte) bool {
	const ctrlZ, z, ctrl = 0x1a, 122, 4
	for _, sequence := range strings.Split(string(keys), "\x1b[")[1:] {
		end := strings.IndexAny(sequence, "u~")
		if end < 0 {
			continue
		}
		var numbers [3]int
		for i, field := range strings.SplitN(sequence[:end], ";", len(numbers)) {
			first, _, _ := strings.Cut(field, ":")
			numbers[i], _ = strconv.Atoi(first)
		}
		key, modifiers := numbers[0], max(numbers[1]-1, 0)
		if sequence[end] == '~' {
			key = numbers[2]
		}
		if key == z && modifiers&ctrl != 0 {
			return true
		}
	}
	return bytes.IndexByte(keys, ctrlZ) >= 0
}

// readable uses select, because poll doesn't work on macOS's terminals.
func (k *keyboard) readable(wait time.Duration) bool {
	var set unix.FdSet
	set.Set(k.fd)
	timeout := unix.NsecToTimeval(wait.Nanoseconds())
	n, _ := unix.Select(k.fd+1, &set, nil, nil, &timeout)
	return n > 0
}

func (k *keyboard) change(do func()) {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	do()
	if k.paused || k.closed {
		if k.saved != nil {
			_ = term.Restore(k.fd, k.saved)
		}
		k.saved, k.taken = nil, false
	}
}

func (k *keyboard) close() { k.change(func() { k.closed = true }) }

// Pause gives the terminal back while we are suspended, or takes it again.
func (c *Console) Pause(paused bool) {
	c.keyboard.change(func() { c.keyboard.paused = paused })
}

// SuspendTyped reports, once, that the last keys held Ctrl-Z.
func (c *Console) SuspendTyped() (typed bool) {
	c.keyboard.change(func() { typed, c.keyboard.suspendTyped = c.keyboard.suspendTyped, false })
	return typed
}
