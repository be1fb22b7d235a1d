// Package console connects a confined command to the caller's standard files.
// Output is passed on as it comes and copied to the logs; where the caller has
// a terminal, the command gets a pty and never the terminal's own output.
package console

import (
	"bufio"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// Options say where the command's input comes from and its output goes.
type Options struct {
	// Rest, if not nil, is what remains of our standard input after the plan.
	Rest io.Reader
	// Stdout and Stderr show the output live. They may be nil.
	Stdout, Stderr       *os.File
	StdoutLog, StderrLog io.Writer
	// KeepOrder uses one stream, logged as standard output, if Stdout and Stderr are one file.
	KeepOrder bool
}

// A Console holds both ends of the command's standard files.
type Console struct {
	// Child holds the command's ends.
	Child [3]*os.File
	// Terminal says that the command's standard output is a pty that the keyboard feeds.
	Terminal bool

	childEnds []*os.File
	relays    []*relay
	running   sync.WaitGroup
	screens   []screen
	keyboard  *keyboard
}

// Open makes the command's standard files and starts relaying.
func Open(o Options) (*Console, error) {
	c := &Console{Terminal: isTerminal(o.Stdout)}
	var err error
	if c.Child[1], err = c.output(o.Stdout, o.StdoutLog); err != nil {
		return nil, err
	}
	if (c.Terminal || o.KeepOrder) && sameFile(o.Stdout, o.Stderr) {
		c.Child[2] = c.Child[1]
	} else if c.Child[2], err = c.output(o.Stderr, o.StderrLog); err != nil {
		return nil, err
	}
	if c.Child[0], err = c.input(o.Rest); err != nil {
		return nil, err
	}
	if c.Terminal {
		c.keyboard = startKeyboard(c.screens[0].master)
	}
	return c, nil
}

func (c *Console) output(live *os.File, log io.Writer) (theirs *os.File, err error) {
	var ours *os.File
	if isTerminal(live) {
		if ours, theirs, err = openScreen(live); err == nil {
			c.screens = append(c.screens, screen{ours, live})
		}
	} else {
		ours, theirs, err = os.Pipe()
	}
	if err != nil {
		return nil, err
	}
	r := &relay{from: ours, live: live, log: log}
	c.relays, c.childEnds = append(c.relays, r), append(c.childEnds, theirs)
	c.running.Go(r.run)
	return theirs, nil
}

func (c *Console) input(rest io.Reader) (*os.File, error) {
	if rest == nil {
		if c.Terminal && isTerminal(os.Stdin) {
			return c.Child[1], nil
		}
		// Paths relative to it would lead out of the mount view.
		if info, err := os.Stdin.Stat(); err == nil && info.IsDir() {
			return nil, errors.New("standard input is a folder; redirect it from a file or from /dev/null")
		}
		return os.Stdin, nil
	}
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c.childEnds = append(c.childEnds, read)
	empty := make(chan bool, 1)
	go func() {
		buffered := bufio.NewReader(rest)
		_, err := buffered.Peek(1)
		empty <- err != nil
		_, _ = buffered.WriteTo(write) // the command need not read it all
		_ = write.Close()
	}()
	if c.Terminal {
		// In `crate-plan | crate-exec -- bash` the pipe ends with the plan, and the keyboard takes its place.
		select {
		case ended := <-empty:
			if ended {
				return c.Child[1], nil
			}
		case <-time.After(250 * time.Millisecond):
		}
	}
	return read, nil
}

// Release closes our copies of the command's ends, once it has its own.
func (c *Console) Release() {
	for _, f := range c.childEnds {
		_ = f.Close()
	}
	c.childEnds = nil
}

// Close passes on the rest of the output, unless giveUp closes first, and
// returns the terminal to how it was. The command must have ended. The error
// says why live output was cut short, unless its reader just went away.
func (c *Console) Close(giveUp <-chan struct{}) (err error) {
	c.Release()
	done := make(chan struct{})
	for _, r := range c.relays {
		r.finish()
	}
	go func() {
		c.running.Wait()
		close(done)
	}()
	select {
	case <-done:
		for _, r := range c.relays {
			err = errors.Join(err, r.err)
		}
	case <-giveUp:
	}
	c.keyboard.close()
	return err
}

func isTerminal(f *os.File) bool { return f != nil && term.IsTerminal(descriptor(f)) }

// descriptor is Fd without its change to blocking mode, which other programs that share the file would see.
func descriptor(f *os.File) (fd int) {
	if conn, err := f.SyscallConn(); err == nil {
		_ = conn.Control(func(n uintptr) { fd = int(n) })
	}
	return fd
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
