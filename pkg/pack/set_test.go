package pack

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const soundPack = `schema = "pack.v1"

[[trigger]]
id = "no-force"
type = "convention"
message = "Use --force-with-lease."
when = [{ commands = ["git push --force"] }]
`

const oldPack = `schema_version = "pretool.v1"
[[trigger]]
id = "old"
block_reason = "No."
match_regex = 'a'
`

func withFiles(t *testing.T, files map[string]string) *Set {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, Folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return Load(root)
}

func triggerIDs(s *Set) (ids []string) {
	for _, t := range s.Triggers() {
		ids = append(ids, t.ID)
	}
	return ids
}

func TestDiscovery(t *testing.T) {
	s := withFiles(t, map[string]string{
		"packs/a.TOML":                         "\ufeff" + strings.NewReplacer("\n", "\r\n", "convention", "Convention").Replace(soundPack),
		"packs/._a.toml":                       "\x00",
		"packs/core/stop-triggers.toml":        `schema_version = "stop.v1"`,
		"packs/core/doctrine.toml":             "x = 1",
		"baselines/core/pretool-triggers.toml": oldPack,
		"baselines/core/stop-triggers.toml":    "hidden by the one in packs",
		"acceptance-log.jsonl":                 "",
		"personalization.json":                 "{}",
	})
	if problems := s.Verify(); len(problems) > 0 {
		t.Fatal(problems)
	}
	if got := triggerIDs(s); len(got) != len(core.Triggers)+2 || !slices.Equal(got[:2], []string{"no-force", "old"}) {
		t.Errorf("triggers: %v", got)
	}
	if !slices.Equal(s.StopV1, []string{".quellis/packs/core/stop-triggers.toml"}) {
		t.Errorf("stop.v1: %v", s.StopV1)
	}
	want := ".quellis/baselines/core/stop-triggers.toml .quellis/packs/._a.toml .quellis/packs/core/doctrine.toml .quellis/personalization.json"
	if got := strings.Join(s.Unread(), " "); got != want {
		t.Errorf("unread: %v", got)
	}
}

func TestABrokenFileIsReportedAndTheCoreStaysOn(t *testing.T) {
	edit := func(old, text string) string { return strings.Replace(soundPack, old, text, 1) }
	for _, c := range []struct{ name, content, want string }{
		{"packs/p.toml", edit("commands", "comands"), `p.toml:7: unknown key "comands"; the nearest valid key is "commands"`},
		{"packs/p.toml", edit("pack.v1", "pack.v2"), `schema "pack.v2"`},
		{"packs/p.toml", edit(`schema = "pack.v1"`, ""), "no schema"},
		{"packs/p.toml", edit("convention", "rule"), "type must be"},
		{"packs/p.toml", edit(`commands = ["git push --force"]`, ""), "a condition is empty"},
		{"packs/p.toml", edit(`commands = ["git push --force"]`, "paths = []"), "a condition is empty"},
		{"packs/p.toml", edit(`"git push --force"`, `"@test"`), `did you mean "@tests"`},
		{"packs/p.toml", edit(`commands = ["git push --force"]`, "added = '(a'"), "bad pattern"},
		{"packs/p.toml", edit(`commands = ["git push --force"]`, "added = 7"), "string"},
		{"packs/p.toml", edit("git push", "git {push"), "bad glob"},
		{"packs/p.toml", edit("Use", strings.Repeat("x", 200)), "shorten it"},
		{"packs/p.toml", soundPack + edit(`schema = "pack.v1"`, ""), "used twice"},
		{"packs/p.toml", strings.Repeat("#", 2<<20), "limit"},
		{"packs/p.toml", "a = " + strings.Repeat("[", 1000), "limit"},
		{"packs/p.toml", oldPack + "match_tol = 'Bash'", `key is "match_tool"`},
		{"config.toml", `disabel = ["*"]`, `config.toml:1: unknown key "disabel"`},
		{"config.toml", `disable = ["convention.auth"]`, `no trigger has the id "convention.auth"`},
		{"config.toml", `intensity = "off"`, "standard applies"},
		{"config.toml", "intensity = 'chill'\n[architect]\nintensity = 'strict'", "set twice"},
		{"config.toml", "schema = 'config.v2'\nintensity = 'chill'", "config.v2"},
	} {
		s := withFiles(t, map[string]string{c.name: c.content})
		if err := errors.Join(s.Verify()...); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, c.want)
		}
		if len(s.Triggers()) < len(core.Triggers) {
			t.Errorf("%s: a core trigger went off", c.want)
		}
	}
}

