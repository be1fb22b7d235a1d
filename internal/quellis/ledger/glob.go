package ledger

import (
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// A glob matches one word of a command, and its * also spans slashes. The
// braces are spelt out beforehand, so that most matches are a comparison.
type glob []alternative

// An alternative has no braces. Outside head and tail it is wild, or empty.
type alternative struct{ head, wild, tail string }

// maxAlternatives bounds what the braces of one word may spell.
const maxAlternatives = 256

func newGlob(word string) (g glob) {
	open := strings.IndexByte(word, '{')
	inner, after, closed := strings.Cut(word[open+1:], "}")
	if open < 0 || !closed {
		first, last := strings.IndexAny(word, "*?["), strings.LastIndexAny(word, "*?]")
		if first < 0 || last < first {
			return glob{{head: word}}
		}
		return glob{{word[:first], unslash(word[first : last+1]), word[last+1:]}}
	}
	if n := strings.LastIndexByte(inner, '{'); n >= 0 { // the innermost pair first
		open, inner = open+1+n, inner[n+1:]
	}
	for choice := range strings.SplitSeq(inner, ",") {
		if len(g) < maxAlternatives {
			g = append(g, newGlob(word[:open]+choice+after)...)
		}
	}
	return g
}

func (g glob) matches(word string) bool {
	for _, a := range g {
		rest, ok := strings.CutPrefix(word, a.head)
		if ok {
			rest, ok = strings.CutSuffix(rest, a.tail)
		}
		if ok && a.wild != "*" && (a.wild != "" || rest != "") {
			ok = doublestar.MatchUnvalidated(a.wild, unslash(rest[:min(len(rest), 512)]))
		}
		if ok {
			return true
		}
	}
	return false
}

func unslash(s string) string { return strings.ReplaceAll(s, "/", "\x00") }

// isProgram matches a name wherever the program is, and a path by its end.
func isProgram(word, program string) bool {
	if !strings.Contains(word, "/") {
		return newGlob(word).matches(path.Base(program))
	}
	return newGlob("{,*/}" + path.Clean(word)).matches(program)
}
