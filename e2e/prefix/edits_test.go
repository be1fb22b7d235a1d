package prefix

import (
	"fmt"
	"strings"
	"testing"
)

func TestAnEditByTheClientsOwnToolIsAStep(t *testing.T) {
	each(t, func(t *testing.T, c *client) {
		tell := func(event string) {
			hook := c.Command("quellis-pretool")
			hook.Env = append(hook.Env, "CLAUDE_CODE_SHELL_PREFIX="+c.prefix)
			hook.Stdin = strings.NewReader(fmt.Sprintf(
				`{"hook_event_name": %q, "session_id": "s1", "tool_name": "Write", "tool_input": {"file_path": "notes.txt", "content": "theirs"}}`, event))
			if said := c.Output(hook).OK().Stderr; said != "" {
				t.Error(said)
			}
		}
		c.Write("notes.txt", "mine")
		tell("PreToolUse")
		c.Write("notes.txt", "theirs")
		tell("PostToolUse")
		c.Run("crate", "timeline").OK().Says("Write notes.txt")
		c.Run("crate", "rewind", "1", "--yes").OK()
		if got := c.Read("notes.txt"); got != "mine" {
			t.Errorf("after the rewind the file holds %q", got)
		}
	})
}
