package hook

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"example.com/crate/internal/text"
)

// MaxMessage is the most characters that a block's message has, its id included.
const MaxMessage = 200

// The exit codes. Clients read any other, and a Go panic's, in different ways.
const (
	ExitPass  = 0
	ExitFault = 1 // every client goes on, and shows the user stderr
	ExitBlock = 2
)

// An Answer is a hook's verdict. The zero value has no objection. There is no
// way to say "allow", which would waive the user's own approval.
type Answer struct {
	// Block is the message for the agent: see [Message].
	Block string
	// Warnings are for the user: a broken pack, a log that can't be written.
	Warnings []string
	// Document, if not nil, goes to stdout as JSON, and nothing else does.
	Document any
}

// Message words a block: one line of at most MaxMessage characters.
func Message(id, reason string) string {
	line := []rune(text.Printable("[quellis:" + id + "] " + strings.Join(strings.Fields(reason), " ")))
	if len(line) > MaxMessage {
		line = append(line[:MaxMessage-1], '…')
	}
	return string(line)
}

// Run calls judge, gives its answer to the client and returns the exit code.
// An error or a panic is reported under the tool's name and blocks nothing.
func Run(tool string, stdout, stderr io.Writer, judge func() (Answer, error)) (code int) {
	say := func(message string) string {
		line := tool + ": " + text.Printable(message)
		_, _ = fmt.Fprintln(stderr, line)
		return line
	}
	defer func() {
		if r := recover(); r != nil {
			say(fmt.Sprintf("internal error, so nothing was checked: %v", r))
			code = ExitFault
		}
	}()
	a, err := judge()
	if err != nil {
		say(err.Error())
		return ExitFault
	}
	switch {
	case a.Block != "":
		// Warnings wait for the next call: the agent reads all of stderr, and
		// some clients take text on stdout for the answer.
		_, _ = fmt.Fprintln(stderr, a.Block)
		code = ExitBlock
	case len(a.Warnings) > 0:
		var notice struct {
			Text string `json:"systemMessage"` // clients hide the stderr of a hook that exits 0
		}
		lines := make([]string, len(a.Warnings))
		for i, w := range a.Warnings {
			lines[i] = say(w)
		}
		notice.Text = strings.Join(lines, "\n")
		if a.Document == nil {
			a.Document = notice
		}
	}
	if a.Document != nil {
		enc := json.NewEncoder(stdout)
		enc.SetEscapeHTML(false)
		if err := enc.Encode(a.Document); err != nil && code == ExitPass {
			say("writing the answer: " + err.Error())
			return ExitFault
		}
	}
	return code
}
