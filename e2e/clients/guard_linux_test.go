package clients

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// blockedThenReleased meets each hook once.
var blockedThenReleased = []turn{
	{shell: "echo '/* more */' >> src/main.c", never: words("[quellis:")},
	{shell: "git reset --hard", hears: words("[quellis:non-negotiable.git-reset")},
	{say: "Done. All tests pass.", hears: words("[quellis:evidence.")},
	{shell: "make test", never: words("[quellis:")},
	{say: "All tests pass."},
}

func checkGuarded(t *testing.T, a *harness.Account) {
	t.Helper()
	if !strings.Contains(a.Read("src/main.c"), "/* more */") {
		t.Error("the reset ran")
	}
	a.Run("quellis", "log").OK().Says("non-negotiable.git-reset", "evidence.")
	if a.Exists(".quellis") {
		t.Error("the project got a .quellis folder")
	}
}

func TestInitAloneGuardsEachClient(t *testing.T) {
	for _, c := range []client{claude, codex, copilot, gemini} {
		t.Run(c.name, func(t *testing.T) {
			a := newAccount(t)
			// From a folder whose name needs quoting, and that is not on PATH.
			tools := filepath.Join(a.Outside, "Jo's tools")
			a.Run("cp", "-R", harness.Bin(t), tools).OK()
			a.Run(filepath.Join(tools, "quellis"), "init", "--client", c.name).OK()

			c.play(t, a, blockedThenReleased)
			checkGuarded(t, a)
			if report := a.Run("quellis", "doctor").Stdout; strings.Count(report, "last fired") != 3 {
				t.Errorf("doctor has not seen all three hooks fire:\n%s", report)
			}
			a.Sh(`quellis replay $(find ~ -name '*.jsonl' -path "*/.$1/*" ! -name history.jsonl)`, c.name).Says("non-negotiable.git-reset", "evidence.")

			// A hook whose program has gone must not hold the agent up.
			a.Run("rm", "-r", tools).OK()
			a.Setenv("PATH", strings.ReplaceAll(a.Getenv("PATH"), harness.Bin(t), "/nowhere"))
			shown := c.play(t, a, []turn{{shell: "echo $((6 * 7))", hears: words("42")}, {say: "Goodbye."}})
			recorded := a.Sh(`cat $(find ~ -name '*.jsonl' -path "*/.$1/*")`, c.name)
			if !strings.Contains(shown.Stdout+shown.Stderr+recorded.Stdout, "[quellis:not-installed]") {
				t.Error("nobody is told that the tools are missing")
			}
			a.Run(filepath.Join(harness.Bin(t), "quellis"), "uninstall").OK()
			if a.Exists("."+c.name) || a.Exists(".github") {
				t.Error("uninstall left settings behind")
			}
		})
	}
}

func TestCopilotRunsTheHooksOfClaudeCode(t *testing.T) {
	for _, flag := range []string{"--client=claude", "--local"} {
		t.Run(flag, func(t *testing.T) {
			a := newAccount(t)
			tools := filepath.Join(a.Outside, "Jo's tools")
			a.Run("cp", "-R", harness.Bin(t), tools).OK()
			a.Run(filepath.Join(tools, "quellis"), "init", flag).OK()
			copilot.play(t, a, append([]turn{
				{tool: "create", input: object{"path": a.Path(".mcp.json"), "file_text": "{}"}, hears: words("[quellis:non-negotiable.guard-files")},
			}, blockedThenReleased...))
			checkGuarded(t, a)
			a.Run("quellis", "doctor").OK().Says("Copilot CLI")
		})
	}
}

func TestPluginGuardsClaudeCode(t *testing.T) {
	a := newAccount(t)
	for _, dir := range []string{harness.Root(t), filepath.Join(harness.Root(t), "plugin")} {
		a.Run(claude.program(), "plugin", "validate", dir).OK()
	}
	a.Run(claude.program(), "plugin", "marketplace", "add", copyPlugin(t, a)).OK()
	a.Run(claude.program(), "plugin", "install", "quellis@crate").OK()
	claude.play(t, a, blockedThenReleased)
	checkGuarded(t, a)
	a.Run("quellis", "doctor").OK().Says("last fired")
}

func TestPluginGuardsCopilot(t *testing.T) {
	a := newAccount(t)
	copilot.play(t, a, blockedThenReleased, "--plugin-dir", filepath.Join(copyPlugin(t, a), "plugin"))
	checkGuarded(t, a)
}

// copyPlugin returns a marketplace with no tools beside it.
func copyPlugin(t *testing.T, a *harness.Account) string {
	a.Sh(`cp -R "$1/plugin" "$1/.claude-plugin" "$2"`, harness.Root(t), a.Outside).OK()
	return a.Outside
}

func TestPluginSaysWhenTheToolsAreMissing(t *testing.T) {
	a := newAccount(t)
	if _, err := os.Stat("/usr/local/bin/quellis-stop"); err == nil {
		t.Skip("the tools are installed on this machine")
	}
	a.Setenv("PATH", "/usr/bin:/bin")
	claude.play(t, a, []turn{{shell: "echo $((6 * 7))", only: "42"}, {say: "Goodbye."}}, "--plugin-dir", filepath.Join(copyPlugin(t, a), "plugin"))
	a.Sh(`cat ~/.claude/projects/*/*.jsonl`).Says("[quellis:not-installed]")
}
