package run

import (
	"os"
	"os/signal"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/console"
	"example.com/crate/internal/crate/sandbox"
)

// grace is how long a command has to end after SIGTERM or SIGHUP.
const grace = 3 * time.Second

// signals holds off the signals that would end crate-exec before its records are written.
type signals struct {
	caught chan os.Signal
	// killed closes when the grace is over.
	killed   chan struct{}
	timedOut atomic.Bool
	// first is the signal that early has found.
	first atomic.Int64
}

var endingSignals = []os.Signal{unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT}

func catchSignals() *signals {
	s := &signals{caught: make(chan os.Signal, 16), killed: make(chan struct{})}
	wanted := slices.DeleteFunc(slices.Clone(endingSignals), signal.Ignored)
	signal.Notify(s.caught, append(wanted, unix.SIGWINCH, unix.SIGTSTP, unix.SIGCONT, unix.SIGUSR1, unix.SIGUSR2)...)
	// A closed standard output is then an error that we can handle.
	signal.Ignore(unix.SIGPIPE)
	return s
}

// await waits for done. There is nothing to record yet, so a signal to end is obeyed at once.
func (s *signals) await(done <-chan error) error {
	for {
		select {
		case err := <-done:
			return err
		case sig := <-s.caught:
			if slices.Contains(endingSignals, sig) {
				os.Exit(128 + int(number(sig)))
			}
		}
	}
}

// early returns a signal that has asked us to end before the command was started, or 0.
// It is safe for concurrent use.
func (s *signals) early() syscall.Signal {
	for {
		select {
		case sig := <-s.caught:
			if slices.Contains(endingSignals, sig) {
				s.first.CompareAndSwap(0, int64(number(sig)))
			}
		default:
			return syscall.Signal(s.first.Load())
		}
	}
}

func number(sig os.Signal) syscall.Signal {
	n, _ := sig.(syscall.Signal)
	return n
}

// forward passes signals on to a command that has started, and keeps its time.
func (s *signals) forward(box *sandbox.Sandbox, streams *console.Console, timeout time.Duration) {
	killLater := sync.OnceFunc(func() {
		time.AfterFunc(grace, func() {
			box.Signal(unix.SIGKILL)
			// The last output still gets a moment, unless no one reads it.
			time.AfterFunc(time.Second, func() { close(s.killed) })
		})
	})
	end := func(sig syscall.Signal) {
		box.Signal(sig)
		box.Signal(unix.SIGCONT) // a stopped command must see it too
		killLater()
	}
	time.AfterFunc(timeout, func() {
		s.timedOut.Store(true)
		end(unix.SIGTERM)
	})
	go func() {
		for caught := range s.caught {
			switch sig := number(caught); sig {
			case unix.SIGTERM, unix.SIGHUP:
				end(sig)
			case unix.SIGWINCH:
				streams.Resize()
			case unix.SIGTSTP:
				suspend(box, streams)
			case unix.SIGCONT:
				streams.Pause(false)
				streams.Resize()
				box.Signal(sig)
			default:
				box.Signal(sig)
			}
		}
	}()
}

// suspend stops the command and then us, if there is a shell that can resume us.
func suspend(box *sandbox.Sandbox, streams *console.Console) {
	if session, _ := unix.Getsid(0); session == unix.Getpgrp() {
		box.Signal(unix.SIGCONT)
		return
	}
	box.Signal(unix.SIGSTOP)
	streams.Pause(true)
	_ = unix.Kill(os.Getpid(), unix.SIGSTOP)
}

// suspendWithCommand does to our job what Ctrl-Z did to the command's. A
// command that stops itself can't stop processes outside in this way.
func suspendWithCommand(streams *console.Console) {
	if streams.SuspendTyped() {
		_ = unix.Kill(0, unix.SIGTSTP)
	}
}
