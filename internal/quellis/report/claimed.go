package report

import (
	"cmp"
	"slices"

	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/pack"
)

// This file words the sections that rest on what hooks said.

func (d *Day) testsSection() section {
	s := section{Topic: TopicTests, Title: "Tests", Claimed: d.Claimed.Hooks == HooksHeard}
	tests := d.standingTests()
	switch d.Claimed.Tests {
	case TestsPassed:
		s.Mood, s.Lead = good, say("Passed on the files as they are now.")
	case TestsFailed:
		s.Mood, s.brief, s.Lead = bad, "the tests fail", say("Failed on the files as they are now.")
	case TestsPartial:
		s.brief, s.Lead = "only some tests ran", say("Only some ran on the files as they are now. Those passed.")
	case TestsStale:
		s.brief, s.Lead = "the tests are stale", say("Not run on the files as they are now.")
		if tests[0].failed() {
			s.Mood, s.brief = bad, "the tests last failed"
		}
		if changed := d.Claimed.ChangedSince; changed != nil {
			s.Lead = say(s.Lead, " Changed since: ", some(changed, 2), ".")
		}
	case TestsUnclear:
		s.brief, s.Lead = "no test run showed a result", say("No run showed a result.")
	case TestsNotRun:
		s.brief, s.Lead = "no tests were run", say("None were run on the files here.")
	case TestsUnknown:
		s.brief, s.Lead = "it is unknown whether the tests pass", say("Unknown: ", d.whyUnknown(), ".")
	}
	others := d.otherFailures()
	if others != nil && s.Mood != bad {
		s.Mood, s.brief = bad, kindOfCheck(others[0])+" fails"
		s.Lead = say(s.Lead, " But ", s.brief, ".")
	}
	shown := slices.Concat(tests, others)
	slices.SortStableFunc(shown, func(a, b *Check) int { return cmp.Compare(a.rank(), b.rank()) })
	for i, c := range shown {
		// That a few tests passed on older files says nothing, unless it is all there is.
		if i == 0 || c.Current || !c.Narrow || c.failed() {
			s.add(d.clock(c.Time), " ", d.checkLine(c))
		}
	}
	return s
}

// rank puts failures first, then runs on the current files, then whole suites.
func (c *Check) rank() (rank int) {
	for _, first := range []bool{c.failed(), c.Current, !c.Narrow} {
		rank *= 2
		if !first {
			rank++
		}
	}
	return rank
}

func (d *Day) whyUnknown() string {
	switch d.Claimed.Hooks {
	case HooksNone:
		return "this program has no hooks to tell what it ran"
	case HooksSilent:
		return "no hook has told what the agent ran"
	}
	return "without checkpoints, there is no telling which files they ran on"
}

func kindOfCheck(c *Check) string {
	return cmp.Or(map[string]string{pack.Build: "the build", pack.Lint: "the linter", pack.TypeCheck: "the type check"}[c.Kind], "a check")
}

func (c *Check) outcome() string {
	switch ledger.Outcome(c.Outcome) {
	case ledger.Passed:
		return "passed"
	case ledger.Failed:
		return "failed"
	case ledger.Empty:
		return "found nothing to run"
	case ledger.Running:
		return "was left running"
	}
	return "hid its result"
}

func (d *Day) checkLine(c *Check) line {
	if !c.Current && d.Observed.Checkpoints {
		return c.line(" on older files")
	}
	return c.line("")
}

func (c *Check) line(when string) line {
	l := say(code(c.Command), " ", c.outcome())
	if c.Narrow {
		l = say(l, " (a part)")
	}
	if c.Elsewhere {
		when = " on other files"
	}
	l = say(l, when)
	if c.failed() && c.Sign != "" {
		l = say(l, ": ", code(c.Sign))
	}
	return l
}

func (d *Day) claimsSection() section {
	s := section{Topic: TopicClaims, Title: "Claims", Claimed: true}
	if d.Claimed.Hooks == HooksHeard {
		s.none = "unbacked claims*"
	}
	open := d.openClaims()
	backed := len(d.Claimed.Claims) - len(open)
	s.brief = text.Count(len(open), "unbacked claim")
	switch {
	case len(open) > 0:
		s.Lead = say(text.Count(len(open), "claim"), " had no evidence.")
		if backed > 0 {
			s.Lead = say(s.Lead, " ", backed, " more proved true when the guard asked.")
		}
	case backed > 0:
		s.Lead = say(text.Count(backed, "claim"), " came before the evidence, and proved true when the guard asked.")
	}
	for _, c := range slices.Backward(open) {
		s.add(d.clock(c.Time), " ", quote(c.Text))
	}
	return s
}

func (d *Day) blocksSection() section {
	s := section{Topic: TopicBlocks, Title: "Guard", Claimed: true}
	if d.Claimed.Hooks == HooksHeard {
		s.none = "guard blocks*"
	}
	calls := 0
	for _, b := range slices.Backward(d.Claimed.Blocks) {
		calls += b.Count
		s.add(d.clock(b.Time), " ", b.line())
	}
	if calls > 0 {
		s.Lead = say("Stopped ", text.Count(calls, "call"), ".")
	}
	return s
}

func (b Block) line() line { return say(code(b.Match), " by rule ", code(b.Rule), times(b.Count)) }
