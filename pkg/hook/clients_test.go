package hook

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"example.com/crate/internal/client"
)

// outsideAnyClient clears the variables by which a client shows itself.
func outsideAnyClient(t *testing.T) {
	t.Setenv("HOME", "/h")
	for _, name := range []string{"COPILOT_HOME", "COPILOT_PROJECT_DIR", "CLAUDE_CODE_SESSION_ATTENDED"} {
		t.Setenv(name, "")
	}
}

// Copilot's payloads are cut down from real ones; Cursor's follow its documentation.
const (
	claudeCall  = `{"hook_event_name":"PreToolUse","permission_mode":"default","tool_name":"Bash","tool_input":{"command":"ls"}}`
	codexCall   = `{"hook_event_name":"PreToolUse","permission_mode":"default","turn_id":"t","tool_name":"Bash","tool_input":{"command":"ls"}}`
	copilotCall = `{"hook_event_name":"PreToolUse","session_id":"s","timestamp":"now","cwd":"/p","tool_name":"Bash","tool_input":{"command":"ls"}}`
	copilotStop = `{"hook_event_name":"Stop","session_id":"s","timestamp":"now","cwd":"/p","transcript_path":"/s/events.jsonl"}`
	cursorCall  = `{"hook_event_name":"preToolUse","conversation_id":"s","cursor_version":"3","cwd":"/p","tool_name":"Shell","tool_input":{"command":"ls","working_directory":"/p/sub"}}`
	cursorStop  = `{"hook_event_name":"stop","conversation_id":"s","generation_id":"t","workspace_roots":["/p"],"loop_count":1}`
)

func TestPayloadsOfCopilotAndCursor(t *testing.T) {
	outsideAnyClient(t)
	const events = "/h/.copilot/session-state/s/events.jsonl"
	for payload, want := range map[string]Payload{
		copilotCall: {Client: Copilot, Event: BeforeTool, TranscriptPath: events},
		copilotStop: {Client: Copilot, Event: Stop, TranscriptPath: "/s/events.jsonl"},
		cursorCall:  {Client: Cursor, Event: BeforeTool},
		cursorStop:  {Client: Cursor, Event: Stop, TurnID: "t", StopHookActive: true},

		`{"sessionId":"s","timestamp":1,"cwd":"/p","toolName":"bash","toolArgs":{"command":"ls"}}`: {Client: Copilot, Event: BeforeTool, TranscriptPath: events},
		`{"sessionId":"s","timestamp":1,"cwd":"/p","stopReason":"end_turn"}`:                       {Client: Copilot, Event: Stop, TranscriptPath: events},
		`{"hook_event_name":"Stop","conversation_id":"s","cursor_version":"3","cwd":"/p"}`:         {Client: Cursor, Event: Stop},
	} {
		got, err := Decode([]byte(payload))
		if err != nil || got.Event == BeforeTool && got.Call.Command != "ls" {
			t.Fatalf("%s: got %+v, %v", payload, got, err)
		}
		got.Call, want.Cwd, want.SessionID = Call{}, "/p", "s"
		if !reflect.DeepEqual(*got, want) {
			t.Errorf("%s\n got %+v\nwant %+v", payload, *got, want)
		}
	}
	t.Setenv("COPILOT_PROJECT_DIR", "/p")
	if p, _ := Decode([]byte(`{"hook_event_name":"SessionStart","timestamp":"now"}`)); p.Client != Copilot {
		t.Errorf("the start of a session is taken for %s's", p.Client)
	}
}

