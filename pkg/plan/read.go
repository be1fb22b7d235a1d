package plan

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"example.com/crate/internal/document"
)

// MaxSize is the most bytes that a plan may take.
const MaxSize = 4 << 20

// Read decodes and validates one plan, and returns as soon as it ends. rest
// yields the bytes after the plan, less the one line end that follows it.
func Read(r io.Reader) (p *Plan, rest io.Reader, err error) {
	p = new(Plan)
	rest, err = document.Read(r, Schema, MaxSize, p)
	if errors.Is(err, document.ErrEmpty) {
		return nil, nil, errors.New("no plan: the input is empty; pipe one in from crate-plan")
	}
	if err == nil {
		err = p.Validate()
	}
	if err != nil {
		return nil, nil, fmt.Errorf("bad plan: %w", err)
	}
	return p, &afterLineEnd{r: bufio.NewReader(rest)}, nil
}

// Write prints the plan as JSON, followed by one line end.
func (p *Plan) Write(w io.Writer) error { return document.Write(w, p) }

// afterLineEnd drops a leading line end. It waits for the first Read to look,
// since the writer may have nothing more to say yet.
type afterLineEnd struct {
	r       *bufio.Reader
	started bool
}

func (a *afterLineEnd) Read(b []byte) (int, error) {
	if !a.started {
		a.started = true
		next, err := a.r.Peek(1)
		if err != nil {
			return 0, err
		}
		if next[0] == '\r' {
			next, _ = a.r.Peek(2)
		}
		if next[len(next)-1] == '\n' {
			_, _ = a.r.Discard(len(next))
		}
	}
	return a.r.Read(b)
}
