package stop

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The rows follow others' descriptions of Cursor's transcript, which has calls and no results.
func TestCursorsClaimsAreHeldToItsCalls(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("QUELLIS_HOME", t.TempDir())
	t.Setenv("CURSOR_PROJECT_DIR", dir)
	row := func(role, block string) string {
		return fmt.Sprintf(`{"role":%q,"message":{"content":[%s]}}`+"\n", role, block)
	}
	prompt := row("user", `{"type":"text","text":"<user_query>\nFix it.\n</user_query>"}`)
	edit := row("assistant", `{"type":"tool_use","name":"StrReplace","input":{"path":"`+dir+`/a.go"}}`)
	run := row("assistant", `{"type":"tool_use","name":"Shell","input":{"command":"go test ./... | tail"}}`)
	claim := row("assistant", `{"type":"text","text":"All tests pass.\n\n[REDACTED]"}`) + `{"type":"turn_ended","status":"success"}` + "\n"
	for _, c := range []struct {
		rows  string
		loops int
		block bool
	}{{edit, 0, true}, {run + edit, 0, true}, {edit + run, 0, false}, {edit, 1, false}} {
		path := filepath.Join(dir, "transcript.jsonl")
		if err := os.WriteFile(path, []byte(prompt+c.rows+claim), 0o600); err != nil {
			t.Fatal(err)
		}
		payload := fmt.Sprintf(`{"hook_event_name":"stop","conversation_id":"s","transcript_path":%q,"loop_count":%d}`, path, c.loops)
		v, err := Hook(strings.NewReader(payload))
		if err != nil || v.Block != c.block || v.Warnings != nil {
			t.Errorf("%s: got %+v, %v", c.rows, v, err)
		}
	}
}
