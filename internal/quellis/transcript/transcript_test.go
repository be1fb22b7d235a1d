package transcript

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func quoted(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}

func stamp(second int) string { return fmt.Sprintf(`"timestamp":"2026-01-05T10:00:%02d.000Z"`, second) }

func claudeRow(second int, role, content, more string) string {
	return fmt.Sprintf(`{"message":{"content":%s},"type":%q,%s,"cwd":"/app","sessionId":"s1"%s}`+"\n", content, role, stamp(second), more)
}

func claudeCall(second int, id, tool, input string) string {
	return claudeRow(second, "assistant", fmt.Sprintf(`[{"type":"tool_use","id":%q,"name":%q,"input":%s}]`, id, tool, input), "")
}

func claudeRun(second int, id, command, output string, failed bool, more string) string {
	return claudeCall(second, id, "Bash", `{"command":`+quoted(command)+`}`) +
		claudeRow(second, "user", fmt.Sprintf(`[{"tool_use_id":%q,"type":"tool_result","content":%s,"is_error":%v}]`, id, quoted(output), failed), more)
}

func codexItem(second int, item string) string {
	return fmt.Sprintf(`{%s,"type":"event_msg","payload":{"type":"item_completed","item":%s}}`+"\n", stamp(second), item)
}

func geminiShell(id, status, output string) string {
	return fmt.Sprintf(`{"id":%q,%s,"type":"gemini","content":"","toolCalls":[{"id":"c","name":"run_shell_command","args":{"command":"make"},`+
		`"status":%q,"result":[{"functionResponse":{"response":{"output":%s}}}]}]}`+"\n", id, stamp(1), status, quoted(output))
}

// tell sums up the steps, less the calls.
func tell(r *Reader) (told []string) {
	for s := range r.Steps() {
		line := map[Kind]string{Prompt: "prompt ", Feedback: "feedback ", Notice: "notice", Say: "say "}[s.Kind] + s.Text
		switch {
		case s.Kind == Call:
			continue
		case s.Running:
			line = s.Command + " running"
		case s.Paths != nil:
			line = "edit " + strings.Join(s.Paths, " ")
		case s.Kind == Result:
			line = fmt.Sprintf("%s %d %s", s.Command, s.Exit, strings.TrimSpace(s.Output()))
		}
		if s.Subagent {
			line = "sub " + line
		}
		told = append(told, line)
	}
	return told
}

func expect(t *testing.T, r *Reader, want string) {
	t.Helper()
	if got := strings.Join(tell(r), "; "); got != want || r.Err() != nil {
		t.Errorf("got  %.300q, %v\nwant %.300q", got, r.Err(), want)
	}
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func open(t *testing.T, path string) *Reader {
	t.Helper()
	r, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestClients(t *testing.T) {
	saved := write(t, filepath.Join(t.TempDir(), "out"), "the real end")
	notice := quoted("<task-notification>\n<tool-use-id>a</tool-use-id>\n<output-file>" + saved +
		"</output-file>\n<status>failed</status>\n<summary>failed with exit code 3</summary>")
	background := claudeRun(1, "a", "make", "moved", false, `,"toolUseResult":{"backgroundTaskId":"b1"}`)
	codexCall := `{"type":"response_item","payload":{"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"make\"}","call_id":"a"}}` + "\n"
	codexOutput := func(text string) string {
		return `{"type":"response_item","payload":{"type":"function_call_output","call_id":"a","output":` + quoted(text) + "}}\n"
	}
	codexEnd := codexItem(2, `{"type":"CommandExecution","id":"a","command":["/bin/bash","-lc","make"],"aggregated_output":"no\n","exit_code":2}`)
	for name, c := range map[string]struct{ rows, want string }{
		"claude failure":    {claudeRun(1, "a", "make", "Exit code 2\nno", true, ""), "make 2 no"},
		"claude refusal":    {claudeRun(1, "a", "make", "hook error", true, `,"toolDenialKind":"rule"`), ""},
		"claude long":       {claudeRun(1, "a", "make", "cut", false, `,"toolUseResult":{"stdout":"start","persistedOutputPath":`+quoted(saved)+`}`), "make 0 the real end"},
		"claude long, gone": {claudeRun(1, "a", "make", "cut", false, `,"toolUseResult":{"stdout":"start","persistedOutputPath":"/nowhere"}`), "make 0 start"},
		"claude background": {
			background + `{"type":"queue-operation","content":` + notice + "}\n" + claudeRow(3, "user", notice, ""),
			"make running; make 3 the real end; notice",
		},
		"claude notice in output": {background + claudeRun(2, "b", "cat", "x", false, `,"content":`+notice), "make running; cat 0 x"},
		"claude turn": {
			claudeRow(1, "user", `"go"`, "") + claudeRow(1, "user", `"a skill"`, `,"isMeta":true`) + claudeRow(2, "assistant", `[{"type":"text","text":"a\"b"}]`, "") +
				claudeRow(3, "user", `"Stop hook feedback:\nno"`, `,"isMeta":true`) + strings.Replace(claudeRow(4, "assistant", `"x"`, ""), "assistant", "api-request-blob", 1),
			`prompt go; say a"b; feedback no`,
		},
		"codex":            {codexCall + codexEnd + codexOutput("Process exited with code 2\nOutput:\nno"), "make 2 no"},
		"codex background": {codexCall + codexOutput("Process running with session ID 7\nOutput:\n") + codexEnd, "make running; make 2 no"},
		"codex refusal":    {codexCall + codexOutput("Command blocked by PreToolUse hook: no"), ""},
		"codex, no items":  {codexCall + codexOutput("Process exited with code 2\nOutput:\nno"), "make 2 no"},
		"codex patch":      {codexItem(1, `{"type":"FileChange","changes":{"/a":{"move_path":"/b"}},"status":"completed"}`), "edit /a /b"},
		"gemini": {
			geminiShell("r", "scheduled", "") + strings.Repeat(geminiShell("r", "success", "<untrusted_context>\nOutput: no\nExit Code: 2\nProcess Group PGID: 9\n</untrusted_context>"), 2) +
				`{"$set":{"type":"gemini"}}` + "\n" + `{"id":"u","type":"user","content":[{"text":"[quellis:x] y"}]}` + "\n" + geminiShell("r", "success", "trimmed"),
			"make 2 no; feedback [quellis:x] y",
		},
		"gemini refusal":    {geminiShell("r", "error", ""), ""},
		"gemini background": {geminiShell("r", "success", "Command moved to background (PID: 3)."), "make running"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, NewReader(strings.NewReader(c.rows)), c.want) })
	}
}

