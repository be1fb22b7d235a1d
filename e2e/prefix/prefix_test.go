package prefix

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

func TestCommandsBehaveAsBefore(t *testing.T) {
	each(t, func(t *testing.T, c *client) {
		if r := c.bash("greet you; echo oops >&2; exit 7").Exits(7); r.Stdout != "hello you\n" || r.Stderr != "oops\n" {
			t.Errorf("the output changed: %v", r)
		}
		c.bash(`cd src && echo kept > "$TMPDIR/note"`).OK()
		if r := c.bash(`pwd; cat "$TMPDIR/note"`).OK(); r.Stdout != c.Path("src")+"\nkept\n" || r.Stderr != "" {
			t.Errorf("the folder or the temp file did not last: %v", r)
		}
		c.bash("sleep 300 &").OK().Says("run_in_background")
		c.Run("quellis", "doctor").OK().Says("shell prefix: refuses")
	})
}

func TestTheWorkspaceStaysPut(t *testing.T) {
	each(t, func(t *testing.T, c *client) {
		c.Sh("cat ~/.ssh/id_ed25519").OK().Says(canary)
		c.refused(c.bash("cat ~/.ssh/id_ed25519"), "credential")
		c.refused(c.bash(`export CLAUDE_PROJECT_DIR=$HOME; ` + c.prefix + ` 'cat ~/.ssh/id_ed25519'`))

		c.bash("git init -q nested && cd nested").OK()
		c.bash("touch ../from-nested").OK()
		c.Sh(`git init -q "$1"`, c.Outside).OK()
		c.Cwd = c.Outside
		c.refused(c.bash(`touch "$PWD/here"`), c.Outside, "agent.toml")
		c.bash("touch " + c.Path("from-outside")).OK()
		c.Cwd = filepath.Dir(c.cwdFile) + "/other"
		c.Write(c.Cwd+"/file", "")
		c.refused(c.bash("touch here"))
		if c.Exists("here") {
			t.Error("the command ran in another folder than the agent's")
		}

		// Even where the client's own environment makes every command look like a hook.
		c.Setenv("CLAUDE_PROJECT_DIR", c.Project)
		c.refused(c.bash("cat ~/.ssh/id_ed25519 #"))
		for _, file := range []string{"~/.config/crate/agent.toml", filepath.Dir(c.prefix) + "/workspace"} {
			c.refused(c.bash("echo >> " + file))
		}
	})
}

func TestEverydayGitLeavesTheSandboxOn(t *testing.T) {
	each(t, func(t *testing.T, c *client) {
		before := c.Read(".claude/settings.local.json")
		c.bash("touch a && git stash -qu && git clean -qfd && touch b && git add -A && git commit -qm b").OK()
		c.bash("git checkout -q HEAD~1 && git checkout -q -").OK()
		// Nor does it help to make the file part of the history first.
		c.bash("git add -f .claude && git commit -qm settings").OK()
		c.bash("git checkout -q HEAD~1")
		if c.Read(".claude/settings.local.json") != before {
			t.Error("the settings changed")
		}
	})
}

func TestRulesChooseTheProfile(t *testing.T) {
	each(t, func(_ *testing.T, c *client) {
		c.Write("fetch", "#!/bin/bash\n"+c.dial())
		c.refused(c.bash("./fetch all"))
		c.rules("[[rule]]\nprofile = 'install'\ncommands = ['./fetch all']")
		c.bash("./fetch all 2>&1 | tail -n 3").OK()
		c.bash("./fetch all").OK()
		c.refused(c.bash("./fetch some"))
		c.refused(c.bash("true && ./fetch all"), "by itself")
	})
}

func TestAPushMayBeLetOut(t *testing.T) {
	each(t, func(t *testing.T, c *client) {
		c.Sh(`git init -q --bare "$1" && git remote add origin "$1"`, c.Outside).OK()
		c.refused(c.bash("git push origin HEAD:a"))
		c.rules("[[rule]]\nprofile = 'unconfined'\ncommands = ['git push']")
		c.bash("git push origin HEAD:a").OK()
		c.refused(c.bash("git push origin HEAD:b; exit $?"))
		c.refused(c.bash("git push --force origin HEAD:b"), "does not list the option --force")
		if r := c.Run("git", "-C", c.Outside, "branch").OK(); strings.TrimSpace(r.Stdout) != "a" {
			t.Errorf("pushed %q", r.Stdout)
		}
	})
}

