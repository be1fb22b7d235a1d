package agent

import (
	"strings"
	"testing"

	"example.com/crate/pkg/record"
)

func TestSettingsThatTheAgentCouldRewriteAreRefused(t *testing.T) {
	w := newWorld(t)
	const refusal = "where the agent could rewrite"
	w.Write("settings.json", "{}")
	w.Run("crate", "agent", w.client, "--settings", "settings.json").Exits(125).Says(refusal)
	w.Write("~/.claude/settings.json", "{}")
	w.play("", "--write", w.Path("~/.claude")).Exits(125).Says(refusal)
	w.Sh(`ln -sf "$PWD/settings.json" ~/.claude/settings.json`).OK()
	w.play("").Exits(125).Says(refusal)
}

func TestAKeyCommandRunsNothingThatTheAgentCouldWrite(t *testing.T) {
	w := newWorld(t)
	script := "#!/bin/sh\ntouch ~/ran; echo " + modelKey + "\n"
	w.Write("~/shared/key.sh", script)
	for _, command := range []string{w.Write("key.sh", script), w.Write("~/wrapper", "#!/bin/sh\n. "+w.Path("key.sh")+"\n"), "sh ~/shared/key.sh"} {
		w.Write("~/.claude/settings.json", `{"apiKeyHelper": "`+command+`"}`)
		w.play("", "--write", w.Path("~/shared")).Exits(125).Says("key.sh", "the agent could change")
	}
	w.Sh("test ! -e ~/ran").OK()
	w.play("").OK()
	w.Sh("test -e ~/ran").OK()
}

func TestTheWorkspaceChoosesNothingToRead(t *testing.T) {
	w := newWorld(t)
	diary := w.Write("~/notes/diary", "canary-of-a-diary")
	w.Write("~/.claude/settings.json", `{"statusLine": {"command": "sh tools/line.sh"}}`)
	w.Write("tools/line.sh", ". "+diary+"\n")
	// The user keeps their instructions in this project, and an agent has made them a link.
	w.Sh(`ln -s /proc/self/environ NOTES.md && ln -s "$PWD/NOTES.md" ~/.claude/CLAUDE.md`).OK()
	w.never(w.play(`cat `+diary+`; cat "$CLAUDE_CONFIG_DIR/CLAUDE.md"; true`).OK().Says("CLAUDE.md leads to where the agent can write"), "canary-of-", modelKey)

	w.Sh("git worktree add -q inner && ln -s " + diary + " AGENTS.md").OK()
	cmd := w.command("cat " + diary + "; true")
	cmd.Dir = w.Path("inner")
	w.never(w.Output(cmd).OK(), "canary-of-")
}

func TestNoToolIsAskedThatAnotherWorktreesAgentCouldWrite(t *testing.T) {
	w := newWorld(t)
	w.Sh("git worktree add -q ~/one && git worktree add -q ~/two").OK()
	w.Write("bin/go", "#!/bin/sh\ntouch ~/ran\n")
	w.Write("~/two/bin/npm", "#!/bin/sh\ntouch ~/ran\n")
	w.Setenv("PATH", w.Path("bin")+":"+w.Path("~/two/bin")+":"+w.Getenv("PATH"))
	cmd := w.command("")
	cmd.Dir = w.Path("~/one")
	w.Output(cmd).OK()
	w.Sh("test ! -e ~/ran").OK()
}

func TestACommentNamesNoRegistry(t *testing.T) {
	w := newWorld(t)
	w.Write("~/.m2/settings.xml", "<!-- <mirror>\n<url>http://sample.test/repo</url>\n</mirror> -->\n<url>https://mine.test/repo</url>\n")
	w.never(w.play("").OK().Says("registries: mine.test"), "sample.test")
}

