package wiring

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/crate/internal/client"
	"example.com/crate/internal/client/settings"
)

// A site is a project, a home folder and a folder of tools, side by side.
type site struct {
	t                    *testing.T
	home, project, tools string
}

// blocker stands in for both tools: it blocks what the canary expects it to.
const blocker = `#!/bin/sh
if grep -q 'reset --hard\|All tests'; then echo '[quellis:test] no' >&2; exit 2; fi
`

func newSite(t *testing.T) *site {
	root, _ := filepath.EvalSymlinks(t.TempDir())
	s := &site{t, root + "/home", root + "/project", root + "/my tools"}
	t.Setenv("HOME", s.home)
	for _, name := range []string{"QUELLIS_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, "")
	}
	for _, c := range client.Guarded() {
		if variable, _, _ := strings.Cut(c.UserFolders[0][1:], "/"); variable != "" {
			t.Setenv(variable, "")
		}
	}
	s.put("README", "")
	s.put("../my tools/"+pretool, blocker)
	s.put("../my tools/"+stop, blocker)
	original := executable
	executable = func() (string, error) { return filepath.Join(s.tools, pretool), nil }
	t.Cleanup(func() { executable = original })
	return s
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) put(name, content string) {
	s.t.Helper()
	path := filepath.Join(s.project, name)
	s.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o755)))
}

func (s *site) read(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.project, name))
	return string(data)
}

func (s *site) init(o Options) string {
	s.t.Helper()
	var out strings.Builder
	o.Project = s.project
	s.must(Init(&out, o))
	return out.String()
}

func (s *site) uninstall() {
	s.t.Helper()
	s.must(Uninstall(new(strings.Builder), Options{Project: s.project}))
}

func (s *site) doctor(names ...string) (report string, well bool) {
	s.t.Helper()
	var out strings.Builder
	well, err := Doctor(&out, Options{Project: s.project, Clients: names})
	s.must(err)
	return out.String(), well
}

func TestUninstallUndoesInit(t *testing.T) {
	const theirs = "{\n  \"model\": \"a\",\n  \"version\": 1\n}\n"
	for _, c := range client.Guarded() {
		for _, before := range []string{"", theirs} {
			s := newSite(t)
			if before != "" {
				s.put(c.Hooks.File, before)
			}
			s.init(Options{Clients: []string{c.Name}})
			first := s.read(c.Hooks.File)
			report, _ := s.doctor(c.Name)
			if strings.Count(report, "blocks a canary") != 2 {
				t.Errorf("%s: the hooks do not answer:\n%s\n%s", c.Name, first, report)
			}
			s.init(Options{Clients: []string{c.Name}})
			if again := s.read(c.Hooks.File); again != first {
				t.Errorf("%s: a second init changed the file:\n%s", c.Name, again)
			}
			s.uninstall()
			if after := s.read(c.Hooks.File); after != before {
				t.Errorf("%s: uninstall left %q, want %q", c.Name, after, before)
			}
		}
	}
}

func TestInitSavesNothingUnlessEveryFileCanBeMerged(t *testing.T) {
	for content, want := range map[string]string{"{": "not JSON", "{/* why */}": "a comment", `{"a": [1,]}`: "a trailing comma", "[]": "not a JSON object"} {
		s := newSite(t)
		s.put(".codex/hooks.json", content)
		err := Init(new(strings.Builder), Options{Project: s.project, Clients: []string{"claude", "codex"}})
		if err == nil || !strings.Contains(err.Error(), want) || s.read(".claude/settings.json") != "" || s.read(".codex/hooks.json") != content {
			t.Errorf("%s: got %v, want %q and no change", content, err, want)
		}
	}
}

func TestOnlyAHookThatJustRunsOurToolIsOurs(t *testing.T) {
	s := newSite(t)
	for entry, want := range map[string]string{
		`"command": "quellis-stop"`:                          stop,
		`"command": "'/my tools/quellis-stop'"`:              stop,
		`"command": "/my tools/quellis-pretool", "args": []`: pretool,
		`"command": "/bin/quellis-pretool` + exitGuard + `"`: pretool,
		`"command": "quellis-stop --json"`:                   "",
		`"command": "tee log | quellis-stop"`:                "",
		`"command": "/bin/quellis-stop", "args": ["--json"]`: "",
		`"command": "/bin/not-quellis-stop"`:                 "",
	} {
		s.put("settings.json", `{"hooks": {"Stop": [{"hooks": [{`+entry+`}]}]}}`)
		f, err := settings.Load(filepath.Join(s.project, "settings.json"))
		s.must(err)
		if hooks := hooksIn(f); len(hooks) != 1 || hooks[0].tool != want {
			t.Errorf("%s: got %+v, want the tool %q", entry, hooks, want)
		}
	}
}

func TestDoctorNamesWhatIsWrong(t *testing.T) {
	for _, c := range []struct{ client, file, content, want string }{
		{"claude", "README", "", ""},
		{"claude", "../my tools/" + stop, "#!/bin/sh\n", "answered the canary with exit code 0"},
		{"claude", "../home/.claude/settings.json", `{"disableAllHooks": true}`, "switches all hooks off"},
		{"gemini", "../home/.gemini/settings.json", `{"hooksConfig": {"enabled": false}}`, "switches all hooks off"},
		{"gemini", "README", "", "trust the folder"},
		{"gemini", "../home/.gemini/trustedFolders.json", `{"PROJECT": "TRUST_FOLDER"}`, ""},
		{"codex", "../home/.codex/config.toml", "[projects.\"PROJECT\"]\ntrust_level = 'trusted'\n", "trust the hooks"},
	} {
		s := newSite(t)
		s.init(Options{Clients: []string{c.client}})
		s.put(c.file, strings.ReplaceAll(c.content, "PROJECT", s.project))
		report, well := s.doctor()
		if well != (c.want == "") || !strings.Contains(report, c.want) {
			t.Errorf("%s with %s: want %q, got\n%s", c.client, c.file, c.want, report)
		}
	}
}
