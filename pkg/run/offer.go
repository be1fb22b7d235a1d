package run

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"example.com/crate/internal/paths"
)

// OfferApply has the crate-diff beside this program ask whether to apply a
// replica's changes, if there are any and a person is at the terminal.
func (r *Report) OfferApply() error {
	if !r.unapplied {
		return nil
	}
	return r.offer("apply")
}

// OfferRestore has it ask whether to bring back the changes to protected files
// that a direct run undid. The person may have made them while the command was writing.
func (r *Report) OfferRestore() error {
	if len(r.Result.PutBack) == 0 || r.Result.Replica != "" {
		return nil
	}
	return r.offer("restore")
}

func (r *Report) offer(command string) error {
	if !term.IsTerminal(unix.Stdout) || !term.IsTerminal(unix.Stderr) {
		return nil
	}
	keys, err := os.Open("/dev/tty")
	if err != nil {
		return nil //nolint:nilerr // no one to ask
	}
	defer func() { _ = keys.Close() }()
	if front, _ := unix.IoctlGetInt(int(keys.Fd()), unix.TIOCGPGRP); int32(front) != int32(unix.Getpgrp()) {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := filepath.EvalSymlinks(filepath.Join(filepath.Dir(self), "crate-diff"))
	if err != nil {
		return err
	}
	if paths.WithinAny(program, r.writable) {
		return fmt.Errorf("the command could have replaced %s", program)
	}
	signal.Reset(unix.SIGTSTP) // Ctrl-Z at the question must stop us too
	asking, err := os.StartProcess(program, []string{"crate-diff", command, r.Result.ID}, &os.ProcAttr{Files: []*os.File{keys, os.Stdout, os.Stderr}})
	if err == nil {
		_, err = asking.Wait() // it speaks for itself
	}
	return err
}
