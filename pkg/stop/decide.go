package stop

import (
	"slices"

	"example.com/crate/internal/quellis/claim"
	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/pkg/pack"
)

// A hearing weighs the claims of one message.
type hearing struct {
	*turn
	records *ledger.Records
	found   map[string]ledger.Finding
}

func (h *hearing) find(kind string) ledger.Finding {
	if _, ok := h.found[kind]; !ok {
		if h.records != nil {
			h.ledger.Prefer(h.records, kind, false)
		}
		h.found[kind] = h.ledger.Find(kind)
	}
	return h.found[kind]
}

// evidenceFor holds a claim to evidence that is as wide as it is.
func (h *hearing) evidenceFor(c claim.Claim) ledger.Finding {
	kind := c.Gate.Requires
	f := h.find(kind)
	if !f.Partial && !f.Wider || c.Width == nil {
		return f
	}
	w := c.Width()
	if w.Part {
		f = h.ledger.FindFor(kind, ledger.Part)
	}
	if w.Whole || f.Tally > 0 && w.Count > f.Tally {
		f = h.ledger.FindFor(kind, ledger.Whole)
	}
	return f
}

// follows reports whether the turn meets a claim's condition, and if not,
// whether enough was read to know that.
func (h *hearing) follows(c claim.Claim, f ledger.Finding) (applies, known bool) {
	changed := func(after string) bool { return h.ledger.Changed(c.Gate.Requires, after) }
	switch c.After {
	case "":
		return c.Outright || h.did == acted || h.did == searched && f.Entry != nil, h.begun && (h.did != searched || f.Settled)
	case pack.AfterNoCommand:
		return h.begun && h.did <= read, h.begun || h.did > read
	case pack.AfterNoTool:
		return h.did == talked, h.begun || h.did != talked
	case pack.AfterFailure:
		return changed(pack.AfterTurn) && h.ledger.FailedInTurn(f), h.begun || f.Holds() && f.Settled
	case pack.AfterCovered:
		// Tests that fail after a script was changed may well cover it.
		return changed(c.After) || changed(pack.AfterTurn) && h.ledger.FailedInTurn(f) && f.StaleBy == "", h.begun
	}
	return changed(c.After) || c.After == pack.AfterSession && f.Entry != nil, c.After == pack.AfterTurn && h.begun
}

// metOtherwise reports whether another kind of evidence does for a claim.
func (h *hearing) metOtherwise(c claim.Claim, f ledger.Finding, claims []claim.Claim) bool {
	holds := func(kind string) bool { return h.find(kind).Holds() }
	failing := f.Entry != nil && f.Entry.Outcome == ledger.Failed && f.StaleBy == ""
	if !failing && slices.ContainsFunc(c.Or, holds) {
		return true
	}
	// In "Secrets removed and verified. Done." the scan is what was verified.
	// That the code builds says nothing of whether it works.
	return isLoose(c) && c.After != pack.AfterFailure && slices.ContainsFunc(claims, func(other claim.Claim) bool {
		kind := other.Gate.Requires
		return !slices.Contains([]string{pack.TestRun, pack.Build, pack.Lint, pack.TypeCheck}, kind) && holds(kind)
	})
}

func isLoose(c claim.Claim) bool { return c.Vague && c.Gate.Requires == pack.TestRun }

// decide weighs the claims, and reports whether earlier steps could not alter the verdict.
func (j *judge) decide(claims []claim.Claim, t *turn) (v Verdict, settled bool) {
	v, settled = newVerdict(), true
	h := &hearing{t, j.records, map[string]ledger.Finding{}}
	// "Done. Migration applied." lacks a query above all.
	claims = append(slices.DeleteFunc(slices.Clone(claims), isLoose),
		slices.DeleteFunc(slices.Clone(claims), func(c claim.Claim) bool { return !isLoose(c) })...)
	for _, c := range claims {
		f := h.evidenceFor(c)
		if slices.ContainsFunc(v.Findings, func(old Finding) bool { return old.ID == c.Gate.ID && (old.Blocks || f.Holds()) }) {
			continue
		}
		applies, known := h.follows(c, f)
		if !applies && (!f.Holds() || c.After == pack.AfterFailure) {
			settled = settled && known
			continue
		}
		if !f.Holds() && h.metOtherwise(c, f, claims) {
			continue
		}
		finding := findingOf(c, f)
		settled = settled && f.Settled
		v.Findings = append(slices.DeleteFunc(v.Findings, func(old Finding) bool { return old.ID == finding.ID }), finding)
		if finding.Blocks && !v.Block {
			v.Block, v.ID, v.Claim, v.Message = true, finding.ID, finding.Claim, message(c.Gate, finding, f)
		}
	}
	return v, settled
}
