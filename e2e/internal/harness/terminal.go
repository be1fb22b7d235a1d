package harness

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// A Terminal is a command that runs on a pty of 24 rows and 80 columns.
type Terminal struct {
	t      testing.TB
	cmd    *exec.Cmd
	master *os.File
	chunks chan string
	screen string
	seen   int
}

// Terminal starts cmd as the leader of a session on a new pty.
func (a *Account) Terminal(cmd *exec.Cmd) *Terminal {
	a.t.Helper()
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	must(a.t, err)
	a.t.Cleanup(func() { master.Close() })
	term := &Terminal{t: a.t, cmd: cmd, master: master, chunks: make(chan string, 1024)}
	go func() {
		defer close(term.chunks)
		buf := make([]byte, 32<<10)
		for {
			n, err := master.Read(buf)
			if err != nil {
				return
			}
			term.chunks <- string(buf[:n])
		}
	}()
	return term
}

// Expect waits for text to appear after whatever was last expected.
func (term *Terminal) Expect(text string) {
	term.t.Helper()
	for {
		if i := strings.Index(term.screen[term.seen:], text); i >= 0 {
			term.seen += i + len(text)
			return
		}
		if !term.more() {
			term.t.Fatalf("want %q on the terminal, got:\n%s", text, term.screen)
		}
	}
}

func (term *Terminal) more() bool {
	term.t.Helper()
	select {
	case chunk, ok := <-term.chunks:
		term.screen += chunk
		return ok
	case <-time.After(time.Minute):
		term.t.Fatalf("the terminal went quiet after:\n%s", term.screen)
		return false
	}
}

// Type sends keys: "y\n", or "\x03" for Ctrl-C.
func (term *Terminal) Type(keys string) {
	term.t.Helper()
	_, err := term.master.WriteString(keys)
	must(term.t, err)
}

// Resize changes the window.
func (term *Terminal) Resize(rows, cols uint16) {
	term.t.Helper()
	must(term.t, pty.Setsize(term.master, &pty.Winsize{Rows: rows, Cols: cols}))
}

// Wait returns all that the terminal showed, as Stdout, once the command ends.
func (term *Terminal) Wait() Result {
	term.t.Helper()
	for open := true; open; {
		open = term.more()
	}
	code, err := ExitCode(term.cmd.Wait())
	must(term.t, err)
	return Result{Stdout: term.screen, Code: code, t: term.t, args: term.cmd.Args}
}