func TestAFIFODoesNotStallLoading(t *testing.T) {
	root := withFiles(t, map[string]string{"README": ""}).Root
	for _, name := range []string{"config.toml", "packs"} {
		if err := syscall.Mkfifo(filepath.Join(root, Folder, name), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if s := Load(root); len(s.Problems) == 0 {
		t.Error("nothing was reported")
	}
}

func TestSwitchingOff(t *testing.T) {
	for config, want := range map[string]int{
		"schema_version = 'v2.0'\n[architect]\nintensity = ' CHILL'\ncheckpoint_minutes = 0\nnon_negotiables = ['a']": 17,
		`intensity = "strict"`:           len(core.Triggers),
		`disable = ["convention.sql-*"]`: len(core.Triggers) - 2,
	} {
		if s := withFiles(t, map[string]string{"config.toml": config}); len(s.Triggers()) != want || len(s.Verify()) > 0 {
			t.Errorf("%s: got %v, %v", config, triggerIDs(s), s.Verify())
		}
	}
}

func TestRootIsTheNearestProject(t *testing.T) {
	home := withFiles(t, map[string]string{"config.toml": ""}).Root
	t.Setenv("HOME", home)
	if err := os.MkdirAll(home+"/app/.git", 0o755); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]string{"/app/src/x": "/app", "/other/x": "/other/x"} {
		if got := Root(home + dir); got != home+want {
			t.Errorf("%s: got %s", dir, got)
		}
	}
}

// Each expectation is what Python's re.search gives.
func TestPythonPatterns(t *testing.T) {
	for _, c := range []struct {
		source, flags, text string
		want                bool
	}{
		{`\.env(?!\.example)`, "", ".env.example", false},
		{`(?<!not )(?<!un)tested`, "i", "it is TESTED", true},
		{`^b$`, "m", "a\nb\nc", true},
		{`a$`, "", "a\n", true},
		{`a\Z`, "", "a\n", false},
		{`(?P<q>['"])x(?P=q)`, "", `"x"`, true},
		{`^a{,2}b`, "", "aab", true},
		{`\bfertig\b`, "", "unüfertig", false},
		{`^\w+$`, "", "größe", true},
		{`[[a]b`, "", "[b", true},
		{`(?x) a \s b  # note`, "", "a b", true},
	} {
		if p := PythonPattern(c.source, c.flags); p.Match(c.text) != c.want || p.Err() != nil {
			t.Errorf("%s on %q: want %v (%v)", c.source, c.text, c.want, p.Err())
		}
	}
	if p := NewPattern(`(?<=é)b`); !slices.Equal(p.FindAll("éb éb", -1)[1], []int{6, 7}) {
		t.Error("offsets are not in bytes")
	}
}

func TestARunawayPatternIsReportedWithoutItsInput(t *testing.T) {
	p := NewPattern(`^(?=a)(a+)+$`)
	if p.Match(strings.Repeat("a", 80)+"!") || p.Err() == nil || strings.Contains(p.Err().Error(), "aaa") {
		t.Errorf("got %v", p.Err())
	}
}

func FuzzParse(f *testing.F) {
	f.Add(soundPack)
	f.Add(oldPack + `suppress_if_content_matches = '(?P<a>[]x]{,2})(?P=a)\Z'`)
	f.Fuzz(func(t *testing.T, data string) {
		p, err := Parse("p.toml", []byte(data))
		if p == nil && err == nil {
			t.Fatal("neither a pack nor an error")
		}
		if p != nil {
			p.verify()
		}
	})
}

func FuzzConfig(f *testing.F) {
	f.Add("intensity = 'chill'\ndisable = ['a*']\n[narrow.'convention.*']\npaths = ['src/**']")
	f.Fuzz(func(t *testing.T, data string) {
		c, err := parseConfig("config.toml", []byte(data))
		if err != nil && c.Intensity != Standard {
			t.Errorf("a broken file set the intensity: %v", err)
		}
		(&Set{Config: c}).Triggers()
	})
}
