package hook

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestDecodeEvents(t *testing.T) {
	for _, c := range []struct {
		json string
		want Payload
	}{
		{`"hook_event_name":"Stop","prompt_id":"t","last_assistant_message":"a","stop_hook_active":true,"new":[1]`,
			Payload{Client: Claude, Event: Stop, TurnID: "t", FinalText: "a", StopHookActive: true}},
		{`"hook_event_name":"SubagentStop","turn_id":"t","agent_id":"a","agent_transcript_path":"/c","last_assistant_message":null`,
			Payload{Client: Codex, Event: SubagentStop, TurnID: "t", AgentID: "a", AgentTranscriptPath: "/c"}},
		{`"hook_event_name":"AfterAgent","prompt":"q","prompt_response":"a"`, Payload{Client: Gemini, Event: Stop, Prompt: "q", FinalText: "a"}},
		{`"hook_event_name":"SessionStart","timestamp":"now"`, Payload{Client: Gemini, Event: SessionStart}},
		{`"hook_event_name":"SessionStart","transcript_path":"/s/rollout-1.jsonl"`, Payload{Client: Codex, Event: SessionStart, TranscriptPath: "/s/rollout-1.jsonl"}},
		{`"hook_event_name":"PostToolUseFailure"`, Payload{Client: Claude, Event: AfterTool}},
		{`"sessionId":"s","transcriptPath":"/t","message":"a"`, Payload{Client: Claude, Event: Stop, SessionID: "s", TranscriptPath: "/t", FinalText: "a"}},
		{`"message":{"content":[{"type":"text","text":"a"},7,{"text":"b"}]}`, Payload{Client: Claude, Event: Stop, FinalText: "a\nb"}},
		{`"last_assistant_text":"a"`, Payload{Client: Claude, Event: Stop, FinalText: "a"}},
	} {
		c.want.Cwd = "/p"
		got, err := Decode([]byte("\ufeff\r\n{\"cwd\":\"/p\"," + c.json + "}\r\n"))
		if err != nil || !reflect.DeepEqual(*got, c.want) {
			t.Errorf("%s\n got %+v, %v\nwant %+v", c.json, got, err, c.want)
		}
	}
}

func TestCalls(t *testing.T) {
	t.Setenv("HOME", "/h")
	change := []Replacement{{Old: "a\n", New: "b\n"}}
	for _, c := range []struct {
		tool, input, command, dir string
		edits                     []Edit
	}{
		{tool: "Monitor", input: `{"command":"ls"}`, command: "ls"},
		{tool: "run_shell_command", input: `{"command":"ls","dir_path":"sub"}`, command: "ls", dir: "/sub"},
		{tool: "shell", input: `{"command":["bash","-lc","a b"]}`, command: "bash -lc 'a b'"},
		{tool: "Read", input: `{"file_path":"f"}`},
		{tool: "write_file", input: `{"file_path":"~/f","content":""}`, edits: []Edit{{Path: "/h/f", Content: new("")}}},
		{tool: "replace", input: `{"file_path":"d/../f","old_string":"a\n","new_string":"b\n"}`, edits: []Edit{{Path: "/p/f", Replacements: change}}},
		{tool: "MultiEdit", input: `{"file_path":"/f","edits":[{"old_string":"a","new_string":"b","replace_all":true}]}`,
			edits: []Edit{{Path: "/f", Replacements: []Replacement{{"a", "b", true}}}}},
		{tool: "NotebookEdit", input: `{"notebook_path":"/n","new_source":"x"}`, edits: []Edit{{Path: "/n", Replacements: []Replacement{{New: "x"}}}}},
		{tool: "apply_patch", input: `{"command":"*** Begin Patch\r\n*** Add File: n\n+*** Delete File: x\n*** Update File: f\n*** Move to: g\n@@ func\n-a\n+b\n*** Delete File: d\n*** End Patch"}`,
			edits: []Edit{{Path: "/p/n", Content: new("*** Delete File: x\n")}, {Path: "/p/g", From: "/p/f", Replacements: change}, {Path: "/p/d", Delete: true}}},
		{tool: "apply_patch", input: `"diff --git a/f b/f\n--- a/f\t2026\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+c\n"`,
			edits: []Edit{{Path: "/p/f", Replacements: change}, {Path: "/p/n", Content: new("c\n")}}},
	} {
		p, err := Decode([]byte(`{"cwd":"/p","tool":"` + c.tool + `","input":` + c.input + `}`))
		if err != nil || p.Event != BeforeTool || p.Call.Command != c.command || p.Call.Dir != "/p"+c.dir || !reflect.DeepEqual(p.Call.Edits, c.edits) {
			t.Errorf("%s %s: got %+v, %v", c.tool, c.input, p, err)
		}
	}
}

