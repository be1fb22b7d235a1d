package scrub

import (
	"bytes"
	"encoding/binary"
	"io"
	"iter"
	"slices"
)

const (
	chunkSize = 32 << 10
	// lookBehind is how much text before its anchor a pattern may read.
	lookBehind = 64
)

// A stream is a window on the text that passes through a Redactor: a little
// that was written already, what is held back, and the newest chunk.
type stream struct {
	*Redactor
	to     io.Writer
	text   []byte
	hidden []byte // 1 for each byte of text that is part of a secret
	at     int    // text before this is decided and written
	// open holds the classes of the secrets that reach the end of text, so that
	// one of any length passes in constant memory.
	open []*class
	out  []byte
	err  error
}

func (s *stream) Write(p []byte) (n int, err error) {
	for chunk := range slices.Chunk(p, chunkSize) {
		s.add(chunk)
		if err := s.flush(false); err != nil {
			return n, err
		}
		n += len(chunk)
	}
	return n, s.err
}

func (s *stream) Close() error { return s.flush(true) }

func (s *stream) add(chunk []byte) {
	end, open := len(s.text), s.open
	s.text = append(s.text, chunk...)
	s.hidden = append(s.hidden, make([]byte, len(chunk))...)
	s.open = nil
	for _, c := range open {
		s.hide(finding{from: end, to: end, then: c})
	}
}

func (s *stream) hide(f finding) {
	if f.then != nil {
		f.to = f.then.end(s.text, f.to, len(s.text))
		if f.to == len(s.text) && !slices.Contains(s.open, f.then) {
			s.open = append(s.open, f.then)
		}
	}
	for i := f.from; i < f.to; i++ {
		s.hidden[i] = 1
	}
}

// scan marks secrets and gives the position up to which all is decided.
func (s *stream) scan(final bool) int {
	for i := s.at; ; i++ {
		i = s.skip(s.text, i)
		if i == len(s.text) || !s.decide(i, final) {
			return i
		}
	}
}

// decide marks the secrets that are anchored at i, unless it takes more text to tell.
func (s *stream) decide(i int, final bool) bool {
	rest := s.text[i:]
	if len(rest) < 3 {
		return final || !s.mayOpen(rest)
	}
	word := uint32(binary.LittleEndian.Uint16(rest)) | uint32(rest[2])<<16
	for next := s.first[hash(word)]; next != 0; next = s.patterns[next].next {
		p := &s.patterns[next]
		if !p.literal && s.hidden[i] != 0 || !p.agrees(rest) {
			continue
		}
		f := finding{undecided: true}
		if len(rest) >= len(p.anchor) {
			f = p.match(s.text, i, final)
		}
		if f.undecided && !final {
			return false
		}
		s.hide(f)
	}
	return true
}

// mayOpen reports whether the last byte or two of the text may open an anchor.
func (s *stream) mayOpen(tail []byte) bool {
	for i := 1; i < len(s.patterns); i++ {
		if p := &s.patterns[i]; p.anchor[0]|0x20 == tail[0]|0x20 && p.agrees(tail) {
			return true
		}
	}
	return false
}

// agrees reports whether text and the anchor are the same as far as both go.
func (p *pattern) agrees(text []byte) bool {
	n := min(len(text), len(p.anchor))
	if !p.anyCase {
		return string(text[:n]) == p.anchor[:n]
	}
	for i, c := range text[:n] {
		if c|0x20 != p.anchor[i] {
			return false
		}
	}
	return true
}

// spans yields the hidden stretches of text[from:to].
func (s *stream) spans(from, to int) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for {
			skip := bytes.IndexByte(s.hidden[from:to], 1)
			if skip < 0 {
				return
			}
			from += skip
			n := bytes.IndexByte(s.hidden[from:to], 0)
			if n < 0 {
				n = to - from
			}
			if !yield(from, from+n) {
				return
			}
			from += n
		}
	}
}

// flush writes what is decided and drops it from the window.
func (s *stream) flush(final bool) error {
	if s.err != nil {
		return s.err
	}
	end := s.scan(final)
	s.out = s.out[:0]
	done := s.at
	for from, to := range s.spans(s.at, end) {
		s.out = append(s.out, s.text[done:from]...)
		if from == 0 || s.hidden[from-1] == 0 {
			s.out = append(s.out, Marker...)
		}
		done = to
	}
	out := s.text[done:end]
	if len(s.out) > 0 {
		s.out = append(s.out, out...)
		out = s.out
	}
	if len(out) > 0 {
		_, s.err = s.to.Write(out)
	}
	s.at = min(end, lookBehind)
	s.text = append(s.text[:0], s.text[end-s.at:]...)
	s.hidden = append(s.hidden[:0], s.hidden[end-s.at:]...)
	return s.err
}