func TestFormsOfOneFile(t *testing.T) {
	clean := claudeRun(1, "a", "make", "ok", false, "")
	cut := claudeRow(2, "assistant", `"said"`, "")
	for name, rows := range map[string]string{
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"blank lines":    "\n \n" + strings.ReplaceAll(clean, "\n", "\n\n"),
		"no last end":    strings.TrimSpace(clean),
		"spaces":         strings.NewReplacer(`":`, `" : `, `,"`, `, "`).Replace(clean),
		"cut off":        clean + cut[:len(cut)-9],
		"cut at a brace": clean + cut[:strings.Index(cut, "}")+1],
		"unknown rows":   "text\n[1]\n{}\n" + `{"type":"user","message":7}` + "\n" + clean,
		"deep row":       `{"a":` + strings.Repeat("[", 3<<20) + "}\n" + clean,
		"endless row":    `{"a":[` + strings.Repeat("1,", maxRow) + "1]}\n" + clean,
	} {
		t.Run(name, func(t *testing.T) { expect(t, NewReader(iotest.HalfReader(strings.NewReader(rows))), "make 0 ok") })
	}
}

func TestHugeStringKeepsItsEnds(t *testing.T) {
	for _, filler := range []string{"x", "\n", `\`, `"`, "\x01é"} {
		output := "start" + strings.Repeat(filler, maxRow/2+1) + "end"
		got := tell(NewReader(strings.NewReader(claudeRun(1, "a", "make", output, false, ""))))
		if len(got) != 1 || !strings.HasPrefix(got[0], "make 0 start") || !strings.HasSuffix(got[0], filler+"end") || len(got[0]) > longRow+3*stringEnd {
			t.Errorf("filled with %q: %d steps: %.30q", filler, len(got), got)
		}
	}
}

func TestSubagents(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("CLAUDE_CONFIG_DIR", "")
	parent := claudeCall(1, "t", "Agent", "{}") + claudeRun(3, "a", "second", "", false, "") + claudeRow(5, "assistant", `"end"`, "")
	child := claudeRun(2, "b", "first", "", false, "") + claudeRun(4, "c", "third", "", false, "")
	const want = "sub first 0 ; second 0 ; sub third 0 ; say end"
	write(t, home+"/.claude/projects/app/s1/subagents/agent-1.jsonl", child)
	expect(t, open(t, write(t, home+"/.claude/projects/app/s1.jsonl", parent)), want)
	expect(t, NewReader(strings.NewReader(parent)), want)

	write(t, home+"/chats/abcd1234-ef/kid.jsonl", geminiShell("k", "success", "Output: ok"))
	expect(t, open(t, write(t, home+"/chats/session-2026-abcd1234.jsonl", "{}\n")), "sub make 0 ok")

	say := func(second int, text string) string {
		return codexItem(second, `{"type":"AgentMessage","content":[{"text":"`+text+`"}]}`)
	}
	write(t, home+"/sessions/2026/01/06/rollout-x-kid.jsonl", say(2, "child"))
	spawn := codexItem(1, `{"type":"CollabAgentToolCall","receiver_thread_ids":["kid","../*"]}`)
	expect(t, open(t, write(t, home+"/sessions/2026/01/05/rollout-x-main.jsonl", spawn+say(3, "parent"))), "sub say child; say parent")
	spawn = codexItem(1, `{"type":"SubAgentActivity","id":"c","kind":"started","agent_thread_id":"kid","agent_path":"/root/kid"}`)
	expect(t, open(t, write(t, home+"/sessions/2026/01/05/rollout-x-main.jsonl", spawn+say(3, "parent"))), "sub say child; say parent")
}

