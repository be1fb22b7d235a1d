package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/crate/internal/crate/agent/link"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/protect"
	"example.com/crate/internal/crate/session"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
)

const (
	// calm is how long the tree must rest before a checkpoint that no hook asked for.
	calm = time.Second
	// tick is how often new grants and refusals are looked for.
	tick = 100 * time.Millisecond
	// The most calls that can be under way, warnings that are kept, and entries passed on to the guard's log.
	maxOpen     = 64
	maxWarnings = 50
	maxLogged   = 2000
)

// steps follows the agent from one tool call to the next.
type steps struct {
	run   session.Run
	agent *Agent
	live  *live

	mu sync.Mutex
	// last is the latest checkpoint, or empty if that one failed.
	last record.Checkpoint
	// open are the calls that have begun and not ended, the oldest first.
	open []call
	// heard says that the hooks work.
	heard bool
	// putBack is what the agent has yet to be told of, and unsaid what the person has.
	putBack, unsaid []string
	warnings        []string
	logged          int
}

// A call is a tool call that is under way.
type call struct {
	id, label, treeBefore string
	began                 time.Time
}

func newSteps(r session.Run, a *Agent, l *live) *steps {
	s := &steps{run: r, agent: a, live: l}
	if r.Recorder != nil {
		s.last = record.Checkpoint{Tree: r.Recorder.Began.Tree, Seq: r.Recorder.Began.Seq}
	}
	return s
}

// hear answers a message from inside the sandbox.
func (s *steps) hear(m link.Message) (reply link.Reply) {
	clean := cleaner{s.run.Redact, s.run.Plan.Workspace}
	id, claim := clean.name(m.ID), clean.call(m.Call)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heard = true
	s.syncGrants()
	s.log(clean.name(m.Session), clean.guard(m.Guard))
	switch m.Moment {
	case link.Begun:
		s.open = nil // a call that the person turned down never ends
	case link.BeforeTool:
		s.takeUnasked(false)
		reply.Saved = s.last.Tree != ""
		s.begin(id, claim)
	case link.Judged:
		if m.Blocked {
			s.end(id)
		}
	case link.AfterTool:
		ended := s.end(id)
		after := s.take(labelOf(claim), false)
		s.run.Records.Audit(record.ToolCall{Claimed: claim, TreeBefore: ended.treeBefore, After: after})
		reply.Tell = s.tell(s.agent.refusals.explain(m.Call, ended.began))
	case link.TurnEnded:
		after := s.take(s.openLabel(), true)
		s.open = nil
		s.run.Records.Audit(record.TurnEnded{Claimed: clean.end(m.Said), After: after})
	}
	reply.Warnings, s.unsaid = s.unsaid, nil
	return reply
}

func (s *steps) begin(id string, claim record.CallClaim) {
	c := call{id: id, treeBefore: s.last.Tree, began: time.Now()}
	if claim.Command != "" || claim.Paths != nil { // a subagent's call lasts through many of its own
		c.label = labelOf(claim)
	}
	s.open = append(s.open[max(0, len(s.open)+1-maxOpen):], c)
}

func (s *steps) end(id string) call {
	i := slices.IndexFunc(s.open, func(c call) bool { return c.id == id })
	if i < 0 {
		return call{treeBefore: s.last.Tree, began: time.Now()}
	}
	ended := s.open[i]
	s.open = slices.Delete(s.open, i, i+1)
	return ended
}

// openLabel names the call that is likeliest to have made a change, or is "" if none is under way.
func (s *steps) openLabel() string {
	for _, c := range slices.Backward(s.open) {
		if c.label != "" {
			return c.label
		}
	}
	return ""
}

func labelOf(c record.CallClaim) string {
	if c.Command != "" {
		return c.Command
	}
	return strings.TrimSpace(c.Tool + " " + text.Some(c.Paths))
}

// takeUnasked takes a checkpoint that ends no call.
func (s *steps) takeUnasked(search bool) {
	label := s.openLabel()
	if !s.heard {
		label = "(" + s.run.Redact(text.Shorten(text.ShellLine(s.agent.options.Command[:1]), 80)) + " at work)"
	}
	if point := s.take(label, search); point.Step != 0 {
		s.run.Records.Audit(point)
	}
}

