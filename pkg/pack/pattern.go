package pack

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

// The limits of a pattern.
const (
	MaxPattern   = 8 << 10
	matchTimeout = 500 * time.Millisecond
)

// A Pattern is a regular expression, compiled when it is first used. The syntax
// is Go's; one that needs lookaround or a backreference runs on a backtracking
// engine, with a time limit. The zero Pattern matches nothing. A Pattern is not
// safe for concurrent use.
type Pattern struct {
	source string
	python bool

	tried bool
	fast  *regexp.Regexp
	slow  *regexp2.Regexp
	err   error
}

// NewPattern returns the pattern for source.
func NewPattern(source string) Pattern { return Pattern{source: source} }

// PythonPattern returns a pattern that means what source does to Python's re
// module under the inline flags given, such as "i" or "m".
func PythonPattern(source, flags string) Pattern {
	if source == "" {
		return Pattern{}
	}
	if flags != "" {
		flags = "(?" + flags + ")"
	}
	return Pattern{source: flags + fromPython(source), python: true}
}

// UnmarshalTOML sets the pattern's source.
func (p *Pattern) UnmarshalTOML(value any) error {
	source, ok := value.(string)
	if !ok {
		return errors.New("a pattern must be one string; join alternatives with |")
	}
	*p = NewPattern(source)
	return nil
}

// String returns the source.
func (p *Pattern) String() string { return p.source }

// IsSet reports whether there is a source.
func (p *Pattern) IsSet() bool { return p.source != "" }

// Compile reports whether the pattern is valid.
func (p *Pattern) Compile() error {
	if p.tried || p.source == "" {
		return p.err
	}
	p.tried = true
	if len(p.source) > MaxPattern {
		p.err = fmt.Errorf("a pattern is over the limit of %d KiB", MaxPattern>>10)
		return p.err
	}
	var err error
	if p.fast, err = regexp.Compile(p.source); err != nil {
		p.err = p.compileSlow()
	}
	return p.err
}

func (p *Pattern) compileSlow() (err error) {
	// The first set of options reads \w and \b as Python does, the second knows (?P<name>).
	if p.slow, err = regexp2.Compile(p.source, regexp2.None); err != nil {
		p.slow, err = regexp2.Compile(p.source, regexp2.RE2)
	}
	if err != nil {
		return fmt.Errorf("bad pattern: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	p.slow.MatchTimeout = matchTimeout
	return nil
}

// Err returns why the pattern did not compile, or that a search ran out of time.
// Either way the search found nothing, so callers must report it.
func (p *Pattern) Err() error { return p.err }

// Match reports whether text holds a match.
func (p *Pattern) Match(text string) bool {
	if p.useFast(text) {
		return p.fast.MatchString(text)
	}
	return p.findSlow(text, 1) != nil
}

// FindAll returns the byte offsets of the first n matches, or of all if n < 0.
func (p *Pattern) FindAll(text string, n int) [][]int {
	if p.useFast(text) {
		return p.fast.FindAllStringIndex(text, n)
	}
	return p.findSlow(text, n)
}

func (p *Pattern) useFast(text string) bool {
	if p.Compile() != nil || p.fast == nil {
		return false
	}
	// In Python, \w and \b know every alphabet, and $ matches before a last line end.
	differs := p.python && (utf8.RuneCountInString(text) != len(text) && strings.Contains(p.source, `\`) ||
		strings.HasSuffix(text, "\n") && strings.Contains(p.source, "$") && !strings.HasPrefix(p.source, "(?m)"))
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

// fromPython respells the constructs that the two engines here would misread.
func fromPython(source string) string {
	var b strings.Builder
	inClass := false
	for rest := source; rest != ""; {
		take, put := 1, rest[:1]
		switch {
		case strings.HasPrefix(rest, `\Z`):
			take, put = 2, `\z`
		case rest[0] == '\\' && len(rest) > 1:
			take, put = 2, rest[:2]
		case inClass && rest[0] == '[':
			put = `\[`
		case inClass:
			inClass = rest[0] != ']'
		case rest[0] == '[':
			take = len(rest) - len(strings.TrimPrefix(strings.TrimPrefix(rest[1:], "^"), "]"))
			inClass, put = true, rest[:take]
		case strings.HasPrefix(rest, "{,"):
			if after := strings.TrimLeft(rest[2:], "0123456789"); strings.HasPrefix(after, "}") {
				put = "{0"
			}
		case strings.HasPrefix(rest, "(?u)"):
			take, put = 4, ""
		case strings.HasPrefix(rest, "(?P<"):
			take, put = 4, "(?<"
		case strings.HasPrefix(rest, "(?P="):
			if name, _, closed := strings.Cut(rest[4:], ")"); closed {
				take, put = len(name)+5, `\k<`+name+">"
			}
		}
		b.WriteString(put)
		rest = rest[take:]
	}
	return b.String()
}
