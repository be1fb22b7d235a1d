package stop

import (
	"slices"
	"strings"
	"time"

	"example.com/crate/internal/quellis/claim"
	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/pkg/pack"
)

// A judge holds a project's rules. The runners are read once there is a claim.
type judge struct {
	set      *pack.Set
	finder   claim.Finder
	rules    *ledger.Rules
	problems []error
	// records is nil where the sandbox's receipts are not consulted.
	records *ledger.Records
}

func newJudge(root string) *judge {
	j := &judge{set: pack.Load(root)}
	j.finder.Gates, j.problems = j.set.Gates()
	j.finder.Strict = j.set.Config.Intensity == pack.Strict
	return j
}

func (j *judge) allProblems() []error {
	problems := slices.Concat(j.set.Problems, j.problems, j.finder.Problems)
	if j.rules != nil {
		problems = append(problems, j.rules.Problems...)
	}
	return problems
}

// A turn is what has been read of a session, up to the turn that is ending.
type turn struct {
	ledger *ledger.Ledger
	steps  int
	// begun says that the turn's start was read.
	begun bool
	did   activity
	start time.Time
	// prompt began the turn, and previous is what the agent said before that.
	prompt, previous string
	// said is the agent's text since its last use of a tool, and last the end of that.
	said, last string
	saidAt     time.Time
	// blocked says that a stop hook has answered in this turn.
	blocked bool
}

func (j *judge) newTurn() *turn {
	if j.rules == nil {
		j.rules = ledger.NewRules(j.set)
	}
	kinds := []string{pack.TestRun}
	for _, g := range j.finder.Gates {
		kinds = append(kinds, g.Requires)
	}
	return &turn{ledger: ledger.New(j.rules, kinds...)}
}

func (j *judge) read(r *transcript.Reader) *turn {
	t := j.newTurn()
	for s := range r.Steps() {
		t.add(s)
	}
	return t
}

func (t *turn) add(s *transcript.Step) {
	t.steps++
	t.ledger.Add(s)
	if s.Subagent {
		return
	}
	switch s.Kind {
	case transcript.Prompt, transcript.Notice:
		t.begun, t.start, t.blocked, t.did = true, s.Time, false, talked
		t.prompt, t.previous, t.said = s.Text, t.last, ""
	case transcript.Feedback:
		t.blocked, t.said = true, ""
	case transcript.Call:
		t.said = ""
	case transcript.Say:
		if len(t.said)+len(s.Text) > claim.MaxMessage {
			t.said = ""
		}
		t.said, t.last, t.saidAt = strings.TrimPrefix(t.said+"\n\n"+s.Text, "\n\n"), s.Text, s.Time
	case transcript.Result:
		t.did = t.did.after(s)
	}
}

// follows reports whether the turn meets a claim's condition, and if not,
// whether enough was read to know that.
func (t *turn) follows(c claim.Claim, f ledger.Finding) (applies, known bool) {
	switch c.After {
	case "":
		return c.Outright || t.did == acted || t.did == searched && f.Entry != nil, t.begun && (t.did != searched || f.Settled)
	case pack.AfterNoCommand:
		return t.begun && t.did <= read, t.begun || t.did > read
	case pack.AfterNoTool:
		return t.did == talked, t.begun || t.did != talked
	}
	return t.ledger.Changed(c.Gate.Requires, c.After) || c.After == pack.AfterSession && f.Entry != nil, c.After == pack.AfterTurn && t.begun
}

// decide weighs the claims, and reports whether earlier steps could not alter the verdict.
func (j *judge) decide(claims []claim.Claim, t *turn) (v Verdict, settled bool) {
	v, settled = newVerdict(), true
	found := map[string]ledger.Finding{}
	find := func(kind string) ledger.Finding {
		if _, ok := found[kind]; !ok {
			if j.records != nil {
				t.ledger.Prefer(j.records, kind, false)
			}
			found[kind] = t.ledger.Find(kind)
		}
		return found[kind]
	}
	// "Done. Migration applied." lacks a query above all.
	loose := func(c claim.Claim) bool { return c.Vague && c.Gate.Requires == pack.TestRun }
	claims = append(slices.DeleteFunc(slices.Clone(claims), loose),
		slices.DeleteFunc(slices.Clone(claims), func(c claim.Claim) bool { return !loose(c) })...)
	for _, c := range claims {
		f := find(c.Gate.Requires)
		if slices.ContainsFunc(v.Findings, func(old Finding) bool { return old.ID == c.Gate.ID && (old.Blocks || f.Holds()) }) {
			continue
		}
		if applies, known := t.follows(c, f); !f.Holds() && !applies {
			settled = settled && known
			continue
		}
		// In "Secrets removed and verified. Done." the scan is what was verified.
		if !f.Holds() && loose(c) && slices.ContainsFunc(claims, func(other claim.Claim) bool {
			return other.Gate.Requires != pack.TestRun && find(other.Gate.Requires).Holds()
		}) {
			continue
		}
		finding := findingOf(c, f)
		settled = settled && f.Settled
		v.Findings = append(slices.DeleteFunc(v.Findings, func(old Finding) bool { return old.ID == finding.ID }), finding)
	}
	first := slices.IndexFunc(v.Findings, func(f Finding) bool { return f.Blocks })
	if first < 0 {
		return v, settled
	}
	f := v.Findings[first]
	gate := claims[slices.IndexFunc(claims, func(c claim.Claim) bool { return c.Gate.ID == f.ID })].Gate
	v.Block, v.ID, v.Claim, v.Message = true, f.ID, f.Claim, message(gate, f, found[f.Requires].MigrationFailed)
	return v, settled
}
