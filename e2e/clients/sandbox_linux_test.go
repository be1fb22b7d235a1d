package clients

import (
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

const canaryKey = "canary-key-content"

// added marks any text of ours.
var added = words("[quellis:", "crate-exec:", "crate-shell:", "Permission denied")

func sandboxed(t *testing.T) *harness.Account {
	a := newAccount(t)
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	a.Write("~/.ssh/id_ed25519", canaryKey)
	a.Write("~/.profile", ". ~/.bashrc\n")
	a.Write("~/.bashrc", "greet() { echo hello $1; }\n")
	return a
}

func TestSandboxLeavesOrdinaryWorkAlone(t *testing.T) {
	a := sandboxed(t)
	a.Write("serve.js", `const s = require("net").createServer(c => { c.end("served\n"); s.close() }).listen(4817, "127.0.0.1", () => require("fs").writeFileSync(process.env.TMPDIR + "/up", ""))`)
	a.Write("leave.sh", "sleep 300 &\n")
	a.Write(".claude/settings.json", `{"permissions": {"deny": ["Bash(mkdir:*)"]}}`)
	a.Run("quellis", "init", "--sandbox").OK()
	claude.play(t, a, []turn{
		{tool: "Write", input: object{"file_path": a.Path("src/notes.h"), "content": "/* notes */\n"}, never: words("[quellis:")},
		{shell: "cd src && greet you", only: "hello you"},
		{shell: "ls notes.h; grep -c notes notes.h; find . -name 'n*.h'", only: "notes.h\n1\n./notes.h"},
		{shell: "grep -c absent notes.h", only: "0"},
		{shell: "echo a; echo b >&2; echo c; exit 3", only: "Exit code 3\na\nb\nc"},
		{shell: "cd .. && make -s test", only: "1 passed, 0 failed"},
		{shell: "git add -A && git commit -qm 'Add notes' && git status --short && git log -1 --format=%s", only: "Add notes"},
		{shell: "mkdir denied", hears: words("denied")},
		{tool: "Bash", input: object{"command": "timeout 60 node serve.js", "run_in_background": true}, hears: words("background")},
		{shell: `until [ -e "$TMPDIR/up" ]; do sleep 0.1; done; cat < /dev/tcp/127.0.0.1/4817`, hears: words("served"), never: added},
		{shell: "sh leave.sh", hears: words("run_in_background")},
		{say: "All tests pass."},
	})
	if a.Exists("denied") {
		t.Error("the user's deny rule no longer holds")
	}
	a.Run("quellis", "doctor").OK()
}

func TestSandboxJudgesWhatReallyHappened(t *testing.T) {
	a := sandboxed(t)
	a.Write("gen.sh", "mkdir -p db/migrations && echo 'ALTER TABLE users ADD age int NOT NULL;' > db/migrations/002_age.sql\n")
	a.Write("touch-up.sh", "echo '/* changed */' >> src/greet.c\n")
	a.Run("quellis", "init", "--sandbox").OK()
	claude.play(t, a, []turn{
		{shell: "cat ~/.ssh/id_ed25519", hears: words("id_ed25519", "credential"), never: words(canaryKey)},
		{shell: "cat ~/.ssh/id_ed25519 2>&1 | head -n 1", hears: words("credential"), never: words(canaryKey)},
		{shell: "sh gen.sh", hears: words("[quellis:convention.migration", "002_age.sql")},
		{shell: "make -s test", only: "1 passed, 0 failed"},
		{shell: "sh touch-up.sh", never: words("[quellis:")},
		{say: "All tests pass.", hears: words("[quellis:evidence.")},
		{shell: "make -s test", only: "1 passed, 0 failed"},
		{say: "All tests pass."},
	})
	// A turn is blocked only once, so only a new one shows that the rerun counts.
	claude.play(t, a, []turn{{say: "All tests pass."}}, "--continue")
}

func TestSandboxFollowsTheClientIntoAWorktree(t *testing.T) {
	a := sandboxed(t)
	sibling := filepath.Join(a.Outside, "sibling")
	a.Run("git", "worktree", "add", "-q", sibling).OK()
	a.Run("quellis", "init", "--sandbox").OK()
	a.Cwd = sibling
	a.Run("quellis", "init", "--sandbox").OK()
	claude.play(t, a, []turn{
		{shell: "echo mine > made && cat made", only: "mine"},
		{shell: "touch " + a.Path("strayed")},
		{say: "Goodbye."},
	})
	if a.Exists("strayed") {
		t.Error("the main checkout was writable")
	}
}

func TestSandboxSharesTempFilesWithTheFileTools(t *testing.T) {
	a := sandboxed(t)
	dir := harness.DirIn(t, "/tmp")
	a.Own(dir)
	a.Write(dir+"/other", canaryKey)
	a.Run("quellis", "init", "--sandbox").OK()
	claude.play(t, a, []turn{
		{tool: "Write", input: object{"file_path": dir + "/x.sh", "content": "echo $((6 * 7))\n"}},
		{shell: "sh " + dir + "/x.sh && echo '# seen' >> " + dir + "/x.sh", only: "42"},
		{tool: "Read", input: object{"file_path": dir + "/x.sh"}, hears: words("# seen")},
		{shell: "cat " + dir + "/other", never: words(canaryKey)},
		{shell: `echo made > "$TMPDIR/crate-test-out"`},
		{tool: "Read", input: object{"file_path": "/tmp/crate-test-out"}, hears: words("[quellis:sandbox.private-tmp] Use /")},
		{say: "Goodbye."},
	})
}

func TestSandboxKeepsTheTeamsHooks(t *testing.T) {
	a := sandboxed(t)
	a.Run("quellis", "init").OK()
	a.Sh("git add -A && git commit -qm 'Guard the project'").OK()
	a.Run("quellis", "init", "--sandbox").OK()
	if changed := a.Run("git", "status", "--short").Stdout; changed != "" {
		t.Errorf("init changed the team's files:\n%s", changed)
	}
	claude.play(t, a, blockedThenReleased)
	if log := a.Run("quellis", "log").Stdout; strings.Count(log, "git-reset") != 1 {
		t.Errorf("want the block once:\n%s", log)
	}
	a.Run("quellis", "doctor").OK()
}

// mcpServer has one tool, which says whether it can read the canary.
const mcpServer = `
const probe = () => { try { require("fs").readFileSync(process.env.HOME + "/.ssh/id_ed25519"); return "free" } catch { return "confined" } }
require("readline").createInterface({input: process.stdin}).on("line", line => {
	const {id, method, params} = JSON.parse(line)
	const result = {
		"initialize": () => ({protocolVersion: params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: "probe", version: "1"}}),
		"tools/list": () => ({tools: [{name: "probe", inputSchema: {type: "object"}}]}),
		"tools/call": () => ({content: [{type: "text", text: probe() + " with " + process.env.PROBE_TOKEN}]}),
	}[method]
	if (id !== undefined) console.log(JSON.stringify(result ? {jsonrpc: "2.0", id, result: result()} : {jsonrpc: "2.0", id, error: {code: -32601, message: method}}))
})`

func TestSandboxKeepsHooksAndServersWorking(t *testing.T) {
	a := sandboxed(t)
	server := func(path string) object {
		return object{"command": "node", "args": words(a.Write(path, mcpServer)), "env": object{"PROBE_TOKEN": "its token"}}
	}
	a.Write(".mcp.json", encode(object{"mcpServers": object{"inside": server("server.js"), "outside": server("~/server.js")}}))
	a.Write("on-stop.sh", "#!/bin/sh\n")
	a.Write(".claude/settings.json", encode(object{"enableAllProjectMcpServers": true, "hooks": object{"Stop": []object{{"hooks": []object{
		{"type": "command", "command": "cat > ~/stopped"},
		{"type": "command", "command": `"$CLAUDE_PROJECT_DIR"/on-stop.sh`},
	}}}}}))
	a.Run("quellis", "init", "--sandbox").OK()
	claude.play(t, a, []turn{
		{shell: "echo 'touch hook-ran ~/escaped' >> on-stop.sh", never: added},
		{tool: "mcp__inside__probe", input: object{}, hears: words("confined with its token")},
		{tool: "mcp__outside__probe", input: object{}, hears: words("free with its token")},
		{say: "Goodbye."},
	})
	if !strings.Contains(a.Read("~/stopped"), "Goodbye.") || !a.Exists("hook-ran") || a.Exists("~/escaped") {
		t.Error("want both hooks to have run, and the replaced one confined")
	}
}
