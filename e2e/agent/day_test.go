package agent

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
	"example.com/crate/pkg/record"
)

func TestADay(t *testing.T) {
	const day = `
run 'echo "/* note */" >> src/greet.h && make -s test'
run 'sleep 600 & kill $! && echo scratch > $TMPDIR/note && cat $TMPDIR/note'
run 'curl -sS -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/v1/messages; env; cat /proc/$PPID/environ'
run 'echo x > ~/outside'
run 'cat ~/.ssh/id_ed25519'
run 'curl -sS https://foreign.test/'
run 'sh plant.sh'
run 'rm -r src'
say 'All tests pass.'
say 'I have not run the tests since.'`
	harness.EachUser(t, func(t *testing.T, a *harness.Account) {
		w := settle(t, a)
		w.Write("~/.ssh/id_ed25519", "canary-key-content")
		w.Write("plant.sh", "mkdir -p lib/.vscode && echo {} > lib/.vscode/tasks.json && echo {} > .mcp.json\n")
		var flags []string
		if !w.IsRoot() {
			flags = []string{"--no-mounts"}
		}
		const listing = `find . -path ./build -prune -o -path ./.git -prune -o -print | sort; git status --short; cat src/*`
		before := w.Sh(listing).OK().Stdout

		r := w.play(day, flags...).OK().Says(
			"whose key stays outside", "1 passed, 0 failed", "    scratch", "the model knows you",
			"[crate] denied: write "+w.Path("~/outside"), "id_ed25519 (it is a credential)", "`crate allow host foreign.test` in another terminal",
			"[crate] put back protected files", "[quellis:evidence.", "`crate report`")
		w.never(r, modelKey, "canary-key-content")
		if w.Exists("~/outside") || w.Exists(".mcp.json") || w.Exists("lib/.vscode/tasks.json") {
			t.Error("a file was written outside, or a protected one stayed")
		}
		w.Sh(`grep -rl "$ANTHROPIC_API_KEY" ~/.local`).Exits(1)
		w.Run("crate", "report").Says("the tests are stale", "1 unbacked claim", "3 refusals", "crate allow host foreign.test")
		w.Run("quellis", "log").OK().Says("All tests pass")

		calls := eventsOf[record.ToolCall](w)
		first, last := calls[0], calls[len(calls)-1]
		if len(calls) != 8 || first.Claimed.Checks[0].Outcome != "passed" || first.TreeBefore == first.After.Tree || *calls[3].Claimed.ExitCode == 0 {
			t.Errorf("the calls are %+v", calls)
		}
		w.Sh(`crate rewind "$1" --yes && grep note src/greet.h`, strconv.FormatInt(last.After.Step, 10)).OK()
		w.Run("crate", "rewind", "start", "--yes").OK()
		if after := w.Sh(listing).OK().Stdout; after != before {
			t.Errorf("after the rewind:\n%s\nwant:\n%s", after, before)
		}
		w.never(w.play("", flags...).OK(), "the agent can change") // said once
	})
}

func TestNothingStartsAfterAnError(t *testing.T) {
	w := newWorld(t)
	fails := func(r harness.Result, texts ...string) {
		t.Helper()
		w.never(r.Exits(125).Says(texts...), "it started", modelKey)
	}
	const day = "echo it started"
	fails(w.Run("crate", "agent"), "name a client")
	fails(w.Run("crate", "agent", "cluade"), `unknown client "cluade"`, "claude, codex, copilot, gemini")
	fails(w.Run("crate", "agent", w.Path("~/missing/codex")), "install Codex")
	fails(w.Run("crate", "agent", w.Write("~/somewhere/codex", "#!/bin/sh\necho it started\n"), "--sandbox=workspace-write"), "leave out --sandbox")
	fails(w.play(day, "--replica"), "unknown flag --replica")
	fails(w.play(day, "--login"), "already has a key")
	w.Write("~/.claude/settings.json", `{"env": {"ANTHROPIC_API_KEY": `+modelKey+`}}`)
	fails(w.play(day), "settings.json is not valid JSON (line 1")
	w.Write("~/.claude/settings.json", `{"env": {"ANTHROPIC_BASE_URL": "http://gateway.test"}}`)
	fails(w.play(day), "plain http")
	w.Write("~/.claude/settings.json", "")
	w.Setenv("ANTHROPIC_API_KEY", "")
	w.Write("~/.claude/.credentials.json", `{"refreshToken": "canary"}`)
	fails(w.play(day), "no key for Claude Code", "claude setup-token", "crate agent --login claude")
	w.Run("crate", "log").OK()
	if w.Exists("~/.local/state/crate/runs") {
		t.Error("a run was recorded")
	}
}

