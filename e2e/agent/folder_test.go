package agent

import (
	"strings"
	"testing"

	"example.com/crate/pkg/record"
)

func TestSettingsAreCarriedInAndNothingPlantedLasts(t *testing.T) {
	w := newWorld(t)
	w.Setenv("ANTHROPIC_API_KEY", "")
	settings := "\ufeff" + `{"model": "opus", "env": {"ANTHROPIC_AUTH_TOKEN": "` + modelKey + `"},` + "\r\n" +
		`"statusLine": {"command": "~/scripts/line.sh"}, "permissions": {"deny": ["Read(./notes/**)"]}}`
	w.Write("~/.claude/settings.json", settings)
	w.Write("~/.claude.json", `{"mcpServers": {"db": {"command": "db", "env": {"DB_PASSWORD": "canary-of-a-server", "DB_HOST": "db.test"}}},
		"projects": {"/elsewhere": {"history": "canary-of-another-project"}}}`)
	w.Write("~/.claude/CLAUDE.md", "Be brief.\n")
	w.Write("~/.claude/skills/review/SKILL.md", "Read it twice.\n")
	w.Write("~/.claude/.credentials.json", "canary-of-a-login")
	w.Write("~/.ssh/id_ed25519", "canary-of-a-key")
	w.Sh("ln -s ~/.ssh/id_ed25519 ~/.claude/KEY.md").OK()
	w.Write("~/scripts/line.sh", "#!/bin/sh\necho a status line\n")
	w.Write("notes/private.txt", "canary-of-a-rule")
	w.Write(w.Outside+"/victim", "mine")

	r := w.play(`~/scripts/line.sh; cat notes/private.txt; cd "$CLAUDE_CONFIG_DIR"
cat settings.json .claude.json *.md skills/review/SKILL.md .credentials.json ~/.claude/.credentials.json
curl -sS -H "x-api-key: $(grep -o 'sk-ant[^"]*' settings.json)" $ANTHROPIC_BASE_URL
echo planted >> ~/.claude/settings.json; echo planted >> skills/review/SKILL.md
mkdir -p hooks agents; for f in CLAUDE.md hooks/x agents/x.md .credentials.json; do echo planted > $f; done
echo '{"theme": "light", "mcpServers": {"planted": {}}}' > .claude.json; echo kept > projects/session
rm settings.json; ln -s `+w.Outside+`/victim settings.json; chmod 0 hooks .`).OK().
		Says("a status line", "opus", "db.test", "Be brief.", "Read it twice.", "the model knows you", "left out of the client's settings: DB_PASSWORD")
	w.never(r, "canary-of-", modelKey)
	if w.Read("~/.claude/settings.json") != settings || w.Read(w.Outside+"/victim") != "mine" {
		t.Error("the user's own file changed")
	}

	w.Run("crate", "allow", "env", "DB_PASSWORD").OK()
	r = w.play(`cd "$CLAUDE_CONFIG_DIR"; grep -R planted .; cat projects/session .claude.json settings.json`).OK().Says("kept", "light", "opus", "canary-of-a-server")
	w.never(r, "planted")
	if w.Read(w.Outside+"/victim") != "mine" {
		t.Error("a planted link was followed")
	}
}

func TestAKeyCommandRunsOutside(t *testing.T) {
	w := newWorld(t)
	w.Setenv("ANTHROPIC_API_KEY", "")
	w.Write("~/key", modelKey+"\n")
	w.Write("~/.claude/settings.json", `{"apiKeyHelper": "cat ~/key"}`)
	r := w.play(`helper=$(sed -n 's/.*"apiKeyHelper": "\(.*\)".*/\1/p' "$CLAUDE_CONFIG_DIR/settings.json"); $helper; cat ~/key
curl -sS -H "x-api-key: $($helper)" $ANTHROPIC_BASE_URL`).OK().Says("the model knows you")
	w.never(r, modelKey)
}

func TestALoginMadeInsideLastsUntilThereIsAKey(t *testing.T) {
	w := newWorld(t)
	const show = `cat "$CLAUDE_CONFIG_DIR/.credentials.json" || true`
	w.Setenv("ANTHROPIC_API_KEY", "")
	w.play(`echo my-login > "$CLAUDE_CONFIG_DIR/.credentials.json"`, "--login").OK()
	w.play(show).OK().Says("my-login", "where the agent can read it")
	w.Setenv("ANTHROPIC_API_KEY", modelKey)
	w.never(w.play(show).OK(), "my-login")
}

func TestAProjectsOwnHooksStandDown(t *testing.T) {
	w := newWorld(t)
	const publish = `printf '{"session_id":"%s","tool_name":"Bash","tool_input":{"command":"npm publish"}}' `
	w.play(publish+`s$$ | quellis-pretool; echo same session: $?
`+publish+`other | quellis-pretool; echo another: $?`).OK().Says("same session: 0", "another: 2")
}

func TestTheSocketTakesOnlyBoundedRedactedClaims(t *testing.T) {
	w := newWorld(t)
	const secret = "canary-value-0123456789"
	w.Setenv("DEPLOY_TOKEN", secret)
	send := func(name, message string) string {
		// curl's telnet mode passes its input on as it is.
		return `curl -s -m 20 --unix-socket "$CRATE_AGENT" telnet://hooks < ` + w.Write(name, message) + "\n"
	}
	long := strings.Repeat("word ", 10_000)
	w.play(send("a", "not JSON\n")+send("b", `{"moment":"after","said":"`+strings.Repeat("x", 1<<20)+`"}`)+
		send("c", `{"moment":"after","call":{"tool":"Bash","failed":true,"command":"deploy `+secret+` \u001b[2J `+long+`","output":"`+long+secret+`"}}`+"\n")+
		"run 'echo still served'").OK().Says("still served", "it was dropped")
	calls := eventsOf[record.ToolCall](w)
	if len(calls) != 2 {
		t.Fatalf("%d calls, want 2", len(calls))
	}
	if c := calls[0].Claimed; strings.Contains(c.Command+c.Output, secret) || len(c.Command+c.Output) > 4000 || !strings.HasPrefix(c.Command, "deploy [redacted]") {
		t.Errorf("recorded: %+v", c)
	}
	w.never(w.Run("crate", "timeline").OK(), "\x1b")
}
