package pack

import (
	"errors"

	"example.com/crate/internal/quellis/pattern"
)

// MaxPattern is the size of the longest pattern.
const MaxPattern = pattern.MaxSize

// A Pattern is a regular expression, compiled when it is first used. The syntax
// is Go's; one that needs lookaround or a backreference runs on a backtracking
// engine, with a time limit. The zero Pattern matches nothing. A Pattern is not
// safe for concurrent use.
type Pattern struct {
	source string
	lazy   *pattern.Pattern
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
	source = flags + pattern.FromPython(source)
	return Pattern{source: source, lazy: &pattern.Pattern{Source: source, Python: true}}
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
func (p *Pattern) Compile() error { return p.engine().Compile() }

// Err returns why the pattern did not compile, or that a search ran out of time.
// Either way the search found nothing, so callers must report it.
func (p *Pattern) Err() error {
	if p.lazy == nil {
		return nil
	}
	return p.lazy.Err()
}

// Match reports whether text holds a match.
func (p *Pattern) Match(text string) bool { return p.engine().Match(text) }

// FindAll returns the byte offsets of the first n matches, or of all if n < 0.
func (p *Pattern) FindAll(text string, n int) [][]int { return p.engine().FindAll(text, n) }

func (p *Pattern) engine() *pattern.Pattern {
	if p.lazy == nil {
		p.lazy = &pattern.Pattern{Source: p.source}
	}
	return p.lazy
}
