// Package hook is the one adapter between the guard and the coding clients:
// Claude Code, Codex and Gemini CLI.
//
// [Read] turns what a client sends to a hook into a [Payload], whichever client
// sent it. [Run] gives the answer in the form that all three understand.
package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
)

// MaxPayload is the most that Read takes, in bytes.
const MaxPayload = 32 << 20

// A Client is the program that runs the agent.
type Client string

// The clients. A payload that bears no sign of another is taken for Claude Code's.
const (
	Claude Client = "claude"
	Codex  Client = "codex"
	Gemini Client = "gemini"
)

// An Event is the moment at which a hook runs, under Claude Code's name for it.
type Event string

// The events that the guard acts on. Any other keeps the client's own name.
const (
	SessionStart Event = "SessionStart"
	Prompt       Event = "UserPromptSubmit"
	BeforeTool   Event = "PreToolUse"
	AfterTool    Event = "PostToolUse" // whether the tool succeeded or failed
	Stop         Event = "Stop"
	SubagentStop Event = "SubagentStop"
)

// A Payload is what a client tells a hook.
type Payload struct {
	Client Client
	// Event is empty if the payload names none and its fields imply none.
	Event Event

	SessionID string
	// TurnID changes with each prompt. Gemini has none.
	TurnID string
	// AgentID is set inside a subagent.
	AgentID             string
	TranscriptPath      string
	AgentTranscriptPath string
	Cwd                 string

	// Call is set before and after a tool.
	Call Call

	// Prompt is the user's message, where the client sends it.
	Prompt string
	// FinalText ends the turn. Gemini's includes the turn's earlier, blocked answers.
	FinalText string
	// StopHookActive says that a hook has already blocked this turn's end.
	// Gemini leaves it false if the retry used a tool.
	StopHookActive bool
}

// wire holds every spelling of the fields, the first Quellis's included.
type wire struct {
	Event           string          `json:"hook_event_name"`
	SessionID       string          `json:"session_id"`
	SessionID2      string          `json:"sessionId"`
	Transcript      string          `json:"transcript_path"`
	Transcript2     string          `json:"transcriptPath"`
	AgentTranscript string          `json:"agent_transcript_path"`
	AgentID         string          `json:"agent_id"`
	PromptID        string          `json:"prompt_id"`
	TurnID          string          `json:"turn_id"`
	Cwd             string          `json:"cwd"`
	Tool            string          `json:"tool_name"`
	Tool2           string          `json:"tool"`
	Input           json.RawMessage `json:"tool_input"`
	Input2          json.RawMessage `json:"input"`
	ToolUseID       string          `json:"tool_use_id"`
	Prompt          string          `json:"prompt"`
	Final           string          `json:"last_assistant_message"`
	Final2          string          `json:"prompt_response"`
	Final3          string          `json:"last_assistant_text"`
	Message         json.RawMessage `json:"message"`
	StopHookActive  bool            `json:"stop_hook_active"`
}

// Read reads one payload, to the end of r.
func Read(r io.Reader) (*Payload, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxPayload+1))
	if err != nil {
		return nil, fmt.Errorf("reading the hook payload: %w", err)
	}
	return Decode(data)
}

// Decode parses one payload. Unknown fields belong to the client and are ignored.
func Decode(data []byte) (*Payload, error) {
	if len(data) > MaxPayload {
		return nil, fmt.Errorf("the hook payload is over the limit of %d MiB", MaxPayload>>20)
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if len(data) == 0 {
		return nil, errors.New("no input: pipe in a hook payload (one JSON object)")
	}
	if data[0] != '{' {
		return nil, errors.New("the input is not a hook payload: pipe in one JSON object, in UTF-8")
	}
	var w wire
	if err := json.Unmarshal(data, &w); err != nil {
		return nil, fmt.Errorf("the hook payload is not valid: %w", err)
	}
	p := &Payload{
		SessionID:           cmp.Or(w.SessionID, w.SessionID2),
		TurnID:              cmp.Or(w.PromptID, w.TurnID),
		AgentID:             w.AgentID,
		TranscriptPath:      cmp.Or(w.Transcript, w.Transcript2),
		AgentTranscriptPath: w.AgentTranscript,
		Cwd:                 w.Cwd,
		Prompt:              w.Prompt,
		FinalText:           cmp.Or(w.Final, w.Final2, messageText(w.Message), w.Final3),
		StopHookActive:      w.StopHookActive,
	}
	p.Client, p.Event = w.origin()
	if p.Cwd == "" {
		p.Cwd, _ = os.Getwd() // clients start hooks in the session's folder
	}
	if tool := cmp.Or(w.Tool, w.Tool2); tool != "" {
		if w.Input == nil {
			w.Input = w.Input2
		}
		var err error
		if p.Call, err = NewCall(tool, w.Input, p.Cwd); err != nil {
			return nil, err
		}
		p.Call.ID = w.ToolUseID
		p.Event = cmp.Or(p.Event, BeforeTool)
	} else if p.FinalText != "" {
		p.Event = cmp.Or(p.Event, Stop)
	}
	return p, nil
}

func (w *wire) origin() (Client, Event) {
	switch w.Event {
	case "BeforeTool":
		return Gemini, BeforeTool
	case "AfterTool":
		return Gemini, AfterTool
	case "BeforeAgent":
		return Gemini, Prompt
	case "AfterAgent":
		return Gemini, Stop
	case "PostToolUseFailure":
		return Claude, AfterTool
	}
	// At the start of a session only the transcript's name tells them apart.
	switch {
	case w.TurnID != "", strings.Contains(w.Transcript, "/rollout-"):
		return Codex, Event(w.Event)
	case strings.Contains(w.Transcript, "/chats/session-"):
		return Gemini, Event(w.Event)
	}
	return Claude, Event(w.Event)
}

// messageText reads a message that is a string, or holds one or a list of text blocks.
func messageText(raw json.RawMessage) string {
	var text string
	if raw == nil || json.Unmarshal(raw, &text) == nil {
		return text
	}
	var message struct{ Content json.RawMessage }
	if json.Unmarshal(raw, &message) != nil || json.Unmarshal(message.Content, &text) == nil {
		return text
	}
	var blocks []struct{ Text string }
	_ = json.Unmarshal(message.Content, &blocks) // blocks of other shapes hold no text
	var texts []string
	for _, b := range blocks {
		if b.Text != "" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// ProjectDir is the project's root as the client gives it to hooks, else Cwd.
// Codex gives none, and its Cwd may be a folder inside the project.
func (p *Payload) ProjectDir() string {
	if p.Client == Codex {
		return p.Cwd // the variables would be those of another client that started it
	}
	return cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), os.Getenv("GEMINI_PROJECT_DIR"), p.Cwd)
}
