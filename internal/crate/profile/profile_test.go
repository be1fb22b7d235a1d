package profile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"example.com/crate/pkg/plan"
)

// load writes pairs of names and contents in a new home folder, and loads ref
// from the workspace ~/app.
func load(t *testing.T, ref string, files ...string) (*Profile, error) {
	t.Helper()
	home, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	_ = os.Mkdir(home+"/app", 0o700)
	t.Chdir(home + "/app")
	for i := 0; i < len(files); i += 2 {
		_ = os.MkdirAll(filepath.Dir(files[i]), 0o700)
		if target, ok := strings.CutPrefix(files[i+1], "-> "); ok {
			_ = os.Symlink(target, files[i])
		} else if err := os.WriteFile(files[i], []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(ref, home+"/app")
}

func summary(p *Profile) string {
	return fmt.Sprintf("%s %s read%v write%v deny%v {%v %v %v}", p.Name, p.Mode, p.Read, p.Write, p.Deny, p.Network.Mode, p.Network.Hosts, p.Network.Ports)
}

func TestLoad(t *testing.T) {
	for _, c := range []struct {
		ref   string
		files []string
		want  string
	}{
		{"safe", nil, "safe direct read[.] write[] deny[] {none [] []}"},
		{"build", []string{"build", "mode = 'replica'", "../.config/crate/profiles/build.toml", "mode = 'replica'"}, "build direct read[.] write[.] deny[] {loopback [] []}"},
		{"Install", nil, "install replica read[.] write[.] deny[] {open [] []}"},
		{"mine", []string{"../.config/crate/profiles/mine.toml", "extends = 'open'"}, "mine direct read[.] write[.] deny[] {open [] []}"},

		// TOML adds to its parent.
		{"p.toml", []string{"p.toml", "[network]\nports = [5432]"}, "p direct read[.] write[] deny[] {loopback [] [5432]}"},
		{"p.toml", []string{"p.toml", "extends = 'install'\nnetwork.hosts = ['A.example']"}, "p replica read[.] write[.] deny[] {filtered [a.example] []}"},
		{"d/p.toml", []string{
			"d/p.toml", "extends = 'q.toml'\nmode = ' Replica'\nfilesystem.write = ['~/b']\nnetwork.mode = 'none'",
			"d/q.toml", "extends = 'build'\nfilesystem.write = ['~/a']\nnetwork = {hosts = ['a.example'], ports = [1]}",
		}, "p replica read[.] write[. ~/a ~/b] deny[] {none [] []}"},

		// YAML replaces.
		{"p.yaml", []string{"p.yaml", "{extends: build, filesystem: {write: [./out]}}"}, "build direct read[.] write[./out] deny[] {loopback [] []}"},
		{"p.yml", []string{"p.yml", "extends: install\nname: mine\nfilesystem:\n  write: []\n  read:\nnetwork: ' NONE '"}, "mine replica read[.] write[] deny[] {none [] []}"},
		{"p.yaml", []string{"p.yaml", "filesystem: {deny: ['**/.env']}"}, "p direct read[] write[] deny[**/.env] {none [] []}"},
		{"p.yaml", []string{
			"p.yaml", "extends: d/q.yaml\nnetwork: open",
			"d/q.yaml", "extends: ./r.toml\ndefault_mode: Replica\nnetwork: {mode: filtered, allowed_domains: ['*.Example.test']}",
			"d/r.toml", "extends = 'build'",
		}, "r replica read[.] write[.] deny[] {open [] []}"},
		{"p.yaml", []string{"p.yaml", "\ufeff---\r\nFilesystem:\r\n  read: &both [a]\r\n  write: *both\r\n---\r\n"}, "p direct read[a] write[a] deny[] {none [] []}"},
	} {
		t.Run(c.ref, func(t *testing.T) {
			p, err := load(t, c.ref, c.files...)
			if err != nil {
				t.Fatal(err)
			}
			if got := summary(p); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestYAMLEnvironmentAndResources(t *testing.T) {
	p, err := load(t, "p.yaml", "p.yaml", `
environment: {scrub: [MY_*], passthrough: [MY_TOKEN]}
resources: {max_cpu_seconds: 5, max_memory_mb: 64, max_open_files: 32, max_processes: 9, max_output_bytes: 100}`)
	if err != nil {
		t.Fatal(err)
	}
	if want := (plan.Environment{Remove: []string{"MY_*"}, Keep: []string{"MY_TOKEN"}}); !reflect.DeepEqual(p.Environment, want) {
		t.Errorf("%+v", p.Environment)
	}
	if want := (plan.Limits{CPUSeconds: 5, WallSeconds: 5, MemoryMB: 64, OpenFiles: 32, Processes: 9, LogBytes: 100}); p.Limits != want {
		t.Errorf("%+v", p.Limits)
	}
	for text, keeps := range map[string]bool{"name: x": false, "environment: {scrub: }": false, "environment: {scrub: []}": true} {
		if p, err := load(t, "p.yaml", "p.yaml", text); err != nil || p.Environment.KeepSecrets != keeps {
			t.Errorf("%s: %+v, %v", text, p, err)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	var chain []string
	for i := range MaxChain + 1 {
		chain = append(chain, fmt.Sprint(i, ".toml"), fmt.Sprintf("extends = '%d.toml'", i+1))
	}
	for want, files := range map[string][]string{
		`p.toml:2: unknown key "wirte"; the nearest valid key is "write"`: {"p.toml", "[filesystem]\nwirte = []"},
		`p.yaml:3: unknown key "denny"; the nearest valid key is "deny"`:  {"p.yaml", "name: x\nfilesystem:\n  denny: []"},
		`unknown key "allowed_domain"`:                                    {"p.yaml", "network: {mode: filtered, allowed_domain: [a.b]}"},

		"extends forms a cycle":                               {"p.toml", "extends = 'q.yaml'", "q.yaml", "extends: ./p.toml"},
		"past the limit of 16":                                chain,
		`extends: no profile "biuld"; the nearest is "build"`: {"p.toml", "extends = 'biuld'"},
		"extends: the profile q.toml does not exist":          {"p.toml", "extends = 'q.toml'"},
		"profile.v2 is newer":                                 {"p.toml", "schema = 'profile.v2'\nnew = 1"},
		"p.toml: the profile is empty":                        {"p.toml", "\n"},
		"p.yaml: the profile is empty":                        {"p.yaml", "# nothing"},
		`p.toml:1: unknown mode "copy"`:                       {"p.toml", "mode = 'copy'"},
		`unknown mode "closed"`:                               {"p.yaml", "network: closed"},
		"go together":                                         {"p.yaml", "network: {mode: open, allowed_domains: [a.b]}"},
		"filtered and allowed_domains":                        {"p.yaml", "network: filtered"},
		"needs the mode filtered":                             {"p.toml", "network = {mode = 'open', hosts = ['a.b']}"},
		"p.toml:1: a limit is a whole number":                 {"p.toml", "limits.processes = 0"},
		"p.yaml:1: a limit is a whole number":                 {"p.yaml", "resources: {max_processes: -1}"},
		"read takes a list":                                   {"p.yaml", "filesystem: {read: /usr}"},
		"put it in quotes":                                    {"p.yaml", "filesystem: {read: [~]}"},
		`give "name" once`:                                    {"p.yaml", "name: a\nName: b"},
		"a second document":                                   {"p.yaml", "name: a\n---\nname: b"},
		"a profile takes keys":                                {"p.yaml", "- a"},
		"is not expanded":                                     {"p.toml", "filesystem.deny = ['$HOME/x']"},
		"with a space":                                        {"p.toml", "filesystem.deny = [' ~/x']"},
		"limit of 4096":                                       {"p.toml", "filesystem.read = [" + strings.Repeat("'a',", MaxPaths) + "]"},
		"starts with * in quotes":                             {"p.yaml", "filesystem:\n  deny:\n    - **/.env"},
		"max depth":                                           {"p.yaml", strings.Repeat("[", 1<<19)},
		"is not text":                                         {"p.yaml", "filesystem: {read: &a [*a, *a]}"},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := load(t, files[0], files...)
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestANameNeverLeadsIntoTheWorkspace(t *testing.T) {
	if _, err := load(t, "mine", "mine", "extends = 'open'", "mine.toml", "extends = 'open'"); err == nil {
		t.Error("a file in the workspace was found by name")
	}
	_, err := load(t, "mine", "config/crate/profiles/mine.toml", "extends = 'open'", "../.config", "-> app/config")
	if err == nil || !strings.Contains(err.Error(), "only when named by path") {
		t.Errorf("got %v", err)
	}
}

func FuzzTOML(f *testing.F) {
	f.Add("extends = 'build'\nmode = 'replica'\n[filesystem]\nread = ['~/a']\n[network]\nports = [1]\n[limits]\nprocesses = 3")
	f.Fuzz(func(t *testing.T, text string) { fuzz(t, "p.toml", text) })
}

func FuzzYAML(f *testing.F) {
	f.Add("extends: build\nfilesystem: {read: &a [x], write: *a}\nnetwork: {mode: filtered, allowed_domains: [a.b]}\nresources:\n  max_processes: 3")
	f.Fuzz(func(t *testing.T, text string) { fuzz(t, "p.yaml", text) })
}

func fuzz(t *testing.T, name, text string) {
	own, err := parse(name, []byte(text))
	if err != nil {
		if !strings.HasPrefix(err.Error(), name) {
			t.Fatalf("the error does not name the file: %v", err)
		}
		return
	}
	var p Profile
	if own.apply(&p) == nil && p.Network.Mode == plan.Open && !strings.ContainsAny(text, `\!`) && !strings.Contains(strings.ToLower(text), "open") {
		t.Fatal("the network is open, though the file does not say so")
	}
}
