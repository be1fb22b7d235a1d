// Package pattern matches text for the guard: regular expressions that cost
// nothing until they are needed, sets of them for searching output, and globs
// for the words of a command.
//
// Compiling a regular expression costs more than the rest of a hook's work. So
// each is first reduced to the literals that a match must hold, and compiled
// only for a text that holds them.
package pattern

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

// The limits of a pattern.
const (
	MaxSize      = 8 << 10
	matchTimeout = 500 * time.Millisecond
)

// A Pattern is a regular expression in Go's syntax. One that needs lookaround or
// a backreference runs on a backtracking engine, with a time limit. An empty
// one matches nothing. A Pattern is not safe for concurrent use.
type Pattern struct {
	Source string
	// Python gives \w, \b and $ the meaning that they have there.
	Python bool

	literals *literals
	compiled bool
	fast     *regexp.Regexp
	slow     *regexp2.Regexp
	err      error
}

// Compile reports whether the pattern is valid.
func (p *Pattern) Compile() error {
	if p.compiled || p.Source == "" {
		return p.err
	}
	p.compiled = true
	if len(p.Source) > MaxSize {
		p.err = fmt.Errorf("a pattern is over the limit of %d KiB", MaxSize>>10)
		return p.err
	}
	p.fast, p.err = regexp.Compile(p.Source)
	if p.err != nil {
		p.err = p.compileSlow()
	}
	return p.err
}

func (p *Pattern) compileSlow() (err error) {
	// The first set of options reads \w and \b as Python does, the second knows (?P<name>).
	p.slow, err = regexp2.Compile(p.Source, regexp2.None)
	if err != nil {
		p.slow, err = regexp2.Compile(p.Source, regexp2.RE2)
	}
	if err != nil {
		return fmt.Errorf("bad pattern: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	p.slow.MatchTimeout = matchTimeout
	return nil
}

// Err returns why the pattern did not compile, or that a search ran out of time.
func (p *Pattern) Err() error { return p.err }

// FindAll returns the byte offsets of the first n matches, or of all if n < 0.
func (p *Pattern) FindAll(text string, n int) [][]int {
	switch {
	case !p.mayMatch(text):
		return nil
	case p.useFast(text):
		return p.fast.FindAllStringIndex(text, n)
	}
	return p.findSlow(text, n)
}

// Match reports whether text holds a match.
func (p *Pattern) Match(text string) bool {
	switch {
	case !p.mayMatch(text):
		return false
	case p.useFast(text):
		return p.fast.MatchString(text)
	}
	return p.findSlow(text, 1) != nil
}

func (p *Pattern) useFast(text string) bool {
	if p.Compile() != nil || p.fast == nil {
		return false
	}
	// In Python, \w and \b know every alphabet, and $ matches before a last line end.
	differs := p.Python && (utf8.RuneCountInString(text) != len(text) && strings.Contains(p.Source, `\`) ||
		strings.HasSuffix(text, "\n") && strings.Contains(p.Source, "$") && !strings.HasPrefix(p.Source, "(?m)"))
	return !differs || p.slow == nil && p.compileSlow() != nil
}

func (p *Pattern) findSlow(text string, n int) (found [][]int) {
	if p.slow == nil || p.err != nil {
		return nil
	}
	runes, bytes := 0, 0
	offset := func(index int) int { // the engine counts in runes
		for ; runes < index; runes++ {
			_, size := utf8.DecodeRuneInString(text[bytes:])
			bytes += size
		}
		return bytes
	}
	m, err := p.slow.FindStringMatch(text)
	for ; m != nil; m, err = p.slow.FindNextMatch(m) {
		found = append(found, []int{offset(m.Index), offset(m.Index + m.Length)})
		if len(found) == n {
			break
		}
	}
	if err != nil { // its text would quote the input, which may hold a secret
		p.err = fmt.Errorf("a pattern took over %v and was skipped; simplify it", matchTimeout)
	}
	return found
}