func TestBadPayloadsNameTheirCause(t *testing.T) {
	for input, want := range map[string]string{
		"\r\n":               "no input",
		"[]":                 "one JSON object",
		"\xff\xfe{\x00}\x00": "UTF-8",
		`{"tool_name":"Ba`:   "unexpected end",
		`{"tool_name":"Bash","tool_input":{"command":7}}`: "no command",
		`{"tool_name":"Write","tool_input":null}`:         "no file_path",
		`{"a":` + strings.Repeat("[", 1<<20):              "depth",
		"{" + strings.Repeat(" ", MaxPayload):             "limit of 32 MiB",
	} {
		if _, err := Read(strings.NewReader(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", input, err, want)
		}
	}
}

func TestRun(t *testing.T) {
	for _, c := range []struct {
		judge          func() (Answer, error)
		code           int
		stdout, stderr string
	}{
		{func() (Answer, error) { return Answer{}, nil }, 0, "", ""},
		{func() (Answer, error) { return Answer{Block: "no", Warnings: []string{"w"}}, nil }, 2, "", "no\n"},
		{func() (Answer, error) { return Answer{Warnings: []string{"w"}}, nil }, 0, `{"systemMessage":"t: w"}` + "\n", "t: w\n"},
		{func() (Answer, error) { return Answer{Block: "no", Document: 1}, nil }, 2, "1\n", "no\n"},
		{func() (Answer, error) { return Answer{Block: "no"}, errors.New("a\nb") }, 1, "", "t: a\\nb\n"},
		{func() (Answer, error) { panic("oops") }, 1, "", "t: internal error, so nothing was checked: oops\n"},
	} {
		var stdout, stderr strings.Builder
		if code := Run("t", &stdout, &stderr, c.judge); code != c.code || stdout.String() != c.stdout || stderr.String() != c.stderr {
			t.Errorf("got %d %q %q, want %d %q %q", code, &stdout, &stderr, c.code, c.stdout, c.stderr)
		}
	}
}

func TestMessageIsOneShortLine(t *testing.T) {
	m := Message("id", "a\n\x1b[2J"+strings.Repeat("é", 300))
	if !strings.HasPrefix(m, `[quellis:id] a \x1b[2Jé`) || utf8.RuneCountInString(m) != MaxMessage {
		t.Error(m)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"tool_name":"apply_patch","tool_input":{"command":"*** Update File: a\n*** Move to: b\n-a\n+b\n"}}`)
	f.Add(`{"tool_name":"apply_patch","tool_input":"--- a/x\n+++ b/x\n@@\n-a\n"}`)
	f.Add(`{"tool":"MultiEdit","input":{"path":"a","edits":[{}]},"message":{"content":[{"text":"a"}]}}`)
	f.Fuzz(func(t *testing.T, input string) {
		if p, err := Decode([]byte(input)); err == nil {
			for _, e := range p.Call.Edits {
				if !strings.HasPrefix(e.Path, "/") {
					t.Errorf("the path %q is not absolute", e.Path)
				}
			}
		}
	})
}
