// Package hook is the one adapter between the guard and the coding clients.
//
// [Read] turns what a client sends to a hook into a [Payload], whichever client
// sent it. [Run] gives the answer in the form that they understand.
package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// MaxPayload is the most that Read takes, in bytes.
const MaxPayload = 32 << 20

// A Client is the program that runs the agent.
type Client string

// The clients. A payload that bears no sign of another is taken for Claude Code's.
const (
	Claude  Client = "claude"
	Codex   Client = "codex"
	Gemini  Client = "gemini"
	Copilot Client = "copilot"
	Cursor  Client = "cursor"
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

// AutoMode is the permission mode in which Claude Code has a classifier judge each call.
const AutoMode = "auto"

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
	// PermissionMode is the client's own word, such as [AutoMode], if it sends one.
	PermissionMode string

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

// An object is JSON read without reflection, which would cost a hook a tenth of its time.
type object map[string]gjson.Result

func objectOf(r gjson.Result) object {
	o := object{}
	if r.IsObject() {
		r.ForEach(func(key, value gjson.Result) bool { o[key.Str] = value; return true })
	}
	return o
}

// text returns the first of the keys' strings that is not empty.
func (o object) text(keys ...string) string {
	for _, key := range keys {
		if o[key].Str != "" {
			return o[key].Str
		}
	}
	return ""
}

// parse leaves the checking to encoding/json, which limits nesting and says what is wrong.
func parse(data []byte) (gjson.Result, error) {
	if !json.Valid(data) {
		return gjson.Result{}, json.Unmarshal(data, new(json.RawMessage))
	}
	return gjson.ParseBytes(data), nil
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
	document, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("the hook payload is not valid: %w", err)
	}
	o := objectOf(document)
	p := &Payload{ // the later spellings are other clients' and the first Quellis's
		SessionID:           o.text("conversation_id", "session_id", "sessionId"),
		TurnID:              o.text("prompt_id", "turn_id", "generation_id"),
		AgentID:             o.text("agent_id", "agentId"),
		TranscriptPath:      o.text("transcript_path", "transcriptPath"),
		AgentTranscriptPath: o.text("agent_transcript_path"),
		Cwd:                 cmp.Or(o.text("cwd"), o["workspace_roots"].Get("0").Str),
		PermissionMode:      o.text("permission_mode"),
		Prompt:              o.text("prompt"),
		FinalText:           cmp.Or(o.text("last_assistant_message", "prompt_response"), messageText(o["message"]), o.text("last_assistant_text")),
		StopHookActive:      o["stop_hook_active"].Bool() || o["loop_count"].Int() > 0,
	}
	event := o.text("hook_event_name")
	sender := senderOf(o, event)
	p.Client, p.Event = Client(sender.Name), cmp.Or(eventOf(sender, event), Event(event))
	if p.TranscriptPath == "" {
		p.TranscriptPath = transcriptOf(sender, cmp.Or(o.text("parent_agent_id", "parentAgentId"), p.SessionID))
	}
	if !filepath.IsAbs(p.Cwd) {
		p.Cwd, _ = filepath.Abs(p.Cwd) // clients start hooks in the session's folder
	}
	if tool := o.text("tool_name", "toolName", "tool"); tool != "" {
		input := cmp.Or(o["tool_input"].Raw, o["toolArgs"].Raw, o["input"].Raw, "{}")
		p.Call, err = NewCall(tool, []byte(input), p.Cwd)
		if err != nil {
			return nil, err
		}
		p.Call.ID = o.text("tool_use_id")
		p.Event = cmp.Or(p.Event, BeforeTool)
	} else if p.FinalText != "" || o["stopReason"].Exists() {
		p.Event = cmp.Or(p.Event, Stop)
	}
	return p, nil
}

// messageText reads a message that is a string, or holds one or a list of text blocks.
func messageText(message gjson.Result) string {
	content := objectOf(message)["content"]
	var texts []string
	for _, block := range content.Array() {
		if text := objectOf(block).text("text"); text != "" {
			texts = append(texts, text)
		}
	}
	return cmp.Or(message.Str, content.Str, strings.Join(texts, "\n"))
}

// ProjectDir is the project's root as the client gives it to hooks. Where it
// gives none it is Cwd, which may be a folder inside the project.
func (p *Payload) ProjectDir() string {
	for _, variable := range p.sender().Payload.ProjectVariables {
		if dir := os.Getenv(variable); dir != "" {
			return dir
		}
	}
	return p.Cwd
}

// CanAsk reports whether the client can leave this call to its user.
func (p *Payload) CanAsk() bool {
	answers := p.sender().Answers
	if p == nil || p.Event != BeforeTool || answers.Ask == "" {
		return false
	}
	variable, value, _ := strings.Cut(answers.Unattended, "=")
	if variable != "" && os.Getenv(variable) == value {
		return false
	}
	return answers.AskModes == nil || slices.Contains(answers.AskModes, p.PermissionMode)
}
