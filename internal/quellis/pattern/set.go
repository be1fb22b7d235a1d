// Package pattern finds the first line of a text that matches any of many
// patterns. A transcript holds megabytes of output and Go's regexp reads a few
// a second, so a pattern is compiled and run only for lines that hold a
// literal which every match of it must hold.
package pattern

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// A Set is a list of patterns in Go's syntax. One that does not compile matches
// nothing. A Set is not safe for concurrent use.
type Set []*pattern

type pattern struct {
	source string
	parsed bool
	// literals is nil if the pattern requires none.
	literals []string
	compiled *regexp.Regexp
}

// New returns the set of these patterns. It does no work yet.
func New(sources ...string) Set {
	set := make(Set, len(sources))
	for i, source := range sources {
		set[i] = &pattern{source: source}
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
		for _, literal := range p.required() {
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
				if line != "" && len(line) <= maxLine && p.match(strings.TrimRight(line, " \r")) {
					return line, end
				}
			}
		}
	}
	return "", 0
}

// Match reports whether a pattern matches one line.
func (set Set) Match(line string) bool {
	return slices.ContainsFunc(set, func(p *pattern) bool {
		return slices.ContainsFunc(p.required(), func(l string) bool { return strings.Contains(line, l) }) && p.match(line)
	})
}

func (p *pattern) match(line string) bool {
	if p.compiled == nil {
		p.compiled = regexp.MustCompile(p.source) // required has parsed it
	}
	return p.compiled.MatchString(line)
}

// required lists literals, one of which every match holds. It may be "".
func (p *pattern) required() []string {
	if !p.parsed {
		p.parsed = true
		if re, err := syntax.Parse(p.source, syntax.Perl); err == nil {
			p.literals, _ = literalsOf(re)
		}
	}
	return p.literals
}

// A Hint rules out texts that a pattern cannot match, at a fraction of the
// cost of compiling it. Each of its lists holds a literal of every match.
type Hint [][]string

// NewHint reads a pattern. The hint for one in another syntax allows any text.
func NewHint(source string) (h Hint) {
	re, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil
	}
	parts := []*syntax.Regexp{re}
	if re.Op == syntax.OpConcat {
		parts = re.Sub
	}
	for _, part := range parts {
		literals, _ := literalsOf(part)
		h = append(h, literals)
	}
	return h
}

// Allows reports whether the pattern may match in text.
func (h Hint) Allows(text string) bool {
	for _, literals := range h {
		if !slices.ContainsFunc(literals, func(l string) bool { return strings.Contains(text, l) }) {
			return false
		}
	}
	return true
}

// maxLiterals bounds the alternatives that are spelt out.
const maxLiterals = 24

// literalsOf also reports whether the literals are all that re matches.
func literalsOf(re *syntax.Regexp) (literals []string, exact bool) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			return []string{string(re.Rune)}, true
		}
	case syntax.OpEmptyMatch:
		return []string{""}, true
	case syntax.OpCapture:
		return literalsOf(re.Sub[0])
	case syntax.OpPlus:
		literals, _ = literalsOf(re.Sub[0])
		return literals, false
	case syntax.OpAlternate:
		exact = true
		for _, sub := range re.Sub {
			some, whole := literalsOf(sub)
			literals, exact = append(literals, some...), exact && whole
		}
		if !exact && slices.Contains(literals, "") {
			return []string{""}, false
		}
		return literals, exact
	case syntax.OpConcat:
		best, run := []string{""}, []string{""}
		exact = true
		for _, sub := range re.Sub {
			some, whole := literalsOf(sub)
			if whole && len(run)*len(some) <= maxLiterals {
				run = product(run, some)
			} else {
				best, run, exact = better(better(best, run), some), []string{""}, false
			}
		}
		if exact {
			return run, true
		}
		return better(best, run), false
	}
	return []string{""}, false
}

func product(heads, tails []string) (all []string) {
	for _, head := range heads {
		for _, tail := range tails {
			all = append(all, head+tail)
		}
	}
	return all
}

// better prefers the list whose shortest literal is longer.
func better(a, b []string) []string {
	shortest := func(list []string) int {
		return len(slices.MinFunc(list, func(x, y string) int { return len(x) - len(y) }))
	}
	if shortest(b) > shortest(a) {
		return b
	}
	return a
}
