package prefix

import (
	"iter"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// words yields the words at the start of s, up to the first operator. One with
// a substitution in it stays as it is written.
func words(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for w, err := range syntax.NewParser().WordsSeq(strings.NewReader(s)) {
			if err != nil {
				return
			}
			word, ok := literal(w)
			if !ok {
				word = s[w.Pos().Offset():w.End().Offset()]
			}
			if !yield(word) {
				return
			}
		}
	}
}

func fields(s string) []string { return slices.Collect(words(s)) }

func firstWord(s string) string {
	for word := range words(s) {
		return word
	}
	return ""
}

// literal returns the text of a word that has no substitution in it. The
// parser's own expander would add its start-up to every plan.
func literal(w *syntax.Word) (string, bool) {
	var b strings.Builder
	for _, part := range w.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			unescape(&b, part.Value, func(byte) bool { return true })
		case *syntax.SglQuoted:
			b.WriteString(part.Value)
			if part.Dollar {
				return "", false
			}
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				lit, ok := inner.(*syntax.Lit)
				if !ok || part.Dollar {
					return "", false
				}
				unescape(&b, lit.Value, func(c byte) bool { return strings.IndexByte("$`\"\\", c) >= 0 })
			}
		default:
			return "", false
		}
	}
	return b.String(), true
}

func unescape(b *strings.Builder, s string, escapable func(byte) bool) {
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && escapable(s[i+1]) {
			i++
		}
		b.WriteByte(s[i])
	}
}
