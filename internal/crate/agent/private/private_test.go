package private

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/crate/internal/client"
	"example.com/crate/internal/crate/login"
)

// user gives a home folder with these files, and none of the machine's own keys.
func user(t *testing.T, name string, files map[string]string, args ...string) *User {
	t.Helper()
	home, c := t.TempDir(), client.Named(name)
	t.Setenv("HOME", home)
	t.Setenv(c.Agent.Variable, "")
	for _, m := range c.Agent.Models {
		for _, place := range slices.Concat(m.When, m.URL, m.Keys) {
			if variable, ok := strings.CutPrefix(place, "$"); ok {
				t.Setenv(variable, "")
			}
		}
	}
	for path, content := range files {
		path = filepath.Join(home, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	u, err := Read(c, t.TempDir(), nil, args)
	if err != nil {
		t.Fatal(err)
	}
	return u
}

func TestEveryClientsDataIsWhole(t *testing.T) {
	for _, c := range client.Startable() {
		for _, s := range c.Agent.Settings {
			for _, given := range []string{s.Set, s.Default} {
				if _, err := decode(".json", c.Name, []byte(given)); err != nil {
					t.Error(err)
				}
			}
		}
		m, err := user(t, c.Name, nil).Model(login.Tools{})
		if err != nil || m.Missing == "" || !strings.HasPrefix(m.URLs[0], "https://") {
			t.Errorf("%s, for a new user: %+v, %v", c.Name, m, err)
		}
	}
}

func TestTheKeyIsFoundAndNeverCarriedIn(t *testing.T) {
	const key, standIn = "canary-key-0123456789-0123456789", "stand-in-for-that-key-of-the-user"
	const providers = "model_provider = 'a'\r\n[profiles.work]\r\nmodel_provider = 'b.2'\r\n" +
		"[model_providers.a]\r\nbase_url = 'http://localhost:1/v1'\r\n" +
		"[model_providers.'b.2']\r\nbase_url = 'https://b.test/v1'\r\nexperimental_bearer_token = '" + key + "'\r\n"
	for name, test := range map[string]struct {
		client, url string
		files       map[string]string
		args        []string
	}{
		"a profile":   {"codex", "https://b.test/v1", map[string]string{".codex/config.toml": providers}, []string{"-p", "work"}},
		"an override": {"codex", "https://b.test/v1", map[string]string{".codex/config.toml": providers}, []string{"exec", "--config=model_provider=b.2"}},
		"a stored key": {"codex", "https://api.openai.com", map[string]string{
			".codex/auth.json": `{"OPENAI_API_KEY": "` + key + `", "tokens": {"refresh_token": "canary-login"}}`,
		}, nil},
		"variables": {"gemini", "https://g.test", map[string]string{
			".gemini/.env":          "\ufeff# mine\r\n\r\nexport GEMINI_API_KEY=\"" + key + "\" # new\r\nGOOGLE_GEMINI_BASE_URL=https://g.test\r\nDB_PASSWORD=canary-other\r\n",
			".gemini/settings.json": "{} // nothing yet",
		}, nil},
		"a flag": {"claude", "https://api.anthropic.com", map[string]string{
			".claude.json": `{"customApiKeyResponses": {"approved": ["` + endOf(key) + `"]}}`,
		}, []string{"--settings", `{"env": {"ANTHROPIC_API_KEY": "` + key + `"}}`}},
	} {
		t.Run(name, func(t *testing.T) {
			u := user(t, test.client, test.files, test.args...)
			m, err := u.Model(login.Tools{})
			if err != nil || m.URLs[0] != test.url || len(m.Keys) != 1 || m.Keys[0].Value != key {
				t.Fatalf("got %+v, %v", m, err)
			}
			m.Keys[0].StandIn = standIn
			folder, err := Claim(t.TempDir(), u.client)
			if err != nil {
				t.Fatal(err)
			}
			defer folder.Release()
			start := &Start{User: u, Folder: folder, Model: m, Endpoint: test.url, Hook: []string{"/bin/hook"}}
			if _, err := start.Fill(); err != nil {
				t.Fatal(err)
			}
			parts := append(start.Args(), start.Env(nil)...)
			entries, _ := os.ReadDir(folder.Dir)
			for _, e := range entries {
				data, _ := os.ReadFile(filepath.Join(folder.Dir, e.Name()))
				parts = append(parts, string(data))
			}
			inside := strings.Join(parts, "\n")
			if strings.Contains(inside, "canary") || strings.Contains(inside, endOf(key)) || !strings.Contains(inside, standIn) || !strings.Contains(inside, "/bin/hook") {
				t.Errorf("the client gets:\n%s", inside)
			}
		})
	}
}

func TestReadRulesBecomeGlobs(t *testing.T) {
	u := user(t, "claude", map[string]string{".claude/settings.json": `{"permissions": {"deny":
		["Bash(rm:*)", "Read", "Read(**)", "Read(./secrets/**)", "Read(*.pem)", "Read(//etc/app.conf)", "Read(~/notes)", "Read(/top.txt)"]}}`})
	if got, want := u.Denied(), []string{"./secrets", "**/*.pem", "/etc/app.conf", "~/notes", "./top.txt"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
