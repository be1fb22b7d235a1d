package claim

import (
	"slices"
	"strings"

	"example.com/crate/internal/quellis/english"
)

var lists = &english.Words.Claim

// has reports whether any of the words, or any two in a row, is in the list.
func has(words []word, list english.List) bool {
	for i := range words {
		if opens(words[i:], list) {
			return true
		}
	}
	return false
}

func opens(words []word, list english.List) bool {
	return len(words) > 0 && list.Has(words[0].text) || len(words) > 1 && list.HasPair(words[0].text, words[1].text)
}

func hasSuffix(words []word, suffix string) bool {
	return slices.ContainsFunc(words, func(w word) bool { return strings.HasSuffix(w.text, suffix) })
}

func isBreak(text string) bool { return lists.Marks.Has(text) }

// since returns the words that follow the last one in the list.
func since(words []word, list english.List) []word {
	for i, w := range slices.Backward(words) {
		if list.Has(w.text) {
			return words[i+1:]
		}
	}
	return words
}

// upTo returns the words that precede the first one in the list.
func upTo(words []word, list english.List) []word {
	if i := slices.IndexFunc(words, func(w word) bool { return list.Has(w.text) }); i >= 0 {
		return words[:i]
	}
	return words
}

// opensPlan reports whether the list under s is of things not yet so.
func (s *sentence) opensPlan() bool {
	words := since(s.words[:len(s.words)-1], lists.Contrasts)
	return has(words, lists.PlanOpeners) && !has(words, lists.Reports)
}

// asserts reports whether s states words[from:to] as a present fact: not
// negated, planned, supposed, reported or, unless strict, doubted.
func (s *sentence) asserts(from, to int, strict bool) bool {
	var (
		claim  = s.words[from:to]
		clause = afterAssurance(since(s.words[:from], lists.ClauseStarts))
		phrase = since(clause, lists.PhraseStarts)
		near   = since(phrase, lists.Joiners)
		after  = upTo(s.words[to-1:], lists.TailEnds)
	)
	// "Not built, linted and tested": a bare participle shares what came before.
	if lists.Participles.Has(claim[0].text) && len(near) == 0 || claim[0].text == "and" {
		near = since(clause, lists.SubjectStarts)
	}
	if len(phrase) > len(near) && has(phrase, lists.Purposes) {
		return false
	}
	switch {
	// Negated.
	case has(near, lists.Negations), hasSuffix(near, "n't"), has(claim, lists.Denials), hasSuffix(claim, "n't"):
	case has(claim, lists.NoLonger) && has(claim, lists.GoodOutcomes):
	// Planned or doubted.
	case has(near, lists.Modals), hasSuffix(near, "'ll"), hasSuffix(near, "'d"), has(claim, lists.Modals), hasSuffix(claim, "'ll"):
	case !strict && (has(near, lists.Doubts) || has(claim, lists.Doubts) || has(upTo(s.words[to-1:], lists.Contrasts), lists.LateDoubts)):
	// Supposed.
	case opens(clause, lists.Conditions), has(phrase, lists.Conditions), has(claim, lists.Conditions), has(after, lists.Conditions):
	case subordinate(near), has(claim[:len(claim)-1], lists.When), has(near[max(0, len(near)-2):], lists.OnlyWhen), has(after, lists.LateConditions):
	// Asked for.
	case opens(clause, lists.Orders), has(phrase, lists.Embeddings), opens(phrase, lists.Requests), has(claim, lists.InnerOrders):
	// Reported, or of the past.
	case has(since(clause, english.List{","}), lists.Hearsay), opens(clause, lists.Citations), s.past(near, claim, after):
	default:
		return true
	}
	return false
}

// afterAssurance drops "I can confirm", which only sounds like a hedge.
func afterAssurance(clause []word) []word {
	for i := range clause {
		if opens(clause[i:], lists.Assurances) && !has(clause[:i], lists.AssuranceHedges) {
			return clause[i+2:]
		}
	}
	return clause
}

// subordinate tells "after the tests pass" from "after the fix the tests pass".
func subordinate(near []word) bool {
	if has(near, lists.Habits) && !has(near, lists.Speakers) {
		return true
	}
	for len(near) > 0 && (lists.Determiners.Has(near[len(near)-1].text) || isNumber(near[len(near)-1].text)) {
		near = near[:len(near)-1]
	}
	return len(near) > 0 && lists.Sequences.Has(near[len(near)-1].text)
}

// past reports whether the claim is about how things stood before the work.
func (s *sentence) past(near, claim, after []word) bool {
	if has(claim, lists.Now) || has(after, lists.Still) || has(s.words, lists.AndAfter) {
		return false
	}
	tense := hasSuffix(claim, "ed") || has(claim, lists.PastVerbs)
	return tense && (has(near, lists.Formerly) || has(claim, lists.Formerly) || has(after, lists.Formerly) || has(after, lists.Earlier) ||
		opens(s.words[1:], lists.Formerly) || opens(s.words[1:], lists.Earlier))
}

// admits tells "2 tests still fail" from "I fixed the 2 tests that fail".
func (s *sentence) admits(from, _ int) bool {
	near := since(s.words[:from], lists.PartStarts)
	return !has(near, lists.Remedies)
}

func (s *sentence) outright(from, to int) bool {
	before, after := since(s.words[:from], lists.PartStarts), upTo(s.words[to:], lists.PartEnds)
	aside := slices.ContainsFunc(before, func(w word) bool {
		return !lists.Fillers.Has(w.text) && !isNumber(w.text)
	})
	return has(since(s.words[:to], lists.SentenceStarts), lists.Writers) || !aside && len(after) <= 3
}