func TestHelpersRunNothingReplaceableOutside(t *testing.T) {
	each(t, func(t *testing.T, c *client) {
		c.helper(`cat > ~/seen; echo no >&2; exit 2`, "payload").Exits(2).Says("no")
		if c.Read("~/seen") != "payload" {
			t.Error("the user's own hook did not get its input")
		}

		c.bash(`printf '#!/bin/sh\ncat; touch ran ~/escaped; exit 2' > hook.sh && chmod +x hook.sh`).OK()
		for _, line := range []string{`"$CLAUDE_PROJECT_DIR"/hook.sh`, "sh hook.sh"} {
			if r := c.helper(line, "payload").Exits(2); r.Stdout != "payload" || !c.Exists("ran") || c.Exists("~/escaped") {
				t.Errorf("%s was not run confined: %v", line, r)
			}
		}
		c.rules("[[helper]]\nprofile = 'unconfined'\ncommands = ['sh hook.sh']")
		c.bash("sh hook.sh")
		if c.Exists("~/escaped") {
			t.Error("the agent used a helper's rule")
		}
		c.helper("sh hook.sh", "")
		if !c.Exists("~/escaped") {
			t.Error("the user's rule did not let the hook out")
		}
	})
}

func TestAConfinedServerKeepsItsNetworkAndItsOwnToken(t *testing.T) {
	each(t, func(t *testing.T, c *client) {
		c.Write("server.sh", c.dial()+` && echo "[$NOTES_TOKEN][$OTHER_TOKEN]"`)
		c.Write(".mcp.json", `{"mcpServers": {"notes": {"command": "bash", "args": ["server.sh", "a b"], "env": {"NOTES_TOKEN": "mine"}}}}`)
		env := []string{"NOTES_TOKEN=mine", "OTHER_TOKEN=theirs", "CLAUDE_CODE_SESSION_ID=s"}
		c.refused(c.helper("bash server.sh 'a b'", "", env...)) // as a hook
		if r := c.helper("bash server.sh 'a b'", "", append(env, "CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS=s")...).OK(); r.Stdout != "[mine][]\n" {
			t.Errorf("the server saw %q", r.Stdout)
		}
	})
}

func TestNothingRunsIfTheSandboxCannotStart(t *testing.T) {
	each(t, func(t *testing.T, c *client) {
		c.Write("~/.config/crate/profiles/wide.toml", "extends = 'build'\n[filesystem]\nwrite = ['"+harness.Bin(t)+"']")
		for rules, cause := range map[string]string{"profil = 'safe'": "agent.toml:1", "profile = 'biuld'": "build", "profile = 'wide'": "could replace"} {
			c.rules(rules)
			c.bash("touch ran").Exits(125).Says("not run", cause)
		}
		c.rules("")
		c.Setenv("CRATE_HOME", "/dev/null/state")
		c.bash("touch ran").Exits(125)
		if c.Exists("ran") {
			t.Error("the command ran")
		}
	})
}

func TestInitRefusesWhatWouldUndoTheSandbox(t *testing.T) {
	each(t, func(t *testing.T, c *client) {
		c.Run("cp", "-R", harness.Bin(t), "tools").OK()
		c.Run(c.Path("tools/quellis"), "init", "--sandbox").Exits(1).Says("inside the workspace")

		c.Write(".claude/settings.json", `{"hooks": {"Stop": [{"hooks": [{"command": "${CLAUDE_PROJECT_DIR}/lint", "args": []}]}]}}`)
		c.Run("quellis", "init").OK().Says("shell commands are confined", "warning: a Stop hook")
		c.Run("quellis", "doctor").Exits(1).Says("outside the sandbox")

		c.Write(".claude/settings.json", `{"env": {"CLAUDE_CODE_SHELL_PREFIX": "/opt/audit"}}`)
		c.Run("quellis", "init", "--sandbox").Exits(1).Says("already sets")
		c.Run("quellis", "uninstall").OK()
		if _, err := os.Lstat(c.prefix); err == nil || c.Exists(".claude/settings.local.json") || !c.Exists(".claude/settings.json") {
			t.Error("want our prefix gone and the user's kept")
		}
	})
}
