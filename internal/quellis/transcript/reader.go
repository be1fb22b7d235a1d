package transcript

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// ErrNoSteps is for callers to give when a whole input held nothing known.
var ErrNoSteps = errors.New("the input is no transcript of a known coding client (UTF-8, one JSON object a line)")

// A Reader gives the steps of a transcript and of its subagents, in order of time.
type Reader struct {
	path string
	main *decoder
	// partial means that reading began in the middle of the file, at since.
	partial bool
	since   time.Time
	// ofSubagent means that the transcript is itself a subagent's.
	ofSubagent bool
	begun      bool

	children []*decoder
	unopened []child // by start
	found    map[string]bool
	rows     int
	held     int // bytes of rows since the last batch
	skipped  bool
	err      error
}

// NewReader reads a transcript from a stream.
func NewReader(in io.Reader) *Reader {
	r := &Reader{found: map[string]bool{}}
	r.main = r.newDecoder(in, nil, false)
	return r
}

// Open reads a whole transcript file. Ranging over Steps closes it.
func Open(path string) (*Reader, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r := NewReader(f)
	r.main.closer = f
	r.setPath(path)
	return r, nil
}

func (r *Reader) setPath(path string) {
	r.path = path
	r.ofSubagent = isSubagents(path)
}

func isSubagents(path string) bool { return strings.HasPrefix(filepath.Base(path), "agent-") }

// Foreign reports whether the input held text, but not one row.
func (r *Reader) Foreign() bool { return r.rows == 0 && r.skipped }

// Err returns the error that ended Steps early, if any.
func (r *Reader) Err() error {
	if r.err != nil {
		return fmt.Errorf("reading the transcript: %w", r.err)
	}
	return nil
}

// A batch of steps is full at either size.
const (
	batchSteps = 1024
	batchBytes = 512 << 10
)

// Steps can be ranged over once. A step is valid until the next one. Rows are
// decoded a little ahead, on another processor.
func (r *Reader) Steps() iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		full, free, quit := make(chan []Step, 2), make(chan []Step, 4), make(chan struct{})
		go r.decodeAhead(full, free, quit)
		defer close(quit)
		for batch := range full {
			for i := range batch {
				if !yield(&batch[i]) {
					return
				}
			}
			clear(batch)
			free <- batch[:0]
		}
	}
}

func (r *Reader) decodeAhead(full chan<- []Step, free <-chan []Step, quit <-chan struct{}) {
	defer close(full)
	defer func() {
		// Left alone, a panic here would exit 2, which clients read as a block.
		if fault := recover(); fault != nil {
			r.err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	var batch []Step
	send := func() bool {
		select {
		case full <- batch:
		case <-quit:
			return false
		}
		select {
		case batch = <-free:
		default:
			batch = nil
		}
		r.held = 0
		return true
	}
	for s := range r.merged() {
		batch = append(batch, *s)
		if (len(batch) == batchSteps || r.held > batchBytes) && !send() {
			return
		}
	}
	send()
}

func (r *Reader) merged() iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		defer func() {
			for _, d := range append(r.children, r.main) {
				d.close()
			}
		}()
		if first := r.main.peek(); first != nil && r.partial {
			r.since = first.Time
		} else if r.partial {
			return
		}
		r.findBeside()
		for d := r.earliest(); d != nil; d = r.earliest() {
			s := d.peek()
			d.read++
			// Older steps of a subagent would lack the parent's steps between them.
			if d != r.main && s.Time.Before(r.since) {
				continue
			}
			if !yield(s) {
				return
			}
		}
	}
}

// earliest picks the file whose next step comes first. A subagent's file is
// open only while it overlaps the present.
func (r *Reader) earliest() *decoder {
	for {
		var first *decoder
		if r.main.peek() != nil {
			first = r.main
		}
		r.children = slices.DeleteFunc(r.children, func(d *decoder) bool { return d.peek() == nil })
		for _, d := range r.children {
			if first == nil || d.peek().Time.Before(first.peek().Time) {
				first = d
			}
		}
		if len(r.unopened) == 0 || first != nil && r.unopened[0].start.After(first.peek().Time) {
			return first
		}
		if f, err := os.Open(r.unopened[0].path); err == nil {
			r.children = append(r.children, r.newDecoder(f, f, true))
		}
		r.unopened = r.unopened[1:]
	}
}

// firstTail holds the last few dozen steps of an ordinary session.
const firstTail = 64 << 10

// Search reads a file from its end: it calls enough with ever longer tails,
// until that returns true or has had the whole transcript. The cost follows
// how far back the answer lies, not the file's size.
func Search(f *os.File, path string, enough func(*Reader) bool) error {
	info, err := f.Stat()
	if err != nil {
		return err
	}
	size := info.Size()
	for tail := int64(firstTail); ; tail *= 8 {
		var in io.Reader = f
		partial := info.Mode().IsRegular() && tail*2 < size
		if partial {
			in = io.NewSectionReader(f, size-tail, tail)
		} else if info.Mode().IsRegular() {
			in = io.NewSectionReader(f, 0, size)
		}
		r := NewReader(in)
		r.setPath(path)
		r.partial = partial
		if partial {
			_, _ = r.main.lines.line() // the rest of a row; an error comes again
		}
		if enough(r) || !partial || r.err != nil {
			return r.Err()
		}
	}
}

// SearchFile is Search on the file at path.
func SearchFile(path string, enough func(*Reader) bool) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return Search(f, path, enough)
}

// Prompts returns the user's own last n messages, oldest first. A transcript
// that is not there yet has none.
func Prompts(path string, n int) ([]string, error) {
	var prompts []string
	err := SearchFile(path, func(r *Reader) bool {
		prompts = nil
		for s := range r.Steps() {
			if s.Kind == Prompt && !s.Subagent && !isSubagents(path) {
				prompts = append(prompts, strings.Clone(s.Text))
				prompts = prompts[max(0, len(prompts)-n):]
			}
		}
		return len(prompts) == n
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return prompts, err
}