func TestEditsOfCopilotAndCursor(t *testing.T) {
	for _, c := range []struct {
		tool, input string
		want        Edit
	}{
		{"Write", `{"path":"f","file_text":"a"}`, Edit{Content: new("a")}},
		{"Write", `{"path":"f","contents":"a"}`, Edit{Content: new("a")}},
		{"edit", `{"path":"f","old_str":"a","new_str":"b"}`, Edit{Replacements: []Replacement{{Old: "a", New: "b"}}}},
		{"Edit", `"*** Begin Patch\n*** Add File: f\n+a\n*** End Patch\n"`, Edit{Content: new("a\n")}},
		{"Delete", `{"file_path":"f"}`, Edit{Delete: true}},
	} {
		c.want.Path = "/p/f"
		call, err := NewCall(c.tool, []byte(c.input), "/p")
		if err != nil || !reflect.DeepEqual(call.Edits, []Edit{c.want}) {
			t.Errorf("%s %s: got %+v, %v", c.tool, c.input, call.Edits, err)
		}
	}
}

func TestEachClientIsAnsweredInItsOwnForm(t *testing.T) {
	outsideAnyClient(t)
	block, ask, warn := Answer{Block: `a "b"`}, Answer{Block: `a "b"`, Ask: true}, Answer{Warnings: []string{"w"}}
	for _, c := range []struct {
		payload string
		answer  Answer
		code    int
		stdout  string
	}{
		{claudeCall, block, ExitBlock, ""},
		{claudeCall, ask, ExitPass, `"permissionDecision":"ask","permissionDecisionReason":"a \"b\""`},
		{strings.Replace(claudeCall, "default", "dontAsk", 1), ask, ExitBlock, ""},
		{strings.Replace(claudeCall, "PreToolUse", "PostToolUse", 1), ask, ExitBlock, ""},
		{`{"tool":"Bash","input":{"command":"ls"}}`, ask, ExitBlock, ""},
		{codexCall, ask, ExitBlock, ""},
		{copilotCall, block, ExitBlock, `"permissionDecision":"deny"`},
		{copilotCall, ask, ExitPass, `"permissionDecision":"ask"`},
		{copilotCall, warn, ExitPass, `"message":"t: w"`},
		{copilotStop, block, ExitPass, `"decision":"block"`},
		{cursorCall, ask, ExitBlock, `"permission":"deny"`},
		{cursorCall, warn, ExitFault, ""},
		{cursorStop, block, ExitPass, `"followup_message"`},
	} {
		c.answer.For, _ = Decode([]byte(c.payload))
		var stdout, stderr strings.Builder
		code := Run("t", &stdout, &stderr, func() (Answer, error) { return c.answer, nil })
		printed := stdout.String()
		if code != c.code || !strings.Contains(printed, c.stdout) || (c.stdout != "") != json.Valid([]byte(printed)) {
			t.Errorf("%s, %+v: got %d %q", c.payload, c.answer, code, printed)
		}
	}
}

func TestNobodyIsAskedInAnUnattendedSession(t *testing.T) {
	t.Setenv("CLAUDE_CODE_SESSION_ATTENDED", "0")
	if p, _ := Decode([]byte(claudeCall)); p.CanAsk() || p.PermissionMode != "default" {
		t.Errorf("got %+v, which can ask: %v", p, p.CanAsk())
	}
}

func TestAFaultDeniesNothingInCopilot(t *testing.T) {
	t.Setenv("COPILOT_PROJECT_DIR", "/p")
	for _, judge := range []func() (Answer, error){
		func() (Answer, error) { return Answer{}, errors.New("oops") },
		func() (Answer, error) { panic("oops") },
	} {
		var stdout, stderr strings.Builder
		if code := Run("t", &stdout, &stderr, judge); code != ExitPass || !strings.Contains(stdout.String(), "oops") {
			t.Errorf("got %d %q", code, &stdout)
		}
	}
}

func TestNoAnswerAllows(t *testing.T) {
	for _, c := range client.Guarded() {
		for _, answer := range []string{c.Answers.Deny, c.Answers.Continue, c.Answers.Warn, c.Answers.Ask} {
			filled := strings.ReplaceAll(answer, "$message", `""`)
			if answer != "" && (filled == answer || !json.Valid([]byte(filled)) || strings.Contains(answer, "allow")) {
				t.Errorf("%s.toml: %s", c.Name, answer)
			}
		}
	}
}