func TestBackgroundResultGivenInline(t *testing.T) {
	result := func(id, text string) string {
		return claudeRow(2, "user", `[{"type":"tool_result","tool_use_id":"`+id+`","content":"`+text+`"}]`, "")
	}
	call := claudeCall(1, "a", "Bash", `{"command":"make","run_in_background":true}`)
	later := call + result("a", "Command running in background with ID: b1") + claudeCall(2, "b", "BashOutput", `{"bash_id":"b1"}`)
	for _, session := range []string{
		call + result("a", "3 passed"),
		later + result("b", "<status>completed</status><exit_code>0</exit_code><stdout>3 passed</stdout>"),
	} {
		got := ""
		for s := range NewReader(strings.NewReader(session)).Steps() {
			if s.Kind == Result && s.Command == "make" && !s.Running {
				got = s.Output()
			}
		}
		if got != "3 passed" {
			t.Errorf("output %q of\n%s", got, session)
		}
	}
}

func TestSearchReadsNoMoreThanItNeeds(t *testing.T) {
	filler := strings.Repeat(claudeRun(2, "a", "ls", strings.Repeat("x", 1000), false, ""), 3000)
	path := write(t, filepath.Join(t.TempDir(), "s.jsonl"), claudeRow(1, "user", `"old"`, "")+filler+claudeRow(3, "user", `"new"`, ""))
	var sizes []int
	err := SearchFile(path, func(r *Reader) bool {
		sizes = append(sizes, len(tell(r)))
		return false
	})
	if err != nil || sizes[0] > 100 || sizes[len(sizes)-1] != 3002 {
		t.Errorf("tails of %v steps, %v", sizes, err)
	}
	for n, want := range map[int][]string{1: {"new"}, 3: {"old", "new"}} {
		if got, err := Prompts(path, n); !slices.Equal(got, want) || err != nil {
			t.Errorf("the last %d prompts: %q, %v", n, got, err)
		}
	}
}

// agreesWithJSON compares value with encoding/json on a valid document.
func agreesWithJSON(t interface{ Fatalf(string, ...any) }, data []byte) {
	var want map[string]json.RawMessage
	if json.Unmarshal(data, &want) != nil {
		return
	}
	if n := value(data).walk(func(string, value) int { return 0 }); n != len(data) {
		t.Fatalf("%s: walked %d bytes", data, n)
	}
	n := 0
	for key, got := range value(data).fields() {
		n++
		if string(got) != string(want[key]) {
			t.Fatalf("%s: field %q is %s", data, key, got)
		}
	}
	if n != len(want) {
		t.Fatalf("%s: %d fields", data, n)
	}
}

func TestValueAgreesWithJSON(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	text := rapid.StringOf(rapid.SampledFrom([]rune(`"\{}[],: aé` + "\n")))
	rapid.Check(t, func(t *rapid.T) {
		s := text.Draw(t, "text")
		doc := map[string]any{"a": s, "b": []any{map[string]any{s: s}, 1.5, nil}, "c": true, "d": rapid.SliceOf(text).Draw(t, "list")}
		compact, _ := json.Marshal(doc)
		indented, _ := json.MarshalIndent(doc, "", " ")
		agreesWithJSON(t, compact)
		agreesWithJSON(t, indented)
		if got := value(compact).get("a").str(); got != s {
			t.Fatalf("read %q as %q", s, got)
		}
	})
}

func FuzzReader(f *testing.F) {
	f.Add(claudeRun(1, "a", "make", "Exit code 1\nno", true, `,"toolUseResult":{"backgroundTaskId":"b"}`))
	f.Add(codexItem(1, `{"type":"CommandExecution","command":["a","b"],"cwd":"file:///a","exit_code":1}`))
	f.Add(geminiShell("r", "success", "Output: a\nSignal: 9"))
	f.Fuzz(func(t *testing.T, rows string) {
		r := NewReader(strings.NewReader(rows))
		for s := range r.Steps() {
			s.outputFile = ""
			s.Output()
		}
		if r.Err() != nil {
			t.Fatal(r.Err())
		}
	})
}
