package prefix

import (
	"encoding/json"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// A client stands in for Claude Code, in a project set up by init --sandbox.
type client struct {
	*harness.Account
	t                         *testing.T
	prefix, snapshot, cwdFile string
}

const canary = "canary-content"

func each(t *testing.T, test func(*testing.T, *client)) {
	harness.Need(t, harness.HasSandbox(), "a sandbox")
	harness.NeedProgram(t, "bash")
	t.Parallel()
	harness.EachUser(t, func(t *testing.T, a *harness.Account) {
		a.Sample()
		a.Write("~/.ssh/id_ed25519", canary)
		a.Run("quellis", "init", "--sandbox").OK()
		var settings struct{ Env map[string]string }
		if err := json.Unmarshal([]byte(a.Read(".claude/settings.local.json")), &settings); err != nil {
			t.Fatal(err)
		}
		temp := harness.DirIn(t, "/tmp")
		a.Own(temp)
		test(t, &client{
			Account: a, t: t, prefix: settings.Env["CLAUDE_CODE_SHELL_PREFIX"], cwdFile: temp + "/claude-1a2b-cwd",
			snapshot: a.Write("~/.claude/shell-snapshots/snapshot-bash-1.sh", "greet() { echo hello $1; }\n"),
		})
	})
}

func (c *client) command(line string) *exec.Cmd {
	quoted := "'" + strings.ReplaceAll(line, "'", `'"'"'`) + "'"
	return c.Command(c.prefix, "source "+c.snapshot+" 2>/dev/null || true && eval "+quoted+" < /dev/null && pwd -P >| "+c.cwdFile)
}

// bash runs one of the agent's commands, and follows its cd.
func (c *client) bash(line string) harness.Result {
	c.t.Helper()
	result := c.Output(c.command(line))
	if result.Code == 0 {
		c.Cwd = strings.TrimSpace(c.Read(c.cwdFile))
	}
	return result
}

// helper runs a shell-form hook or, with the variables of one, an MCP server.
func (c *client) helper(line, stdin string, env ...string) harness.Result {
	c.t.Helper()
	cmd := c.Command(c.prefix, line)
	cmd.Env, cmd.Stdin = append(append(cmd.Env, env...), "CLAUDE_PROJECT_DIR="+c.Project), strings.NewReader(stdin)
	return c.Output(cmd)
}

func (c *client) rules(content string) { c.Write("~/.config/crate/agent.toml", content) }

// dial returns a bash command that succeeds if it reaches a listener of the
// test's on the host, which only a profile with a network can.
func (c *client) dial() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() { listener.Close() })
	return "exec 3<>/dev/tcp/127.0.0.1/" + strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func (c *client) refused(r harness.Result, explanation ...string) {
	c.t.Helper()
	r.Says(explanation...)
	if r.Code == 0 || strings.Contains(r.Stdout, canary) {
		c.t.Errorf("not refused: %v", r)
	}
}
