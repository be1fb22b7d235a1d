package pattern

import (
	"strings"
	"testing"
)

func TestWord(t *testing.T) {
	for glob, words := range map[string]string{
		"test":              "test !tests !",
		"{a,b{c,d}}x*":      "ax bcx bdx/y !bx !a",
		"*[:_-]test":        "unit:test a/b-test !test",
		"mcp__*{sql,query}": "mcp__db__query !mcp__db",
		"{a,ab}{,c}":        "a ab abc ac !b",
		`a\*`:               "a* !ab",
	} {
		for word := range strings.SplitSeq(words, " ") {
			if bare, not := strings.CutPrefix(word, "!"); Word(glob, bare) == not {
				t.Errorf("%s on %s", glob, word)
			}
		}
	}
}
