package transcript

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

// Rows hold whole files and images, so their size has no natural bound. Past
// longRow bytes, each string keeps only its two ends; a row that is still over
// maxRow is skipped.
const (
	longRow   = 2 << 20
	stringEnd = 128 << 10
	maxRow    = 8 << 20
)

// lines splits a stream into rows, in bounded memory.
type lines struct {
	in  *bufio.Reader
	buf []byte
	// skipped says that some line was no row.
	skipped bool
}

// next returns the next line that looks like a whole JSON object. It is valid
// until the following call.
func (l *lines) next() ([]byte, error) {
	for {
		line, err := l.line()
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		whole := len(line) > 1 && line[0] == '{' && line[len(line)-1] == '}'
		// Only the line still being written can end in a brace by chance.
		if whole && (err == nil || json.Valid(line)) {
			return line, nil
		}
		l.skipped = l.skipped || len(line) > 0
		if err != nil {
			return nil, err
		}
	}
}

func (l *lines) line() ([]byte, error) {
	part, err := l.in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return part, err
	}
	l.buf = append(l.buf[:0], part...)
	done, tooLong := 0, false
	for errors.Is(err, bufio.ErrBufferFull) {
		part, err = l.in.ReadSlice('\n')
		if tooLong {
			continue
		}
		l.buf = append(l.buf, part...)
		if len(l.buf) > longRow {
			l.buf, done = shorten(l.buf, done)
			tooLong = len(l.buf) > maxRow
		}
	}
	if tooLong {
		return nil, err
	}
	return l.buf, err
}

// shorten drops the middle of every long stretch between two quotes in
// row[from:]. It returns the row and where its last, unfinished stretch begins.
func shorten(row []byte, from int) ([]byte, int) {
	out := row[:from]
	for rest := row[from:]; ; {
		n := closingQuote(rest)
		start := len(out)
		if n > 3*stringEnd {
			head, tail := escapeStart(rest, stringEnd), escapeStart(rest, n-stringEnd)
			out = append(append(out, rest[:head]...), rest[tail:n]...)
		} else {
			out = append(out, rest[:n]...)
		}
		if n == len(rest) {
			return out, start
		}
		out, rest = append(out, '"'), rest[n+1:]
	}
}

// closingQuote finds the first quote in b that is not escaped, or else b's end.
func closingQuote(b []byte) int {
	for i := 0; ; i++ {
		n := bytes.IndexByte(b[i:], '"')
		if n < 0 {
			return len(b)
		}
		i += n
		if backslashesBefore(b, i)%2 == 0 {
			return i
		}
	}
}

// escapeStart moves i back, if needed, so that a cut there splits no escape.
func escapeStart(b []byte, i int) int {
	const longest = len(`\u0000`)
	n := bytes.LastIndexByte(b[i-longest:i], '\\')
	if n < 0 {
		return i
	}
	i += n - longest
	return i - backslashesBefore(b, i)%2
}

func backslashesBefore(b []byte, i int) int {
	return i - len(bytes.TrimRight(b[:i], `\`))
}

func newLines(r io.Reader) *lines { return &lines{in: bufio.NewReaderSize(r, 64<<10)} }
