package stop

import (
	"example.com/crate/internal/quellis/transcript"
	released "example.com/crate/pkg/internal/transcript"
)

// A Replay judges each turn of a past session by its transcript alone, and
// leaves no trace.
type Replay struct {
	judge *judge
	turn  *turn
	// blocked says that this turn has had its one block.
	blocked bool
}

// NewReplay uses the packs of the project at root.
func NewReplay(root string) *Replay {
	j := newJudge(root)
	return &Replay{judge: j, turn: j.newTurn()}
}

// Add takes the next step. If that shows a turn to have ended, it returns the verdict.
func (p *Replay) Add(step *released.Step) (v *Verdict) {
	s := (*transcript.Step)(step)
	begins := s.Kind == transcript.Prompt || s.Kind == transcript.Notice
	if !s.Subagent && (begins || s.Kind == transcript.Feedback) {
		v = p.End()
		p.blocked = p.blocked && !begins
	}
	p.turn.add(s)
	return v
}

// End judges the turn as it stands. A turn that broke off has no verdict.
func (p *Replay) End() *Verdict {
	if p.turn.said == "" {
		return nil
	}
	v, _ := p.judge.decide(p.judge.finder.Find(p.turn.said), p.turn)
	if v.Block && p.blocked {
		v.release()
	}
	p.blocked = p.blocked || v.Block
	v.Time = p.turn.saidAt
	return &v
}

// TestsFailing reports whether the latest test run so far failed.
func (p *Replay) TestsFailing() bool { return p.turn.ledger.TestsFailing() }
