// Package english holds the word lists by which the guard reads prose. They are
// written, and explained, in english.toml.
package english

import (
	"slices"
	"strings"
)

//go:generate go test -run TestCompiled -update

// Grammar is the shape of english.toml. [Words] is its content.
type Grammar struct {
	Claim   Claim
	Consent Consent
}

// Claim has the lists for the agent's statements.
type Claim struct {
	Negations, Modals, Doubts, Conditions, Embeddings, Hearsay, Formerly, Orders, PlanOpeners, QuestionOpeners List
	Determiners, Marks, Contrasts, ClauseStarts, PhraseStarts, Joiners, Conjunctions, TailEnds, PartStarts     List
	PartEnds, Reports, Participles, SubjectStarts, Purposes, Denials, NoLonger, GoodOutcomes, LateDoubts       List
	LateConditions, OnlyWhen, When, Requests, InnerOrders, Citations, Assurances, AssuranceHedges, Habits      List
	Speakers, Sequences, Now, Still, AndAfter, PastVerbs, Earlier, Remedies, Fillers, Writers, SentenceStarts  List
	Linters, TypeCheckers, Builders                                                                            List
}

// Consent has the lists for the user's messages.
type Consent struct {
	Negations, Musings, Delays, PoliteModals, You, Please, Bans, Copulas, Exclusions, Conjunctions, Contrasts List
	NewClauses, Yeses, Assents, Keeps, AfterName, Things, Verbs                                               List
}

// A List holds words, and pairs of words with a space between them.
type List []string

// Has reports whether the word is listed.
func (l List) Has(word string) bool { return slices.Contains(l, word) }

// HasAny reports whether one of the words is listed.
func (l List) HasAny(words []string) bool { return slices.ContainsFunc(words, l.Has) }

// HasPair reports whether the two words are listed as a pair.
func (l List) HasPair(first, second string) bool {
	return slices.ContainsFunc(l, func(entry string) bool {
		rest, ok := strings.CutPrefix(entry, first)
		return ok && len(rest) > 1 && rest[0] == ' ' && rest[1:] == second
	})
}