// take puts the protected files back, and takes a checkpoint. With search it walks the tree for new ones.
func (s *steps) take(label string, search bool) record.Checkpoint {
	s.restore(search)
	if s.run.Recorder == nil {
		return s.last
	}
	point, err := s.run.Recorder.Step(label)
	if err == nil && !search && slices.ContainsFunc(point.Changes, mayBeProtected) && s.restore(true) {
		first := point
		point, err = s.run.Recorder.Step("(protected files put back)")
		point.Step, point.Warnings = first.Step, append(first.Warnings, point.Warnings...)
	}
	for _, warning := range point.Warnings {
		s.warnLocked(warning)
	}
	s.last = record.Checkpoint{Tree: point.Tree, Seq: point.Seq}
	if err != nil {
		s.warnLocked("a step has no checkpoint: " + err.Error())
		s.last = record.Checkpoint{}
		return s.last
	}
	return record.Checkpoint{Tree: point.Tree, Seq: point.Seq, Step: point.Step}
}

// mayBeProtected reports whether a change may have made a protected place that is not known yet.
func mayBeProtected(c checkpoint.Change) bool {
	if git := checkpoint.GitFolder(c.Path); git != "" {
		return !c.Before.Exists && strings.HasSuffix(c.Path, "/HEAD") // a new repository
	}
	return slices.ContainsFunc(strings.Split(c.Path, "/"), protect.MayBe)
}

func (s *steps) restore(search bool) (some bool) {
	restored, err := s.run.PutBack(search)
	if err != nil {
		s.warnLocked("protected files may still be changed: " + err.Error())
	}
	for _, file := range restored[:min(len(restored), maxOpen-len(s.putBack))] {
		s.putBack = append(s.putBack, file.Path)
	}
	return len(restored) > 0
}

// tell words for the agent what was refused or put back.
func (s *steps) tell(lines []string) []string {
	if s.putBack != nil {
		lines = append(lines, fmt.Sprintf("put back protected files, which would run outside the sandbox: %s; the user can take your version with `crate restore %s` once this session ends",
			text.Some(s.putBack), s.run.Records.ID))
		s.putBack = nil
	}
	for i, line := range lines {
		lines[i] = "[crate] " + text.Printable(s.run.Redact(line))
	}
	return lines
}

func (s *steps) log(session string, claims []record.GuardClaim) {
	for _, claim := range claims {
		s.run.Records.Audit(record.GuardNote{Claimed: claim})
		s.logged++
		if s.logged > maxLogged { // that log is every project's, and drops its oldest lines
			continue
		}
		if err := s.agent.options.Log(s.run.Plan.Workspace, s.agent.name(), session, claim); err != nil {
			s.warnLocked(err.Error())
		}
	}
}

func (s *steps) syncGrants() {
	if err := s.live.sync(); err != nil {
		s.warnLocked("a grant did not take effect: " + err.Error())
	}
}

// warn records a fault once, and has the next hook show it.
func (s *steps) warn(warning string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.warnLocked(warning)
}

func (s *steps) warnLocked(warning string) {
	warning = s.run.Redact(warning)
	if len(s.warnings) < maxWarnings && !slices.Contains(s.warnings, warning) {
		s.warnings, s.unsaid = append(s.warnings, warning), append(s.unsaid, warning)
		s.run.Records.Audit(record.Warning{Text: warning})
	}
}

// watch does what no hook asks for: it applies grants, records refusals, and takes a checkpoint when the tree goes quiet.
func (s *steps) watch() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var working sync.WaitGroup
	working.Go(func() {
		for pause(ctx, tick) {
			s.mu.Lock()
			s.syncGrants()
			s.agent.refusals.collect()
			s.mu.Unlock()
		}
	})
	working.Go(func() {
		for s.run.Recorder != nil && s.run.Recorder.Quiet(ctx, calm) == nil {
			s.mu.Lock()
			if s.openLabel() == "" { // a command that pauses is still one step
				s.takeUnasked(false)
			}
			s.mu.Unlock()
		}
	})
	return func() {
		cancel()
		working.Wait()
	}
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// finish is called once all else has stopped.
func (s *steps) finish() {
	s.agent.refusals.collect()
	s.run.Warn(s.warnings...)
}
