package pattern

import (
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const globSyntax = `*?[{\`

// Word matches a glob against one word of a command, in which a slash is nothing
// special. Every command meets hundreds of globs, so the usual ones, made of
// text and {a,b}, are matched here by comparison alone.
func Word(glob, word string) bool {
	if glob != "" && !strings.Contains(globSyntax, glob[:1]) && !strings.HasPrefix(word, glob[:1]) {
		return false
	}
	plain := strings.IndexAny(glob, globSyntax)
	if plain < 0 {
		return glob == word
	}
	word, ok := strings.CutPrefix(word, glob[:plain])
	glob = glob[plain:]
	if !ok || glob == "*" {
		return ok
	}
	choices, after, closed := strings.Cut(glob[1:], "}")
	if glob[0] != '{' || !closed || strings.ContainsAny(choices, globSyntax) {
		return doublestar.MatchUnvalidated(hideSlashes(glob), hideSlashes(word))
	}
	for choice := range strings.SplitSeq(choices, ",") {
		if rest, ok := strings.CutPrefix(word, choice); ok && Word(after, rest) {
			return true
		}
	}
	return false
}

func hideSlashes(s string) string { return strings.ReplaceAll(s, "/", "\x00") }
