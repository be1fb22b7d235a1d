// Package past answers questions about the recent part of a session: which files
// the agent made or read, what failed, and what came of an earlier call. The
// guard asks only when it is about to block, so no ordinary call pays for it.
package past

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"example.com/crate/internal/quellis/transcript"
)

// A session's recent part ends at whichever of these comes first.
const (
	recentPrompts = 10
	recentSteps   = 2000
)

// A Session is the latest steps of a transcript. The zero value has none.
type Session struct {
	steps []transcript.Step
	// turn is the index of the step after the user's latest message.
	turn  int
	files *files
}

// Read reads the end of a transcript. One that is not there yet is empty.
func Read(path string) (*Session, error) {
	var steps []transcript.Step
	err := transcript.SearchFile(path, func(r *transcript.Reader) bool {
		steps = nil
		prompts := 0
		for step := range r.Steps() {
			if len(steps) == 2*recentSteps {
				steps = slices.Delete(steps, 0, recentSteps)
			}
			steps = append(steps, *step)
			if isPrompt(step) {
				prompts++
			}
		}
		return prompts >= recentPrompts || len(steps) >= recentSteps
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	s := &Session{steps: steps}
	for i := range steps {
		if isPrompt(&steps[i]) {
			s.turn = i + 1
		}
	}
	return s, err
}

func isPrompt(step *transcript.Step) bool { return step.Kind == transcript.Prompt && !step.Subagent }

// Proposal returns the end of what the agent said before the user's latest
// message, which is what a "yes" agrees to.
func (s *Session) Proposal() string {
	const long = 600
	for _, step := range slices.Backward(s.steps[:max(s.turn-1, 0)]) {
		if isPrompt(&step) {
			break
		}
		if step.Kind == transcript.Say && !step.Subagent {
			return step.Text[max(len(step.Text)-long, 0):]
		}
	}
	return ""
}

// An Outcome is what came of a call.
type Outcome struct {
	// Succeeded is false for a call that was refused, which some clients record as a failure.
	Succeeded bool
	// UserSpoke says that the user has written since.
	UserSpoke bool
}

// Outcome finds the call with that id. One that is not recent has the zero Outcome.
func (s *Session) Outcome(id string) (o Outcome) {
	for i := range s.steps {
		if step := &s.steps[i]; id != "" && step.ID == id {
			o = Outcome{Succeeded: step.Kind == transcript.Result && step.Exit == 0, UserSpoke: i < s.turn}
		}
	}
	return o
}

// lately is how far back a failure still counts, in steps.
const lately = 120

// Failed reports whether a command failed lately, or someone spoke of a failure.
func (s *Session) Failed() bool {
	return slices.ContainsFunc(s.steps[max(len(s.steps)-lately, 0):], func(step transcript.Step) bool {
		text := step.Text
		if step.Kind == transcript.Result && step.Command != "" {
			text = step.Output() // a pipe hides the exit code
		}
		text = strings.ReplaceAll(strings.ToLower(text), " 0 fail", "")
		return step.Exit != 0 || strings.Contains(text, "fail") || strings.Contains(text, "error")
	})
}

// Refused reports whether the latest command that named the word printed the reason.
func (s *Session) Refused(word, reason string) bool {
	for _, step := range slices.Backward(s.steps) {
		if step.Kind == transcript.Result && strings.Contains(step.Command, word) {
			return strings.Contains(step.Output(), reason)
		}
	}
	return false
}