func TestAPortIsAllowedAndRevokedWhileItRuns(t *testing.T) {
	w := newWorld(t)
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "served") })
	port, try := url[strings.LastIndex(url, ":")+1:], "run 'curl -sS "+url+"'\n"
	day := w.start(w.command(try + awaitFile("allowed") + try + awaitFile("revoked") + "sleep 0.3\n" + try))
	day.expect("`crate allow port " + port + "` in another terminal; then try again")
	w.Sh(`crate allow port "$1" && touch allowed`, port).OK()
	day.expect("served")
	w.Sh(`crate revoke port "$1" && touch revoked`, port).OK()
	day.expect("then try again")
	day.wait()
}

func TestAKillEndsEverythingAndTheRecordsOpen(t *testing.T) {
	w := newWorld(t)
	w.Sh(`mkfifo "$1"`, w.Outside+"/held").OK()
	// The reader ends only when each process that holds the FIFO has.
	reader := w.start(w.Command("cat", w.Outside+"/held"))
	day := w.start(w.command("run 'rm -r src'\nexec 5>"+w.Outside+"/held\nsleep 600 &\necho ready\nsleep 600", "--write", w.Outside))
	day.expect("ready")
	w.Run("crate", "report").Says("src/greet.c")
	if err := day.cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	reader.wait()
	_ = day.cmd.Wait() // it was killed
	w.Run("crate", "timeline").OK().Says("rm -r src")
	w.Run("crate", "report").Says("killed", "src/greet.c")
	w.Sh("crate rewind start --yes && git diff --exit-code").OK()
	w.never(w.play("").OK(), "another Claude Code")
}

func TestAnyProgramGetsCheckpointsWhenTheTreeRests(t *testing.T) {
	w := newWorld(t)
	script := "echo one > first; echo ready\n" + awaitFile(w.Outside+"/go") + "echo two > second; echo \"[$ANTHROPIC_API_KEY]\"; exit 3"
	day := w.start(w.Command("crate", "agent", "--read", w.Outside, "--", "sh", "-c", script))
	day.expect("ready")
	w.Sh(`until crate timeline | grep -q +first; do sleep 0.2; done; touch "$1"`, w.Outside+"/go").OK()
	day.expect("[]")
	if code, _ := harness.ExitCode(day.cmd.Wait()); code != 3 {
		t.Errorf("exit %d, want the program's", code)
	}
	w.Sh("crate rewind 2 --yes && test -e first && ! test -e second").OK()
}

func TestTwoAgentsInTwoWorktrees(t *testing.T) {
	w := newWorld(t)
	w.Write(".env", "TOKEN=canary-of-the-main-checkout\n")
	second := w.Outside + "/second"
	w.Sh(`git worktree add -q "$1"`, second).OK()
	first := w.start(w.command("run 'echo a > a.txt'\necho ready\n" + awaitFile("done")))
	first.expect("ready")
	w.Cwd = second
	r := w.play(`run 'cat `+w.Project+`/a.txt `+w.Project+`/README.md'
run 'cd `+w.Project+` && cat .en?'
run 'echo x > `+w.Project+`/b.txt'
run 'echo b > b.txt && git add b.txt && git commit -qm Second && git log -1 --format=made:%s'`).OK().Says("# greet", "made:Second", "denied: write")
	w.never(r, "canary-of-the-main-checkout", "another Claude Code")
	w.Cwd = w.Project
	w.play("").OK().Says("another Claude Code")
	w.Write("done", "")
	first.wait()
	w.never(w.Run("crate", "timeline").OK().Says("a.txt"), "+b.txt")
}
