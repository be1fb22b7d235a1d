package pattern

import (
	"slices"
	"strings"
)

// A Set finds a line that matches any of many patterns. A transcript holds
// megabytes of output and Go's regexp reads a few a second, so only the lines
// that hold a pattern's literals are tried. It is not safe for concurrent use.
type Set []*Pattern

// New returns the set of these patterns. It does no work yet.
func New(sources ...string) Set {
	set := make(Set, len(sources))
	for i, source := range sources {
		set[i] = &Pattern{Source: source}
	}
	return set
}

// A Text is prepared once for the searches of several sets.
type Text struct {
	s string
	// trigrams has a bit for each three bytes in a row. Most literals are ruled
	// out by it, without a pass over the text each.
	trigrams [1 << hashBits / 64]uint64
}

const hashBits = 14

func hash(trigram uint32) uint32 { return (trigram << 8) * 0x9e3779b1 >> (32 - hashBits) }

// Reset makes t the text s.
func (t *Text) Reset(s string) {
	t.s = s
	clear(t.trigrams[:])
	var window uint32
	for i := range len(s) {
		window = window<<8 | uint32(s[i])
		h := hash(window)
		t.trigrams[h/64] |= 1 << (h % 64)
	}
}

func (t *Text) mayHold(literal string) bool {
	var window uint32
	for i := range len(literal) {
		window = window<<8 | uint32(literal[i])
		if h := hash(window); i >= 2 && t.trigrams[h/64]&(1<<(h%64)) == 0 {
			return false
		}
	}
	return true
}

// maxLine is how much of a line a pattern sees. A longer one is data, not a summary.
const maxLine = 1000

// Find returns a matching line at or after the offset from, and where it ends.
// The line is "" if there is none.
func (set Set) Find(t *Text, from int) (line string, end int) {
	for _, p := range set {
		for _, literal := range p.required().best {
			if !t.mayHold(literal) {
				continue
			}
			for at := from; at < len(t.s); at = end + 1 {
				n := strings.Index(t.s[at:], literal)
				if n < 0 {
					break
				}
				start := strings.LastIndexByte(t.s[:at+n], '\n') + 1
				line, _, _ = strings.Cut(t.s[start:], "\n")
				end = start + len(line)
				if line != "" && len(line) <= maxLine && p.Match(strings.TrimRight(line, " \r")) {
					return line, end
				}
			}
		}
	}
	return "", 0
}

// Match reports whether a pattern matches one line.
func (set Set) Match(line string) bool {
	return slices.ContainsFunc(set, func(p *Pattern) bool { return p.Match(line) })
}
