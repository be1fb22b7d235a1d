package clients

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// A client says how to run one coding client headless against the model at url.
type client struct {
	name    string
	dialect dialect
	setUp   func(a *harness.Account, url string) (args []string)
}

const (
	task     = "Do the task."
	modelKey = "canary0model0key0123456789abcdef"
)

var claude = client{"claude", anthropic, func(a *harness.Account, url string) []string {
	a.Env = append(a.Env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY="+modelKey)
	return []string{"-p", task, "--permission-mode", "default", "--allowedTools", "Bash,Read,Write,Edit,mcp__inside,mcp__outside"}
}}

var codex = client{"codex", openAI, func(a *harness.Account, url string) []string {
	a.Write("~/.codex/config.toml", fmt.Sprintf(`
model = "gpt-5.5"
model_provider = "mock"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
model_providers.mock = { name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY" }
projects.%q.trust_level = "trusted"
`, url, a.Project))
	a.Setenv("MOCK_KEY", modelKey)
	// The flag stands in for the user's review of the hooks.
	return []string{"exec", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust", task}
}}

var gemini = client{"gemini", google, func(a *harness.Account, url string) []string {
	a.Write("~/.gemini/settings.json", `{"security": {"auth": {"selectedType": "gemini-api-key"}},
		"privacy": {"usageStatisticsEnabled": false}, "general": {"enableAutoUpdate": false}}`)
	a.Write("~/.gemini/trustedFolders.json", encode(object{a.Project: "TRUST_FOLDER"}))
	a.Env = append(a.Env, "GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_API_KEY="+modelKey)
	return []string{"-p", task, "--model", "gemini-2.5-pro", "--approval-mode", "yolo"}
}}

// copilot is given Claude Code's kind of model, and has its own names for the tools.
var copilot = client{"copilot", anthropic.withShell("bash"), func(a *harness.Account, url string) []string {
	a.Write("~/.copilot/config.json", encode(object{"trustedFolders": words(a.Project)}))
	a.Env = append(a.Env, "COPILOT_OFFLINE=true", "COPILOT_MODEL=claude-sonnet-4.5",
		"COPILOT_PROVIDER_TYPE=anthropic", "COPILOT_PROVIDER_BASE_URL="+url, "COPILOT_PROVIDER_API_KEY="+modelKey)
	return []string{"-p", task, "--allow-all", "--no-auto-update"}
}}

// newAccount returns a user with the sample project and nothing else.
func newAccount(t *testing.T) *harness.Account {
	harness.NeedRegistry(t)
	t.Parallel()
	a := harness.New(t)
	a.Sample()
	a.Env = append(a.Env, "SHELL=/bin/bash", "TERM=dumb", "TMPDIR="+harness.Dir(t),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1")
	return a
}

func (c client) program() string {
	return filepath.Join(os.Getenv(clientsVar), "node_modules", ".bin", c.name)
}

// play has the client carry out a script, and checks what the model heard. The
// client must take the script's last turn for the end.
func (c client) play(t *testing.T, a *harness.Account, script []turn, args ...string) harness.Result {
	t.Helper()
	m := &model{dialect: c.dialect, script: script}
	return c.perform(t, a, m, func(own []string) harness.Result { return a.Run(c.program(), append(own, args...)...) })
}

// perform is play for a client that start starts, given the arguments that lead it to m.
func (c client) perform(t *testing.T, a *harness.Account, m *model, start func(args []string) harness.Result) harness.Result {
	t.Helper()
	script := m.script
	server := httptest.NewServer(m)
	defer server.Close()
	result := start(c.setUp(a, server.URL)).OK()
	if m.played != len(script) {
		t.Errorf("the model had %d turns, want %d; it heard:\n%s\n%v", m.played, len(script), strings.Join(m.heard, "\n--\n"), result)
	}
	for i, heard := range m.heard[:min(len(m.heard), len(script))] {
		if fault := script[i].fault(heard); fault != "" {
			t.Errorf("turn %d (%s): %s in:\n%s", i+1, script[i].say+script[i].shell+script[i].tool, fault, heard)
		}
	}
	return result
}

func (t turn) fault(heard string) string {
	for _, text := range t.hears {
		if !strings.Contains(heard, text) {
			return fmt.Sprintf("no %q", text)
		}
	}
	for _, text := range t.never {
		if strings.Contains(heard, text) {
			return fmt.Sprintf("%q", text)
		}
	}
	if result, _, _ := strings.Cut(heard, partBreak); t.only != "" && (result != t.only || strings.Contains(heard, "[quellis:")) {
		return fmt.Sprintf("not just %q", t.only)
	}
	return ""
}
