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

// newTurn keeps the evidence that the claims need or, given none, that any gate might.
func (j *judge) newTurn(claims ...claim.Claim) *turn {
	if j.rules == nil {
		j.rules = ledger.NewRules(j.set)
	}
	kinds := []string{pack.TestRun}
	for _, g := range j.finder.Gates {
		if len(claims) > 0 && !slices.ContainsFunc(claims, func(c claim.Claim) bool { return c.Gate == g }) {
			continue
		}
		kinds = append(kinds, g.Requires)
		for _, c := range g.Claims {
			kinds = append(kinds, strings.Fields(c.Or)...)
		}
	}
	return &turn{ledger: ledger.New(j.rules, kinds...)}
}

func (j *judge) read(r *transcript.Reader, claims ...claim.Claim) *turn {
	t := j.newTurn(claims...)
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
