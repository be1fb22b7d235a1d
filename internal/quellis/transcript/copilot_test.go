package transcript

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func copilotRow(kind, data, more string) string {
	return fmt.Sprintf(`{"type":%q,"data":{%s}%s,"id":"r",%s}`+"\n", kind, data, more, stamp(1))
}

func copilotTool(tool, input, result, more string) string {
	return copilotRow("tool.execution_start", fmt.Sprintf(`"toolCallId":"c","toolName":%q,"arguments":%s`, tool, input), more) +
		copilotRow("tool.execution_complete", `"toolCallId":"c",`+result, more)
}

func copilotEnded(exit int, output string) string {
	content := fmt.Sprintf("%s\n<shellId: s1 completed with exit code %d>", output, exit)
	return fmt.Sprintf(`"shellExecution":{"exitCode":%d},"success":true,"result":{"content":%s}`, exit, quoted(content))
}

func TestCopilot(t *testing.T) {
	const sub = `,"agentId":"a"`
	started := `"success":true,"result":{"content":"<command started in background with shellId: s1>"}`
	long := write(t, filepath.Join(t.TempDir(), "out.txt"), "all of it")
	rows := copilotRow("user.message", `"content":"Go."`, "") +
		copilotRow("system.message", `"role":"system","content":"You are"`, "") +
		copilotTool("bash", `{"command":"make"}`, copilotEnded(3, "bad"), "") +
		copilotTool("bash", `{"command":"refused"}`, `"success":false,"error":{"code":"denied"}`, "") +
		copilotTool("apply_patch", `"*** Begin Patch"`, `"fileEdits":[{"path":"/a"},{"path":"/b"}],"success":true`, "") +
		copilotTool("bash", `{"command":"slow"}`, started, "") +
		copilotRow("system.notification", `"kind":{"type":"shell_completed","shellId":"s1","exitCode":4}`, "") +
		copilotTool("bash", `{"command":"long"}`, copilotEnded(0, "Output too large to read at once. Saved to: "+long+"\nPreview"), "") +
		copilotRow("user.message", `"content":"Help.","source":"agent-1"`, sub) +
		copilotTool("bash", `{"command":"ls"}`, copilotEnded(0, "a"), sub) +
		copilotRow("assistant.message", `"content":"Done."`, "") +
		copilotRow("user.message", `"content":"[quellis:x] No."`, "")
	expect(t, NewReader(strings.NewReader(rows)),
		"prompt Go.; make 3 bad; edit /a /b; slow running; slow 4 ; long 0 all of it; sub ls 0 a; say Done.; feedback [quellis:x] No.")

	rows = copilotTool("bash", `{"command":"slow"}`, started, "") + copilotTool("read_bash", `{"shellId":"s1"}`, copilotEnded(0, "ok"), "")
	if told := tell(NewReader(strings.NewReader(rows))); len(told) != 3 || told[1] != "slow 0 ok" {
		t.Errorf("a background command that is read: got %q", told)
	}
}

func TestAwaitEndOfTurn(t *testing.T) {
	start, end := copilotRow("hook.start", `"hookType":"agentStop"`, ""), copilotRow("hook.end", `"hookType":"agentStop"`, "")
	for rows, want := range map[string]bool{"": false, start: true, start + end: false, start + end + start: true} {
		path := write(t, filepath.Join(t.TempDir(), "events.jsonl"), rows)
		if got := AwaitEndOfTurn(path, 0); got != want {
			t.Errorf("%s: got %v", rows, got)
		}
	}
}
