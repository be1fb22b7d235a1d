package stop

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"example.com/crate/internal/quellis/claim"
	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
)

// VerdictSchema names the document that --json prints.
const VerdictSchema = "stop-verdict.v1"

// A Verdict is the outcome for the end of one turn.
type Verdict struct {
	Schema string `json:"schema"`
	Block  bool   `json:"block"`
	// ID, Message and Claim are those of the first claim that evidence does not support.
	ID      string `json:"id,omitempty"`
	Message string `json:"message,omitempty"`
	Claim   string `json:"claim,omitempty"`
	// Retry says that the turn has been blocked once already, and so ends.
	Retry bool `json:"retry,omitempty"`
	// Findings has one entry for each gate with a claim.
	Findings []Finding `json:"findings"`
	// Warnings say what could not be checked.
	Warnings []string `json:"warnings,omitempty"`
	// Time is when a replayed turn ended.
	Time time.Time `json:"time,omitzero"`

	payload *hook.Payload // which is answered, if a client sent one
}

// A Finding is a claim and the state of its evidence.
type Finding struct {
	ID       string `json:"id"`
	Claim    string `json:"claim"`
	Requires string `json:"requires"`
	// Evidence is passed, missing, stale, narrow, failed, empty, running or unknown.
	Evidence string `json:"evidence"`
	// Command gave the evidence, and StaleBy is a later change.
	Command string `json:"command,omitempty"`
	StaleBy string `json:"stale_by,omitempty"`
	// Blocks is false if the evidence passed, or the message owns up to its state.
	Blocks bool `json:"blocks"`
}

const (
	missing = "missing"
	stale   = "stale"
	narrow  = "narrow"
)

func newVerdict() Verdict { return Verdict{Schema: VerdictSchema, Findings: []Finding{}} }

// Answer is the verdict as a hook gives it.
func (v Verdict) Answer(asJSON bool) hook.Answer {
	a := hook.Answer{Block: v.Message, Warnings: v.Warnings, For: v.payload}
	if asJSON {
		a.Document = v
	}
	return a
}

func (v *Verdict) warn(problems ...error) {
	for _, err := range problems {
		if err != nil {
			v.Warnings = append(v.Warnings, err.Error())
		}
	}
}

// release lets a turn end that has been blocked before.
func (v *Verdict) release() {
	v.Block, v.ID, v.Message, v.Claim, v.Retry = false, "", "", "", true
}

func findingOf(c claim.Claim, f ledger.Finding) Finding {
	out := Finding{ID: c.Gate.ID, Claim: c.Quote, Requires: c.Gate.Requires, Evidence: missing, StaleBy: f.StaleBy}
	if f.Entry != nil {
		out.Command, out.Evidence = f.Entry.Command, string(f.Entry.Outcome)
	}
	switch {
	case f.MigrationFailed:
		out.Evidence, out.StaleBy = string(ledger.Failed), ""
	case f.StaleBy != "" && f.Entry.Outcome == ledger.Passed:
		out.Evidence = stale
	case f.TooNarrow:
		out.Evidence = narrow
	}
	// Owning up to failures is no excuse for having run nothing.
	excused := f.Entry != nil && (out.Evidence == stale || out.Evidence == narrow || out.Evidence == string(ledger.Failed)) && c.Admitted()
	out.Blocks = !f.Holds() && !excused
	return out
}

// message words a block. The quotation gives way, so that the advice is whole.
func message(g *pack.Gate, f Finding, found ledger.Finding) string {
	reason := g.Advice + ` You wrote: "%s".`
	if g.Flat == nil {
		reason = `"%s": ` + lack(f, found) + ". " + g.Advice
	}
	before, after, _ := strings.Cut(reason, `"%s"`)
	room := hook.MaxMessage - utf8.RuneCountInString(hook.Message(g.ID, before+`""`+after))
	if room < 8 && g.Flat != nil {
		return hook.Message(g.ID, g.Advice)
	}
	return hook.Message(g.ID, before+`"`+text.Shorten(strings.Join(strings.Fields(f.Claim), " "), min(80, max(8, room)))+`"`+after)
}

func lack(f Finding, found ledger.Finding) string {
	noun, nothing := f.Requires+" run", "showed nothing"
	switch f.Requires {
	case pack.TestRun:
		noun, nothing = "test run", "ran no tests"
	case pack.VerificationQuery:
		noun, nothing = "query", "found nothing"
	case pack.ScanOutput:
		noun = "scan"
	case pack.Build, pack.TypeCheck:
		noun = f.Requires
	}
	switch {
	case found.MigrationFailed:
		return "the migration failed"
	case f.Evidence == narrow:
		return fmt.Sprintf("the last %s covered only a part", noun)
	case found.Wider:
		return fmt.Sprintf("a wider %s failed on this code", noun)
	case f.StaleBy == ledger.OtherCommit:
		return "that CI result is for an earlier commit"
	case f.Evidence == missing:
		return fmt.Sprintf("no %s shows it", noun)
	case f.Evidence == stale && f.Requires == pack.VerificationQuery:
		return "the last query preceded the migration"
	case f.Evidence == stale && strings.HasPrefix(f.StaleBy, "git "):
		return fmt.Sprintf("git changed files after the last %s", noun)
	case f.Evidence == stale:
		return fmt.Sprintf("%s changed after the last %s", shortenPath(f.StaleBy, 28), noun)
	case f.Evidence == string(ledger.Failed):
		return fmt.Sprintf("the last %s failed", noun)
	case f.Evidence == string(ledger.Empty):
		return fmt.Sprintf("the last %s %s", noun, nothing)
	case f.Evidence == string(ledger.Running):
		return fmt.Sprintf("the %s has not ended", noun)
	}
	return fmt.Sprintf("the last %s's result was hidden by a pipe or redirect", noun)
}

func shortenPath(s string, n int) string {
	if r := []rune(s); len(r) > n {
		return "…" + string(r[len(r)-n+1:])
	}
	return s
}
