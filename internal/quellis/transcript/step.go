// Package transcript reads the transcripts of every coding client as one
// stream of steps, those of subagents included. The formats belong to the
// clients, so a row that is unknown or cut off is skipped.
package transcript

import (
	"cmp"
	"io"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Kind says what happened in a step.
type Kind int

// The kinds of step.
const (
	Prompt   Kind = iota + 1 // the user wrote Text
	Feedback                 // a stop hook answered Text, and the turn went on
	Notice                   // the client began a turn by itself
	Say                      // the agent wrote Text
	Call                     // the agent asked for a tool
	Result                   // a tool ran; a refused call has none
)

// A Step is one thing that happened. Its strings share memory with the row
// that they came from: clone what is kept for long.
type Step struct {
	Kind Kind
	// Time is zero if the row has none.
	Time time.Time
	// Subagent marks the steps of another agent than the transcript's own.
	Subagent bool
	Text     string

	// ID joins a Call and its Results.
	ID string
	// Tool and Input, a JSON object, are as a hook's payload gives them.
	Tool, Input string
	Cwd         string
	// Command is the script given to a shell tool.
	Command string
	// Paths are the files that an editing tool changed.
	Paths []string

	// Started is when a Result's call was made.
	Started time.Time
	// Running marks a command left in the background. If it is seen to end,
	// a second Result with the same ID follows.
	Running bool
	// Log is the file to which a Running command prints, if the client names one.
	Log string
	// Unseen marks a Result of which the client keeps neither output nor exit code.
	Unseen bool
	// Exit is 1 where the client reports a failure and no code.
	Exit int

	// The output is in outputFile, else in output, else in decoded.
	output     value
	decoded    string
	outputFile string
	unwrap     func(string) string
}

// maxOutput bounds what is read of an output file. Runners sum up at the end.
const maxOutput = 4 << 20

// SetOutput gives a Result that no transcript holds its output.
func (s *Step) SetOutput(text string) { s.decoded = text }

// Output returns what a Result's tool printed. It is decoded on demand, since
// most output is never looked at.
func (s *Step) Output() string {
	if s.outputFile != "" {
		if out, err := ReadTail(s.outputFile); err == nil {
			return out
		}
	}
	out := cmp.Or(s.output.text(), s.decoded)
	if s.unwrap != nil {
		out = s.unwrap(out)
	}
	return out
}

// ReadTail returns the end of a file of output. A command may have put a
// link or a FIFO in its place.
func ReadTail(path string) (string, error) { return readTail(path, maxOutput) }

func readTail(path string, size int64) (string, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", &os.PathError{Op: "read", Path: path, Err: syscall.EINVAL}
	}
	tail, err := io.ReadAll(io.NewSectionReader(f, max(0, info.Size()-size), size))
	return string(tail), err
}

func timeOf(v value) time.Time {
	t, _ := time.Parse(time.RFC3339Nano, v.str())
	return t
}

// between returns the text of s that follows opening and precedes closing.
func between(s, opening, closing string) string {
	_, s, _ = strings.Cut(s, opening)
	s, _, _ = strings.Cut(s, closing)
	return s
}

// numberAfter reads the integer that follows the last label in s.
func numberAfter(s, label string) (int, bool) {
	i := strings.LastIndex(s, label)
	if i < 0 {
		return 0, false
	}
	s = s[i+len(label):]
	n, err := strconv.Atoi(s[:len(s)-len(strings.TrimLeft(s, "-0123456789"))])
	return n, err == nil
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, p := range prefixes {
		if strings.HasPrefix(s, p) {
			return true
		}
	}
	return false
}