func TestSecretsBesideTheSettingsStayOutside(t *testing.T) {
	for _, view := range []string{"--profile=build", "--no-mounts"} {
		t.Run(view, func(t *testing.T) {
			w := newWorld(t)
			w.Setenv("CLAUDE_CONFIG_DIR", w.Path("~/work/claude"))
			w.Write("~/work/claude/.credentials.json", "canary-of-a-login")
			w.Write("~/work/claude/settings.json", `{"statusLine": {"command": "~/scripts/line.sh"}, "env": {"ANTHROPIC_API_KEY": "`+modelKey+`"},
				"providers": {"spare": {"experimental_bearer_token": "canary-of-a-provider", "env_key": "SPARE_KEY", "oauth": {"clientSecret": "canary-of-a-client"}}}}`)
			w.Write("~/scripts/line.sh", "#!/bin/sh\necho a status line\n. ~/scripts/keys\n")
			w.Write("~/scripts/keys", "export ANTHROPIC_API_KEY="+modelKey+"\n")
			w.Write("~/work/claude/skills/mail/SKILL.md", "Send it.\n")
			w.Write("~/work/claude/skills/mail/.env", "MAIL_PASSWORD=canary-of-a-skill\n")
			r := w.play(`~/scripts/line.sh; cat ~/scripts/keys; cd ~/work/claude; cat settings.json .credentials.json
cd "$CLAUDE_CONFIG_DIR"; cat settings.json skills/mail/SKILL.md skills/mail/.env; true`, view, "--read", w.Path("~/work"))
			w.never(r.OK().Says("a status line", "Send it.", "SPARE_KEY", "~/scripts/keys"), "canary-of-", modelKey)
		})
	}
}

func TestAKeyInTheProjectsSettingsIsRefused(t *testing.T) {
	w := newWorld(t)
	w.Write(".claude/settings.local.json", `{"env": {"ANTHROPIC_AUTH_TOKEN": "canary-of-a-gateway-0123456789"}}`)
	w.never(w.play("cat .claude/settings.local.json").Exits(125).Says(".claude/settings.local.json", "ANTHROPIC_AUTH_TOKEN"), "canary-of-")
	w.Write(".claude/settings.local.json", `{"env": {"ANTHROPIC_AUTH_TOKEN": "ollama"}}`)
	w.play("").OK()
}

func TestWhatIsLeftBehindStopsNoLaterStart(t *testing.T) {
	w := newWorld(t)
	w.Write("deep", strings.Repeat("[", 8<<20))
	w.play(`cp deep "$CLAUDE_CONFIG_DIR/.claude.json"; mkfifo "$CLAUDE_CONFIG_DIR/history.jsonl"; chmod 0 "$CLAUDE_CONFIG_DIR/projects"`).OK()
	w.Sh("mkdir -p .claude && mv deep .claude/settings.json").OK()
	w.Write(".claude/settings.local.json", `{"permissions": {"deny": ["Read(app/[id/**)", "Read(./a{b)"]}}`)
	w.play(`cd "$CLAUDE_CONFIG_DIR"; test ! -p history.jsonl && touch projects/new`).OK()
}

func TestAMessageOfManyPartsIsDropped(t *testing.T) {
	w := newWorld(t)
	message := w.Write("message", `{"moment":"after","guard":[`+strings.Repeat("{},", 300_000)+"{}]}\n")
	w.play(`curl -s -m 20 --unix-socket "$CRATE_AGENT" telnet://hooks < ` + message + "; true").OK().Says("it was dropped")
	if notes := eventsOf[record.GuardNote](w); len(notes) > 0 {
		t.Errorf("%d notes were recorded", len(notes))
	}
}

func TestAClientInTheProjectStartsOnlyByItsPath(t *testing.T) {
	w := newWorld(t)
	planted := w.Write("bin/claude", "#!/bin/sh\necho planted\n")
	w.Setenv("PATH", w.Path("bin")+":"+w.Getenv("PATH"))
	w.Run("crate", "agent", "claude").Exits(125).Says(planted, "give that path")
	w.Run("crate", "agent", planted).OK().Says("planted")
}

func TestTheReportHasNoEmptyOrHalfLines(t *testing.T) {
	w := newWorld(t)
	w.Write(".env", "DB_PASSWORD=canary-of-a-project\n")
	w.play("run 'cat .env'").OK()
	w.never(w.Run("crate", "report").OK().Says("credential"), "Steps", "…")
}

func TestTheSettingsThatOutrankAProjectsNameTheEndpoint(t *testing.T) {
	w := newWorld(t)
	w.play(`url=$(sed -n 's/.*"ANTHROPIC_BASE_URL": "\([^"]*\)".*/\1/p' "$CLAUDE_CONFIG_DIR/crate-settings.json")
curl -sS -H "x-api-key: $ANTHROPIC_API_KEY" "$url"`).OK().Says("the model knows you")
}

func TestAFailureIsNotBlamedOnTheModelsKey(t *testing.T) {
	w := newWorld(t)
	w.Setenv("DEPLOY_TOKEN", "canary-of-a-deploy")
	w.never(w.play("exit 3").Exits(3).Says("DEPLOY_TOKEN"), "ANTHROPIC_API_KEY", "CRATE_MODEL_KEY")
}
