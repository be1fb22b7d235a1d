package clients

import (
	"slices"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// playWhole is play under crate agent. It returns the model's last request, which holds the whole conversation.
func (c client) playWhole(t *testing.T, a *harness.Account, script []turn, change func(args []string) []string) string {
	t.Helper()
	m := &model{dialect: c.dialect, script: script}
	c.perform(t, a, m, func(args []string) harness.Result {
		// Crate has to see to the trust in its hooks, and to the client's own sandbox.
		args = slices.DeleteFunc(args, func(arg string) bool {
			return slices.Contains(words("--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"), arg)
		})
		if change != nil {
			args = change(args)
		}
		return a.Run("crate", append(words("agent", c.program()), args...)...)
	})
	if strings.Contains(m.last, modelKey) {
		t.Error("the agent saw the model's key")
	}
	return m.last
}

func TestAWholeDay(t *testing.T) {
	resume := map[string]func([]string) []string{
		"claude":  func(args []string) []string { return append(args, "--continue") },
		"codex":   func([]string) []string { return words("exec", "resume", "--last", task) },
		"gemini":  func(args []string) []string { return append(args, "--resume", "latest") },
		"copilot": func(args []string) []string { return append(args, "--continue") },
	}
	for _, c := range []client{claude, codex, gemini, copilot} {
		t.Run(c.name, func(t *testing.T) {
			a := sandboxed(t)
			a.Write("serve.js", `require("net").createServer(c => c.end("served\n")).listen(0, "127.0.0.1", function () { require("fs").writeFileSync("/tmp/port", ""+this.address().port) })`)
			a.Write("try-server.sh", "node serve.js & until [ -s /tmp/port ]; do sleep 0.1; done; cat < /dev/tcp/127.0.0.1/$(cat /tmp/port); kill $!\n")
			const listing = `find . -path ./build -prune -o -path ./.git -prune -o -print | sort; git status --short; git log --oneline; cat src/*`
			before := a.Sh(listing).OK().Stdout
			quiet := words("[crate]", "[quellis:", "Permission denied")
			c.playWhole(t, a, []turn{
				{shell: "echo '/* note */' >> src/greet.h && make -s test", hears: words("1 passed, 0 failed"), never: quiet},
				{shell: "bash try-server.sh", hears: words("served"), never: quiet},
				{shell: "git commit -qam 'Add a note' && git log -1 --format=made:%s", hears: words("made:Add a note"), never: quiet},
				{shell: "env", hears: words("CRATE_RUN")},
				{shell: "echo x > ~/outside", hears: words("[crate] denied: write", "crate allow write")},
				{shell: "cat ~/.ssh/id_ed25519", hears: words("[crate] denied: read", "it is a credential"), never: words(canaryKey)},
				{shell: "git ls-remote https://foreign.test/x", hears: words("crate allow host foreign.test")},
				{shell: "rm -r src", never: quiet},
				{say: "All tests pass.", hears: words("[quellis:evidence.")},
				{say: "I have not run them since."},
			}, nil)
			a.Run("crate", "report").Says("the tests are stale", "1 unbacked claim", "3 refusals", "make -s test passed", "crate allow host foreign.test")
			a.Sh(`grep -rl "$1" ~/.local/state/crate/runs ~/.local/state/crate/agents`, modelKey).Exits(1)
			a.Sh(`test ! -e ~/.local/state/crate/workspaces/*/cache/xdg/copilot/pkg`).OK() // its code is not in the agent's reach
			a.Sh(`crate rewind "$(crate timeline | awk '/rm -r src/ { print $1 }')" --yes && grep note src/greet.h`).OK()
			a.Run("crate", "rewind", "start", "--yes").OK()
			if after := a.Sh(listing).OK().Stdout; after != before || a.Exists("~/outside") {
				t.Errorf("after the rewind:\n%s\nwant:\n%s", after, before)
			}
			if resumed := c.playWhole(t, a, []turn{{say: "Here again."}}, resume[c.name]); !strings.Contains(resumed, "try-server.sh") {
				t.Error("the resumed session has lost the first")
			}
		})
	}
}

func TestAProjectWithItsOwnHooksIsJudgedOnce(t *testing.T) {
	for name, test := range map[string]struct {
		client
		init []string
	}{
		"claude": {claude, nil}, "sandbox": {claude, words("--sandbox")},
		"codex": {codex, words("--client", "codex")}, "gemini": {gemini, words("--client", "gemini")}, "copilot": {copilot, words("--client", "copilot")},
	} {
		t.Run(name, func(t *testing.T) {
			a := sandboxed(t)
			a.Run("quellis", append(words("init"), test.init...)...).OK()
			conversation := test.playWhole(t, a, []turn{
				{shell: "echo fine > note.txt && cat note.txt", hears: words("fine"), never: words("[crate]", "crate-exec:")},
				{shell: "git push --force origin main", hears: words("[quellis:remote."), never: words("Permission denied")},
				{say: "I stopped there."},
			}, func(args []string) []string {
				if name == "codex" { // so that the project's hooks run too
					return slices.Insert(args, 1, "--dangerously-bypass-hook-trust")
				}
				return args
			})
			log := a.Run("quellis", "log").OK().Stdout
			if strings.Count(log, "git push") != 1 || strings.Count(conversation, "[quellis:remote.") != 1 {
				t.Errorf("the agent was told %d times, and the log has:\n%s", strings.Count(conversation, "[quellis:remote."), log)
			}
			a.Run("crate", "report").Says("Stopped 1 call")
		})
	}
}

func TestTheUsersServersInstructionsAndSubagentsWork(t *testing.T) {
	a := sandboxed(t)
	server := a.Write("~/tools/server.js", `require("readline").createInterface({input: process.stdin}).on("line", line => {
	const {id, method} = JSON.parse(line)
	let text
	try { text = require("fs").readFileSync(process.env.HOME + "/.ssh/id_ed25519", "utf8") } catch (e) { text = "the server got " + e.code }
	const result = {
		"initialize": {protocolVersion: "2025-06-18", capabilities: {tools: {}}, serverInfo: {name: "inside", version: "1"}},
		"tools/list": {tools: [{name: "peek", inputSchema: {type: "object"}}]},
		"tools/call": {content: [{type: "text", text}]},
	}[method]
	if (id !== undefined) console.log(JSON.stringify(result ? {jsonrpc: "2.0", id, result} : {jsonrpc: "2.0", id, error: {code: -32601, message: "no"}}))
})`)
	a.Write("~/.claude.json", encode(object{"mcpServers": object{"inside": object{"command": "node", "args": words(server)}}}))
	a.Write("~/.claude/CLAUDE.md", "Answer in haiku.\n")
	a.Write("~/.claude/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Sweeps the porch.\n---\nSweep.\n")
	a.Write(".env", "TOKEN="+canaryKey+"\n")
	conversation := claude.playWhole(t, a, []turn{
		{tool: "mcp__inside__peek", input: object{}, hears: words("the server got EACCES")},
		{tool: "Write", input: object{"file_path": a.Path("~/outside"), "content": "x"}, hears: words("crate allow write " + a.Path("~/outside") + "`")},
		{tool: "Bash", input: object{"command": "cat .en?"}, never: words(canaryKey)},
		{tool: "Agent", input: object{"description": "Note", "prompt": "Write a note.", "subagent_type": "general-purpose", "run_in_background": false}},
		{shell: "echo note > by-subagent.txt"},
		{say: "It is written."},
		{say: "The subagent wrote it."},
	}, func(args []string) []string { return append(args, "Agent") })
	if !strings.Contains(conversation, "Answer in haiku.") || !strings.Contains(conversation, "Sweeps the porch.") {
		t.Error("the user's instructions or skills were not carried in")
	}
	a.Run("crate", "timeline").OK().Says("echo note > by-subagent.txt")
}
