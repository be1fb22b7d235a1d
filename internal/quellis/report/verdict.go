package report

import (
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/pkg/pack"
)

func (c *Check) passed() bool  { return c.Outcome == string(ledger.Passed) }
func (c *Check) failed() bool  { return c.Outcome == string(ledger.Failed) }
func (c *Check) isTests() bool { return c.Kind == pack.TestRun }

// judgeChecks gives the verdict on the tests. states is nil if the checkpoints are missing.
func (d *Day) judgeChecks(states *sourceStates) {
	checks := d.Claimed.Checks
	for i := range checks {
		checks[i].Current = states != nil && states.holdsAt(&checks[i], states.now())
	}
	markStanding(checks)
	tests := d.standingTests()
	d.Claimed.Tests = testStatus(tests)
	switch {
	case d.Claimed.Hooks != HooksHeard || states == nil && tests != nil:
		d.Claimed.Tests = TestsUnknown
	case d.Claimed.Tests == TestsStale:
		for _, path := range states.changedSince(tests[0]) {
			d.Claimed.ChangedSince = append(d.Claimed.ChangedSince, d.redact(path))
		}
	}
}

// markStanding picks the runs that no later one takes the place of.
func markStanding(checks []Check) {
	type key struct{ kind, dir, command string }
	seen := map[key]bool{}
	var wide []*Check
	// A run on the tree as it is now outranks any other, which after a rewind may be later.
	for _, current := range []bool{true, false} {
		for i := range slices.Backward(checks) {
			c := &checks[i]
			k := key{kind: c.Kind, dir: c.site.Dir, command: c.Command}
			if c.Current != current || c.Elsewhere || !c.passed() && !c.failed() || seen[k] {
				continue
			}
			seen[k] = true
			c.Standing = !slices.ContainsFunc(wide, func(later *Check) bool { return later.covers(c) })
			// More suites than this are none, and would take quadratic time.
			if c.Standing && !c.Narrow && len(wide) < 100 {
				wide = append(wide, c)
			}
		}
	}
	// Where no run showed a result, the latest says why.
	if !slices.ContainsFunc(checks, func(c Check) bool { return c.Standing && c.isTests() }) {
		for i := range slices.Backward(checks) {
			if checks[i].isTests() && !checks[i].Elsewhere {
				checks[i].Standing = true
				break
			}
		}
	}
}

// covers reports whether c, a whole suite, runs what the other ran. It goes by their words:
// "uv run pytest -q" covers "pytest", and "npm test" covers neither "go test" nor "npm run e2e".
func (c *Check) covers(other *Check) bool {
	mine, theirs := plainWords(c.Command), plainWords(other.Command)
	if c.Kind != other.Kind || len(mine) == 0 || len(theirs) == 0 {
		return false
	}
	if other.Narrow {
		// A part of a suite is often run without the make or npm that wraps the whole.
		return paths.Within(other.site.Dir, c.site.Dir) && (!other.Current || other.passed() || slices.Contains(mine, theirs[0]))
	}
	return c.site.Dir == other.site.Dir && (holdsAll(mine, theirs) || holdsAll(theirs, mine))
}

// plainWords leaves out flags, variables and redirections.
func plainWords(command string) []string {
	return slices.DeleteFunc(strings.Fields(command), func(word string) bool {
		return word[0] == '-' || strings.ContainsAny(word, "=<>")
	})
}

func holdsAll(words, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(w string) bool { return !slices.Contains(words, w) })
}

// standingTests lists the test runs on which the verdict rests, the latest first.
func (d *Day) standingTests() (tests []*Check) {
	for i := range slices.Backward(d.Claimed.Checks) {
		if c := &d.Claimed.Checks[i]; c.Standing && c.isTests() {
			tests = append(tests, c)
		}
	}
	return tests
}

// testStatus is as wide as its evidence: a narrow pass never makes up for a wider run.
func testStatus(standing []*Check) TestStatus {
	some := func(is func(*Check) bool) bool { return slices.ContainsFunc(standing, is) }
	switch {
	case standing == nil:
		return TestsNotRun
	case !some(func(c *Check) bool { return c.passed() || c.failed() }):
		return TestsUnclear
	case some(func(c *Check) bool { return c.Current && c.failed() }):
		return TestsFailed
	case !some(func(c *Check) bool { return c.Current }):
		return TestsStale
	case some(func(c *Check) bool { return c.Current && !c.Narrow }) && !some((*Check).failed):
		return TestsPassed
	}
	return TestsPartial
}

// judgeClaims finds those for which the agent then brought the evidence: the next
// whole check of the kind that was lacking passed, on the source that the claim was about.
func (d *Day) judgeClaims(set *pack.Set, states *sourceStates) {
	if states == nil || d.Claimed.Claims == nil {
		return
	}
	requires := map[string]string{}
	gates, _ := set.Gates() // the stop hook tells of a broken one
	for _, g := range gates {
		requires[g.ID] = g.Requires
	}
	for i := range d.Claimed.Claims {
		claim := &d.Claimed.Claims[i]
		later := d.Claimed.Checks[claim.checks:]
		next := slices.IndexFunc(later, func(c Check) bool { return c.Kind == requires[claim.Gate] && !c.Narrow })
		if place, known := states.find(claim.about); known && next >= 0 {
			claim.Backed = later[next].passed() && states.holdsAt(&later[next], place)
		}
	}
}

// otherFailures lists the builds, linters and type checks that failed on the tree as it is.
func (d *Day) otherFailures() (failed []*Check) {
	for i := range d.Claimed.Checks {
		if c := &d.Claimed.Checks[i]; c.Standing && c.Current && c.failed() && !c.isTests() {
			failed = append(failed, c)
		}
	}
	return failed
}

func (d *Day) openClaims() (open []Claim) {
	return slices.DeleteFunc(slices.Clone(d.Claimed.Claims), func(c Claim) bool { return c.Backed })
}

func (d *Day) openRefusals() []Refusal {
	return slices.DeleteFunc(slices.Clone(d.Observed.Refusals), func(r Refusal) bool { return r.Granted })
}

// attention lists what the person should look at. What was sent and what the guard
// blocked are always told, and are no fault.
func (d *Day) attention() []Topic {
	c, o := &d.Claimed, &d.Observed
	nothingToTest := (c.Tests == TestsNotRun || c.Tests == TestsUnknown) && o.Checkpoints && !d.changedSource
	topics := []Topic{}
	add := func(topic Topic, needed bool) {
		if needed {
			topics = append(topics, topic)
		}
	}
	add(TopicTests, c.Tests != TestsPassed && !nothingToTest || d.otherFailures() != nil)
	add(TopicClaims, len(d.openClaims()) > 0)
	add(TopicWeakened, o.Weakened != nil)
	add(TopicPutBack, o.PutBack != nil)
	add(TopicRefusals, len(d.openRefusals()) > 0)
	add(TopicRecords, d.Warnings != nil || d.State == Killed || d.hooksFailed())
	return topics
}

// hooksFailed tells silent hooks from those of an agent that has only just started.
func (d *Day) hooksFailed() bool {
	return d.Claimed.Hooks == HooksSilent && (d.State != Running || d.Observed.Steps != nil || d.Observed.ChangedAfter != nil)
}
