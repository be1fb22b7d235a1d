package scrub

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"sync"
)

// Marker stands in for each secret that a Redactor hides.
const Marker = "[redacted]"

// A Redactor hides known values, and text that has the shape of a secret. It
// is safe for concurrent use.
type Redactor struct {
	values []string
	once   sync.Once
	// first maps the hash of three bytes to a chain in patterns. Entry 0 is unused.
	first    *[1 << hashBits]int32
	patterns []pattern
}

// A pattern finds one kind of secret by the text that opens it.
type pattern struct {
	anchor string // at least three bytes
	// anyCase anchors are lower-case letters.
	anyCase bool
	// literal patterns are looked for inside other secrets too, so that two
	// values that overlap are both hidden.
	literal bool
	// match looks at text, which has the anchor at i.
	match func(text []byte, i int, final bool) finding
	next  int32
}

// A finding is a span to hide, if any.
type finding struct {
	from, to int
	// then extends the span over the bytes of this class that follow it.
	then *class
	// undecided means that the text ended too early to tell.
	undecided bool
}

// NewRedactor hides the values, in their usual encodings too. A value too
// plain to be a secret, such as "1" or "true", is left alone.
func NewRedactor(values ...string) *Redactor {
	return &Redactor{values: slices.Clone(values)}
}

const hashBits = 12

// hash takes the low three bytes of word, whatever their letter case.
func hash(word uint32) uint32 { return (word | 0x202020) << 8 * 0x9e3779b1 >> (32 - hashBits) }

// shapesOnly knows no values. Others borrow from it, since start-up is short.
var shapesOnly Redactor

func (r *Redactor) compile() {
	if r == &shapesOnly {
		r.patterns = slices.Concat([]pattern{{}}, labelPatterns(), shapePatterns())
	} else {
		shapesOnly.once.Do(shapesOnly.compile)
		values := literals(r.values)
		if len(values) == 0 {
			r.first, r.patterns = shapesOnly.first, shapesOnly.patterns
			return
		}
		// Chains are searched from the last pattern added: shapes, then literals.
		r.patterns = slices.Concat([]pattern{{}}, values, shapesOnly.patterns[1:])
	}
	r.first = new([1 << hashBits]int32)
	for i := 1; i < len(r.patterns); i++ {
		p := &r.patterns[i]
		chain := &r.first[hash(uint32(p.anchor[0])|uint32(p.anchor[1])<<8|uint32(p.anchor[2])<<16)]
		p.next, *chain = *chain, int32(i)
	}
}

// skip gives the first position from i at which a pattern may start, or else
// the one from which fewer than four bytes are left.
func (r *Redactor) skip(text []byte, i int) int {
	first := r.first
	for ; i+8 <= len(text); i += 4 {
		w := binary.LittleEndian.Uint64(text[i:])
		if first[hash(uint32(w))]|first[hash(uint32(w>>8))]|first[hash(uint32(w>>16))]|first[hash(uint32(w>>24))] != 0 {
			break
		}
	}
	for i+4 <= len(text) && first[hash(binary.LittleEndian.Uint32(text[i:]))] == 0 {
		i++
	}
	return i
}

// String gives s with its secrets hidden. Having the whole text, it finds more
// than a Writer does: the secrets that a command in s is given, as in mysql -pSECRET.
func (r *Redactor) String(s string) string {
	var b strings.Builder
	w := r.Writer(&b)
	_, _ = io.WriteString(w, s) // a Builder takes everything
	_ = w.Close()
	// Second, so that it can't cut a known value in two and leave a half.
	return hideInScript(b.String())
}

// Writer hides secrets on their way to w, however they are split across
// writes. It holds back only what may be the start of one; Close writes that
// out and leaves w open.
func (r *Redactor) Writer(w io.Writer) io.WriteCloser {
	r.once.Do(r.compile)
	return &stream{Redactor: r, to: w}
}

// Copy writes src to dst with its secrets hidden.
func (r *Redactor) Copy(dst io.Writer, src io.Reader) error {
	w := r.Writer(dst)
	_, err := io.Copy(w, src)
	return cmp.Or(err, w.Close())
}

// find gives the secrets in s.
func (r *Redactor) find(s string) (secrets []string) {
	r.once.Do(r.compile)
	w := stream{Redactor: r, text: []byte(s), hidden: make([]byte, len(s))}
	w.scan(true)
	for from, to := range w.spans(0, len(s)) {
		secrets = append(secrets, s[from:to])
	}
	return secrets
}
