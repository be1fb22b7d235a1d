package match

import (
	"slices"
	"strings"
	"unicode"

	"example.com/crate/pkg/pack"
)

// granted reports whether the user's latest word on the matter is a yes: a
// clause that matches p, and is neither negated nor only a question.
func granted(p *pack.Pattern, prompts []string) bool {
	for _, prompt := range slices.Backward(prompts) {
		for _, at := range slices.Backward(p.FindAll(prompt, 100)) {
			const stops = ".!?;\n"
			before := prompt[strings.LastIndexAny(prompt[:at[0]], stops+",:")+1 : at[0]]
			after, end := prompt[at[1]:], ""
			if i := strings.IndexAny(after, stops); i >= 0 {
				after, end = after[:i], after[i:i+1]
			}
			lead, tail := lowerWords(before), lowerWords(after)
			if i := slices.Index(lead, "but"); i >= 0 {
				lead = lead[i+1:]
			}
			switch request := slices.Contains(lead, "you") && hasAny(lead, "can could would will") || hasAny(lead, "please"); {
			case hasAny(lead, "no not never without don't dont mustn't shouldn't can't won't haven't avoid stop before"), refuses(tail):
				return false
			case end == "?" && !request, hasAny(lead, "if whether why what how maybe might"), hasAny(tail, "later"):
				// Only talk: an earlier word may still stand.
			default:
				return true
			}
		}
	}
	return false
}

// refuses finds "... is not allowed" and its like, right after the match.
func refuses(tail []string) bool {
	tail = tail[:min(len(tail), 7)]
	for i, w := range tail {
		switch {
		case w == "and" || w == "but" || w == "so" || w == "because":
			return false
		case hasAny(tail[i:i+1], "isn't aren't forbidden prohibited"),
			i > 0 && hasAny(tail[i-1:i], "is are") && hasAny(tail[i:i+1], "not off out"):
			return true
		}
	}
	return false
}

func lowerWords(text string) []string {
	text = strings.ReplaceAll(strings.ToLower(text), "’", "'")
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' })
}

func hasAny(words []string, list string) bool { return anyWord(strings.Fields(list), words) }
