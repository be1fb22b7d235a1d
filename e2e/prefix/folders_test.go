package prefix

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// In a linked worktree, the client uses the main checkout's prefix.
func TestAWorktreeIsItsSessionsWorkspace(t *testing.T) {
	each(t, func(t *testing.T, c *client) {
		main, sibling := c.Project, filepath.Join(c.Outside, "sibling")
		c.Run("git", "worktree", "add", "-q", sibling).OK()
		c.Project, c.Cwd = sibling, sibling
		c.Env = append(c.Env, "CLAUDE_CODE_SESSION_ID=s1", "CLAUDE_CODE_SHELL_PREFIX="+c.prefix)

		// A hook that the agent could have rewritten is confined, even before the session is noted.
		c.Write("hook.sh", "cat ~/.ssh/id_ed25519\n")
		c.refused(c.helper("sh hook.sh", ""))

		start := c.Command("quellis-pretool")
		start.Env = append(start.Env, "CLAUDE_PROJECT_DIR="+sibling)
		start.Stdin = strings.NewReader(`{"hook_event_name": "SessionStart", "session_id": "s1"}`)
		if said := c.Output(start).OK().Stderr; said != "" {
			t.Error(said)
		}
		c.bash("touch made").OK()
		c.bash("touch " + main + "/strayed")
		if !c.Exists("made") || c.Exists(main+"/strayed") {
			t.Error("want the worktree writable, and the main checkout not")
		}
	})
}

// The client's --add-dir grants nothing, so the refusal must name what does.
func TestAnAddedFolderIsOneCommandAway(t *testing.T) {
	each(t, func(t *testing.T, c *client) {
		for _, dir := range []string{c.Path("~/library"), harness.DirIn(t, "/tmp")} {
			file := c.Write(dir+"/notes.txt", canary)
			c.Own(dir)
			refusal := c.bash("cat " + file)
			fix := regexp.MustCompile(`crate allow read [\w~/.-]+\w`).FindString(refusal.Stdout + refusal.Stderr)
			if refusal.Code == 0 || fix == "" {
				t.Fatalf("no fix is named: %v", refusal)
			}
			c.Sh(fix).OK()
			c.bash("cat " + file).OK().Says(canary)
		}
	})
}
