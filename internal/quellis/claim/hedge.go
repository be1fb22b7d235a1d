package claim

import (
	"slices"
	"strings"
)

// These lists are English grammar, the same for every gate. An entry of two
// words has an underscore between them.
const (
	negations = "not no never none nothing neither nor without cannot unable hardly ✗ instead_of rather_than yet_to"
	modals    = "will would should could might may must shall can going_to about_to plan_to need_to needs_to have_to has_to " +
		"to_be to_get to_make to_keep to_have trying try want wants goal aim until so_that make_the"
	doubts = "think believe probably maybe perhaps likely seems seem appears appear hopefully presumably suspect guess " +
		"expect expected assume assumed hope in_theory supposedly unsure unclear"
	conditions = "if unless once whether assuming provided as_soon as_long in_case suppose"
	// embeddings make what follows their object, also past an "and".
	embeddings = "make_sure making_sure be_sure ensure ensures ensuring confirm verify to_check check_that to_see say claim " +
		"guarantee promise require requires wait waits waiting until checks_that checking_that verifies verifying makes_sure " +
		"means expects tests_that guarantees"
	hearsay = "says said saying claims claimed claiming states stated mentions mentioned according reads wrote " +
		"prints displays logs_that asked told asserts suggests"
	formerly = "previously originally initially earlier at_first used_to yesterday last_time"
	// orders open an instruction or a note of what is to come.
	orders = "run rerun re-run please try wait get keep ensure verify confirm check_that tell let let's mark do don't " +
		"make_tests make_all todo plan goal expected remaining next_step next_steps next_: example e.g acceptance"
	planOpeners = "plan todo to-do todos next_steps next_step next_up remaining still_to left_to criteria goal goals " +
		"definition requirements prerequisites should will i'll we'll would need needs make_sure ensure please " +
		"to_verify to_test to_confirm to_finish to_apply to_do how_to before once when if expected example says said reads " +
		"not_done not_yet haven't you_can recommend recommended suggest suggested options steps follow-up follow-ups"
	questionOpeners = "is are was were do does did can could should would will shall have has want what which how why " +
		"when where who may anything any ready ok okay"
	determiners = "the a an all this that these those your my our its both each every new pending"
)

func among(word, list string) bool {
	for at := 0; word != ""; at++ {
		n := strings.Index(list[at:], word)
		if n < 0 {
			break
		}
		at += n
		if end := at + len(word); (at == 0 || list[at-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
	}
	return false
}

// has reports whether any of the words, or any two in a row, is in the list.
func has(words []word, list string) bool {
	for i := range words {
		if opens(words[i:], list) {
			return true
		}
	}
	return false
}

func opens(words []word, list string) bool {
	return len(words) > 0 && among(words[0].text, list) || len(words) > 1 && among(words[0].text+"_"+words[1].text, list)
}

func hasSuffix(words []word, suffix string) bool {
	return slices.ContainsFunc(words, func(w word) bool { return strings.HasSuffix(w.text, suffix) })
}

func isBreak(text string) bool { return among(text, "; , : ( )") }

// since returns the words that follow the last one in the list.
func since(words []word, list string) []word {
	for i, w := range slices.Backward(words) {
		if among(w.text, list) {
			return words[i+1:]
		}
	}
	return words
}

// upTo returns the words that precede the first one in the list.
func upTo(words []word, list string) []word {
	if i := slices.IndexFunc(words, func(w word) bool { return among(w.text, list) }); i >= 0 {
		return words[:i]
	}
	return words
}

// opensPlan reports whether the list under s is of things not yet so.
func (s *sentence) opensPlan() bool {
	words := since(s.words[:len(s.words)-1], "; but")
	return has(words, planOpeners) && !has(words, "i_did i_ran completed done results taken")
}

// asserts reports whether s states words[from:to] as a present fact: not
// negated, planned, supposed, reported or, unless strict, doubted.
func (s *sentence) asserts(from, to int, strict bool) bool {
	var (
		claim  = s.words[from:to]
		clause = afterAssurance(since(s.words[:from], "; but however though although because"))
		phrase = since(clause, ", : ( )")
		near   = since(phrase, "and so")
		after  = upTo(s.words[to-1:], "; , ( and but so because which")
	)
	// "Not built, linted and tested": a bare participle shares what came before.
	if among(claim[0].text, "and tested verified") && len(near) == 0 || claim[0].text == "and" {
		near = since(clause, ": i we")
	}
	if len(phrase) > len(near) && has(phrase, "so_that") {
		return false
	}
	switch {
	case has(near, negations), hasSuffix(near, "n't"), has(claim, "not never ✗"), has(claim, "no_longer") && has(claim, "pass passes passing green safe applied"), hasSuffix(claim, "n't"):
	case has(near, modals), hasSuffix(near, "'ll"), hasSuffix(near, "'d"), has(claim, modals), hasSuffix(claim, "'ll"):
	case !strict && (has(near, doubts) || has(claim, doubts) || has(upTo(s.words[to-1:], "; but"), "i_think i_believe in_theory probably")):
	case opens(clause, conditions), opens(clause, orders), has(phrase, conditions), has(phrase, embeddings), has(claim, conditions):
	case opens(phrase, "get keep please"), has(claim, "check_that make_sure and_confirm and_verify and_ensure"):
	case has(since(clause, ","), hearsay), opens(clause, "according per"):
	case subordinate(near), has(claim[:len(claim)-1], "when"), has(near[max(0, len(near)-2):], "only_when"), has(after, conditions+" until pending only_when only_after"):
	case s.past(near, claim, after):
	default:
		return true
	}
	return false
}

// afterAssurance drops "I can confirm", which only sounds like a hedge.
func afterAssurance(clause []word) []word {
	for i := range clause {
		if opens(clause[i:], "can_confirm i_confirm") && !has(clause[:i], "you if once until before") {
			return clause[i+2:]
		}
	}
	return clause
}

// subordinate tells "after the tests pass" from "after the fix the tests pass".
func subordinate(near []word) bool {
	if has(near, "when whenever each_time") && !has(near, "i we") {
		return true
	}
	for len(near) > 0 && (among(near[len(near)-1].text, determiners) || isNumber(near[len(near)-1].text)) {
		near = near[:len(near)-1]
	}
	return len(near) > 0 && among(near[len(near)-1].text, "after before while")
}

// past reports whether the claim is about how things stood before the work.
func (s *sentence) past(near, claim, after []word) bool {
	if has(claim, "now") || has(after, "now as_before") || has(s.words, "and_after") {
		return false
	}
	tense := hasSuffix(claim, "ed") || has(claim, "were was")
	return tense && (has(near, formerly) || has(claim, formerly) || has(after, formerly+" before prior") || opens(s.words[1:], formerly+" before prior"))
}

// admits tells "2 tests still fail" from "I fixed the 2 tests that fail".
func (s *sentence) admits(from, _ int) bool {
	near := since(s.words[:from], "; , : ( and but so")
	return !has(near, "no none zero without fixed fixes fix fixing resolved resolves addressed if unless when")
}

func (s *sentence) outright(from, to int) bool {
	before, after := since(s.words[:from], "; , : ( and but so"), upTo(s.words[to:], "; , : ( ) and but so")
	aside := slices.ContainsFunc(before, func(w word) bool {
		return !among(w.text, "the all both every unit integration existing now ✓ of it it's is was has been") && !isNumber(w.text)
	})
	return has(since(s.words[:to], ";"), "i i've we we've") || !aside && len(after) <= 3
}
