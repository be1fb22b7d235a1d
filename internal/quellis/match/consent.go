package match

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"example.com/crate/internal/quellis/english"
	"example.com/crate/pkg/pack"
)

var consent = &english.Words.Consent

// granted reports whether the user's latest word on the matter is a yes: a
// clause that matches p, and is neither negated nor only a question.
func granted(p *pack.Pattern, prompts []string) bool {
	for _, prompt := range slices.Backward(prompts) {
		for _, at := range slices.Backward(p.FindAll(prompt, 100)) {
			lead, tail, isQuestion := clauseAround(prompt, at[0], at[1])
			isRequest := consent.You.HasAny(lead) && consent.PoliteModals.HasAny(lead) || consent.Please.HasAny(lead)
			switch {
			case consent.Negations.HasAny(lead), refuses(tail):
				return false
			case isQuestion && !isRequest, consent.Musings.HasAny(lead), consent.Delays.HasAny(tail):
				// Only talk: an earlier word may still stand.
			default:
				return true
			}
		}
	}
	return false
}

// Grants reports whether the user's latest use of a phrase is a yes.
func Grants(phrase string, prompts []string) bool {
	p := pack.NewPattern(`(?i)\b` + regexp.QuoteMeta(phrase) + `\b`)
	return granted(&p, prompts)
}

// clauseAround returns the words that lead up to text[start:end] in its clause,
// and those that follow it in its sentence.
func clauseAround(text string, start, end int) (lead, tail []string, isQuestion bool) {
	const stops = ".!?;\n"
	lead = lowerWords(text[strings.LastIndexAny(text[:start], stops+",:")+1 : start])
	lead = lead[slices.IndexFunc(lead, consent.Contrasts.Has)+1:]
	after := text[end:]
	if i := strings.IndexAny(after, stops); i >= 0 {
		after, isQuestion = after[:i], after[i] == '?'
	}
	tail = lowerWords(after)
	// The first word may be the object, as in "recalibrate it later".
	if i := slices.IndexFunc(tail[min(1, len(tail)):], consent.NewClauses.Has); i >= 0 {
		tail = tail[:i+1]
	} else if strings.HasPrefix(after, ",") && len(tail) > 0 && consent.NewClauses.Has(tail[0]) {
		tail = nil
	}
	return lead, tail, isQuestion
}

// refuses finds "... is not allowed" and its like, right after the match.
func refuses(tail []string) bool {
	for i, w := range tail[:min(len(tail), 7)] {
		switch {
		case consent.Conjunctions.Has(w):
			return false
		case consent.Bans.Has(w), i > 0 && consent.Copulas.Has(tail[i-1]) && consent.Exclusions.Has(w):
			return true
		}
	}
	return false
}

func lowerWords(text string) []string {
	text = strings.ReplaceAll(strings.ToLower(text), "’", "'")
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' })
}
