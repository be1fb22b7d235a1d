package denial

import (
	"slices"
	"strings"

	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

//go:generate go test -run TestCompiled -update

// A Hint explains a failure that shows only in the command's output. They are kept in hints.toml.
type Hint struct {
	// Under is the guarantee that causes the failure, if one does.
	Under record.Guarantee `toml:"under"`
	// One line of the output, in lower case, holds a complaint and, if there are any, a subject.
	Subjects   []string `toml:"subjects"`
	Complaints []string `toml:"complaints"`
	// Unless holds words that, anywhere in the output, point to another cause.
	Unless []string `toml:"unless"`
	// Stripped names a settings file, from which the plan must have taken a login.
	Stripped string `toml:"stripped"`
	// A hint gives Advice, or names the Limit of the plan that was hit, or is a
	// denial of Target, which Flag allows.
	Advice string `toml:"advice"`
	Limit  string `toml:"limit"`
	Target string `toml:"target"`
	Reason string `toml:"reason"`
	Flag   string `toml:"flag"`
	// Covers holds parts of the targets of other denials, which this hint explains better.
	Covers []string `toml:"covers"`
}

func (h Hint) covers(target string) bool { return text.ContainsAny(target, h.Covers...) }

// Hints returns those that fit a run's output and the guarantees that were applied.
func Hints(output []byte, guarantees map[record.Guarantee]record.Level) (found []Hint) {
	lower := asciiLower(string(output))
	for _, h := range hints {
		if h.Under != "" && guarantees[h.Under] != record.Enforced || !text.ContainsAny(lower, h.Complaints...) || text.ContainsAny(lower, h.Unless...) {
			continue
		}
		for line := range strings.Lines(lower) {
			if text.ContainsAny(line, h.Complaints...) && (h.Subjects == nil || text.ContainsAny(line, h.Subjects...)) {
				found = append(found, h)
				break
			}
		}
	}
	return found
}

// hinted gives the denial that a hint stands for, unless the plan already has its flag.
func (j *Judge) hinted(h Hint) (record.Denial, bool) {
	d := record.Denial{Access: record.Read, Target: h.Target, Reason: h.Reason, Flag: h.Flag}
	isStripped := func(c plan.Copy) bool { return text.ContainsAny(strings.Join(c.From, "\n"), h.Stripped) }
	if h.Stripped != "" && !slices.ContainsFunc(j.in.Plan.Filesystem.Copies, isStripped) {
		return d, false
	}
	for _, c := range j.in.Plan.Credentials {
		if h.Flag == "--credential "+c.Kind {
			// An optional one lets the run start with no login, and without a word.
			d.Reason, d.Flag = "none was found that works; a run with "+h.Flag+" says why", ""
			return d, c.Optional
		}
	}
	return d, h.Flag != "" && (h.Flag != "--allow-debug" || !j.in.Plan.Debug)
}
