package hook

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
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
	// Ask leaves the blocked call to the user, if For.CanAsk(). They are shown
	// Block, so word it for both readers.
	Ask bool
	// For is the payload that is answered, which decides the answer's form.
	For *Payload
	// Warnings are for the user: a broken pack, a log that can't be written.
	Warnings []string
	// Tell is for the agent to read after a tool. It blocks nothing. After is the
	// client's own name for that event, which some want to hear again.
	Tell, After string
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
	r := reply{tool: tool, stdout: stdout, stderr: stderr}
	defer func() {
		if fault := recover(); fault != nil {
			code = r.fault(fmt.Sprintf("internal error, so nothing was checked: %v", fault))
		}
	}()
	a, err := judge()
	r.to = a.For
	switch {
	case err != nil:
		return r.fault(err.Error())
	case a.Document != nil:
		return r.document(a)
	case a.Block != "":
		// Warnings wait for the next call, since the agent reads all of a block.
		return r.block(a)
	case a.Tell != "" && r.to != nil:
		// The agent can pass the warnings on, and one answer has no room for both.
		answer := strings.ReplaceAll(r.to.sender().Answers.Tell, "$event", strconv.Quote(a.After))
		r.print(answer, strings.Join(append([]string{a.Tell}, a.Warnings...), "\n"))
	case len(a.Warnings) > 0:
		return r.warn(a.Warnings)
	}
	return ExitPass
}

// A reply writes an answer in the form that the client's data file gives.
type reply struct {
	tool           string
	stdout, stderr io.Writer
	to             *Payload // nil if it could not be read
}

func (r reply) block(a Answer) int {
	answers := r.to.sender().Answers
	endOfTurn := r.to != nil && (r.to.Event == Stop || r.to.Event == SubagentStop)
	switch {
	case a.Ask && r.to.CanAsk() && r.print(answers.Ask, a.Block):
		return ExitPass
	case endOfTurn && r.print(answers.Continue, a.Block):
		return ExitPass
	case !endOfTurn:
		r.print(answers.Deny, a.Block)
	}
	_, _ = fmt.Fprintln(r.stderr, a.Block)
	return ExitBlock
}

// warn fails where it cannot print, because clients hide the stderr of a hook that exits 0.
func (r reply) warn(warnings []string) int {
	if r.print(r.to.sender().Answers.Warn, r.say(warnings...)) {
		return ExitPass
	}
	return ExitFault
}

func (r reply) fault(message string) int {
	if r.to.sender().Answers.FailureDenies {
		return r.warn([]string{message})
	}
	r.say(message)
	return ExitFault
}

// document answers a program, which gets the same exit codes whatever the payload's client.
func (r reply) document(a Answer) int {
	err := encode(r.stdout, a.Document)
	if a.Block != "" {
		_, _ = fmt.Fprintln(r.stderr, a.Block)
		return ExitBlock
	}
	r.say(a.Warnings...)
	if err != nil {
		r.say("writing the answer: " + err.Error())
		return ExitFault
	}
	return ExitPass
}

// say writes messages to stderr under the tool's name, and returns those lines.
func (r reply) say(messages ...string) string {
	var lines strings.Builder
	for _, message := range messages {
		lines.WriteString(r.tool + ": " + text.Printable(message) + "\n")
	}
	_, _ = io.WriteString(r.stderr, lines.String())
	return strings.TrimSuffix(lines.String(), "\n")
}

// print fills in one of the client's answers, and reports whether it has one that went out.
func (r reply) print(answer, message string) bool {
	if answer == "" {
		return false
	}
	var quoted strings.Builder
	_ = encode(&quoted, message) // a string cannot fail
	_, err := fmt.Fprintln(r.stdout, strings.ReplaceAll(answer, "$message", strings.TrimSpace(quoted.String())))
	return err == nil
}

func encode(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	return enc.Encode(v)
}
