// Package replay runs both guards over past sessions, to show what they would
// have blocked. It leaves no trace.
package replay

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/crate/internal/quellis/memory"
	"example.com/crate/internal/quellis/memory/guardlog"
	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/pkg/hook"
	released "example.com/crate/pkg/internal/transcript"
	"example.com/crate/pkg/pack"
	"example.com/crate/pkg/pretool"
	"example.com/crate/pkg/scrub"
	"example.com/crate/pkg/stop"
)

// Schema names this version of a Block.
const Schema = "replay.v1"

// A Block is a call or a claim that would have been stopped. Its secrets are redacted.
type Block struct {
	Schema     string    `json:"schema"`
	Transcript string    `json:"transcript"`
	Time       time.Time `json:"time,omitzero"`
	ID         string    `json:"id"`
	Message    string    `json:"message"`
	// Tool is empty at the end of a turn.
	Tool string `json:"tool,omitempty"`
	// Subject is the command, the paths or the claim.
	Subject string `json:"subject"`
}

// Totals counts what was judged.
type Totals struct{ Calls, BlockedCalls, Turns, BlockedTurns int }

// A Player replays transcripts.
type Player struct {
	// Project is the folder whose packs apply. Empty means the one in which each
	// session ran or, if its transcript does not say, the current one.
	Project string
	// Blocked gets each block, and Warn each fault once.
	Blocked func(Block)
	Warn    func(string)
	Totals

	warned []string
}

// Play replays the transcript at path.
func (p *Player) Play(path string) error {
	r, err := transcript.Open(path)
	if err != nil {
		return err
	}
	s := &sitting{Player: p, path: path}
	steps := 0
	for step := range r.Steps() {
		steps++
		s.add(step)
	}
	if err := cmp.Or(r.Err(), noSteps(steps)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	s.start("")
	s.turnEnded(s.turns.End())
	return nil
}

func noSteps(steps int) error {
	if steps > 0 {
		return nil
	}
	return errors.New("holds no step of a coding client's session")
}

// The judge sees the user's latest maxPrompts messages.
const maxPrompts = 20

// A sitting is the replay of one transcript. It is also the judge's history.
type sitting struct {
	*Player
	path, cwd string
	judge     pretool.Judge
	turns     *stop.Replay
	// early holds the steps before the first call, which shows where the session ran.
	early   []transcript.Step
	prompts []string
}

func (s *sitting) TestsFailing() (bool, error) { return s.turns.TestsFailing(), nil }
func (s *sitting) Prompts() ([]string, error)  { return s.prompts, nil }

func (s *sitting) start(cwd string) {
	if s.turns != nil {
		return
	}
	s.cwd = cwd
	if !filepath.IsAbs(cwd) {
		s.cwd = pack.Root(cmp.Or(s.Project, "."))
	}
	set := pack.Load(pack.Root(cmp.Or(s.Project, s.cwd)))
	s.judge = pretool.Judge{Set: set, Session: memory.Scratch(), History: s, Past: true}
	s.turns = stop.NewReplay(set.Root)
	for i := range s.early {
		s.add(&s.early[i])
	}
}

func (s *sitting) add(step *transcript.Step) {
	if step.Kind == transcript.Call {
		s.start(step.Cwd)
	}
	if s.turns == nil {
		s.early = append(s.early, transcript.Step{Kind: step.Kind, Time: step.Time, Subagent: step.Subagent, Text: strings.Clone(step.Text)})
		return
	}
	s.turnEnded(s.turns.Add((*released.Step)(step)))
	switch {
	case step.Kind == transcript.Call:
		s.call(step)
	case step.Kind == transcript.Prompt && !step.Subagent:
		s.prompts = append(s.prompts[max(0, len(s.prompts)-maxPrompts+1):], strings.Clone(step.Text))
	}
}

func (s *sitting) call(step *transcript.Step) {
	cwd := s.cwd
	if filepath.IsAbs(step.Cwd) {
		cwd = step.Cwd
	}
	call, err := hook.NewCall(step.Tool, []byte(step.Input), cwd)
	if err != nil {
		s.warn(fmt.Sprintf("%s: %v", s.path, err))
		return
	}
	s.Calls++
	v := s.judge.Call(call)
	s.warn(v.Warnings...)
	if !v.Block {
		return
	}
	s.BlockedCalls++
	parts := []string{call.Command}
	for _, edit := range call.Edits {
		parts = append(parts, edit.Path)
	}
	subject := cmp.Or(strings.TrimSpace(strings.Join(parts, " ")), step.Input)
	s.report(Block{Time: step.Time, ID: v.ID, Message: v.Message, Tool: step.Tool, Subject: subject})
}

func (s *sitting) turnEnded(v *stop.Verdict) {
	if v == nil {
		return
	}
	s.Turns++
	s.warn(v.Warnings...)
	if v.Block {
		s.BlockedTurns++
		s.report(Block{Time: v.Time, ID: v.ID, Message: v.Message, Subject: v.Claim})
	}
}

func (s *sitting) report(b Block) {
	b.Schema, b.Transcript = Schema, s.path
	b.Message, b.Subject = scrub.NewRedactor().String(b.Message), guardlog.Excerpt(b.Subject)
	s.Blocked(b)
}

func (p *Player) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(p.warned, warning) {
			p.warned = append(p.warned, warning)
			p.Warn(warning)
		}
	}
}
