package gateway

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"
)

// shortestHidden is the length from which a secret is looked for. A shorter
// one would be found by chance, and replacing it would spoil downloads.
const shortestHidden = 8

// A mask turns secrets in a host's answer back into their stand-ins. Each is
// replaced by as many bytes, so that no length in the answer changes.
type mask struct {
	forms   []form
	longest int
	// holdsEnd is set if some form holds one of pieceEnds.
	holdsEnd bool
	// sought are the texts of which every form holds one.
	sought []string
	// sieve is made from them when it is first needed.
	sieve *sieve
}

type form struct{ secret, standIn []byte }

// add looks for exactly that text. An earlier one wins where two overlap.
func (m *mask) add(secret, standIn string) {
	m.addAround(secret, standIn)
	if len(secret) >= shortestHidden && !slices.Contains(m.sought, secret) {
		m.sought, m.sieve = append(m.sought, secret), nil
	}
}

// addAround is add for a text that holds one which is added too. The rest of it
// may be the command's choice, and so stays out of the sieve.
func (m *mask) addAround(secret, standIn string) {
	known := slices.ContainsFunc(m.forms, func(f form) bool { return string(f.secret) == secret })
	if len(secret) < shortestHidden || known {
		return
	}
	f := form{[]byte(secret), []byte((standIn + strings.Repeat("x", len(secret)))[:len(secret)])}
	m.forms, m.longest = append(m.forms, f), max(m.longest, len(secret))
	m.holdsEnd = m.holdsEnd || strings.ContainsAny(secret, pieceEnds)
}

// addEncoded looks for a secret as it is, and as a URL, JSON or base64 would spell it.
func (m *mask) addEncoded(secret, standIn string) {
	if len(secret) < shortestHidden {
		return
	}
	inJSON := func(s string) string {
		quoted, _ := json.Marshal(s) // a string always can be
		return string(quoted[1 : len(quoted)-1])
	}
	m.add(secret, standIn)
	m.add(url.QueryEscape(secret), standIn)
	m.add(inJSON(secret), standIn)
	m.add(strings.ReplaceAll(inJSON(secret), "/", `\/`), standIn)
	for offset := range 3 {
		// Only the characters that the bytes around it have no part in.
		middle := func(s string) string {
			encoded := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(" ", offset) + s))
			return encoded[(offset*8+5)/6 : (offset+len(s))*8/6]
		}
		m.add(middle(secret), middle(standIn))
	}
}

// apply changes b in place. It takes samples often enough that one lies in every
// occurrence, so that a download costs a small part of one search.
func (m *mask) apply(b []byte) {
	if len(m.sought) == 0 {
		return
	}
	if m.sieve == nil {
		m.sieve = newSieve(m.sought)
	}
	s := m.sieve
	for i := 0; i+s.width <= len(b); i += s.stride {
		if !s.passes(b[i : i+s.width]) {
			continue
		}
		for _, f := range m.forms {
			near := b[max(0, i+s.width-len(f.secret)):min(len(b), i+len(f.secret))]
			if at := bytes.Index(near, f.secret); at >= 0 {
				copy(near[at:], f.standIn)
			}
		}
	}
}

func (m *mask) text(s string) string {
	b := []byte(s)
	m.apply(b)
	return string(b)
}

// unsure gives the length of the end of b that may hold the start of a secret.
// It never compares that with one: the command sees where a stream pauses, and
// could try a secret's letters one by one.
func (m *mask) unsure(b []byte) (n int) {
	for n < min(len(b), m.longest-1) && !m.endsPiece(b[len(b)-1-n]) {
		n++
	}
	return n
}

// pieceEnds are what a piece of JSON or XML ends with, where no line break follows.
const pieceEnds = `}]>`

// endsPiece reports whether c is in no form. No secret holds a control character.
func (m *mask) endsPiece(c byte) bool {
	return c < ' ' || !m.holdsEnd && strings.IndexByte(pieceEnds, c) >= 0
}

// A maskedReader applies a mask to a stream, however a secret is split across
// reads. It holds back only what may be the start of one.
type maskedReader struct {
	mask *mask
	in   io.Reader
	// buffer[start:ready] can be given out, and buffer[ready:end] is held back.
	buffer            []byte
	start, ready, end int
	err               error
}

func (m *mask) reader(in io.Reader) *maskedReader {
	return &maskedReader{mask: m, in: in, buffer: make([]byte, 32<<10+m.longest)}
}

func (r *maskedReader) Read(p []byte) (int, error) {
	for r.start == r.ready {
		if r.err != nil {
			return 0, r.err
		}
		held := copy(r.buffer, r.buffer[r.ready:r.end])
		var n int
		n, r.err = r.in.Read(r.buffer[held:])
		r.start, r.ready, r.end = 0, held+n, held+n
		r.mask.apply(r.buffer[:r.end])
		if !errors.Is(r.err, io.EOF) { // a stream that broke off may have done so within a secret
			r.ready -= r.mask.unsure(r.buffer[:r.end])
		}
	}
	n := copy(p, r.buffer[r.start:r.ready])
	r.start += n
	return n, nil
}
