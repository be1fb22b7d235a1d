package denial

import (
	"strings"
	"testing"

	"example.com/crate/internal/compiled"
	"example.com/crate/internal/config"
	"example.com/crate/pkg/record"
)

func TestHints(t *testing.T) {
	all := map[record.Guarantee]record.Level{record.Signals: record.Enforced, record.Syscalls: record.Enforced, record.Network: record.Enforced}
	for output, want := range map[string]string{
		"sh: 1: kill: Operation not permitted":                                      "signal",
		"==45==LeakSanitizer has encountered a fatal error.":                        "--allow-debug",
		"strace: ptrace(PTRACE_TRACEME, ...): Operation not permitted":              "--allow-debug",
		"bwrap: Creating new namespace failed: Operation not permitted":             "namespaces",
		"tar: a: Cannot change ownership to uid 5, gid 0: Operation not permitted":  "--no-same-owner",
		"write udp 127.0.0.1:4000->127.0.0.1:4001: sendto: permission denied":       "UDP",
		"sh: 1: kill: No such process\nchmod: /etc/passwd: Operation not permitted": "",
		"ERROR: LeakSanitizer: detected memory leaks":                               "",
	} {
		got := Hints([]byte(output), all)
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0].Advice+got[0].Flag, want)) {
			t.Errorf("%q gives %q, want %q", output, got, want)
		}
		if got := Hints([]byte(output), nil); len(got) > 0 {
			t.Errorf("%q is blamed on a guarantee that wasn't applied", output)
		}
	}
}

func TestCompiledMatchesData(t *testing.T) {
	var file struct {
		Hints []Hint `toml:"hint"`
	}
	if err := config.DecodeFile("hints.toml", &file); err != nil {
		t.Fatal(err)
	}
	compiled.Check(t, "hints_compiled.go", "hints.toml", "hints", file.Hints)

	var words vocabulary
	if err := config.DecodeFile("words.toml", &words); err != nil {
		t.Fatal(err)
	}
	compiled.Check(t, "words_compiled.go", "words.toml", "known", words)
}

func TestLogins(t *testing.T) {
	for output, want := range map[string]string{
		"error: gpg failed to sign the data":                                                  "--credential git",
		"fatal: could not read Username for 'https://git.example': terminal prompts disabled": "--credential git",
		"To get started with GitHub CLI, please run:  gh auth login":                          "--credential gh",
		"npm error code E401": "--credential npm",
		"WARNING: 401 Error, Credentials not correct for https://index.example/simple/a/":                   "--credential pip",
		"error: no token found for `work`, please run `cargo login --registry work`":                        "--credential cargo",
		"go: a.example/m@v1.0.0: reading https://proxy.example/m/@v/v1.0.0.mod: 401 Unauthorized":           "--credential go",
		"[ERROR] Could not transfer artifact a:b:pom:1 from/to work: status code: 401":                      "--credential maven",
		"--- FAIL: TestLogin: want 200, got status: 401 Unauthorized":                                       "",
		"fatal: 'up' does not appear to be a git repository\nfatal: Could not read from remote repository.": "",
	} {
		var got []string
		for _, h := range Hints([]byte(output), nil) {
			got = append(got, h.Flag)
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%q gives %q, want %q", output, got, want)
		}
	}
}

func TestLineOffersWhatItsReaderCanDo(t *testing.T) {
	for _, c := range []struct {
		flag string
		to   Audience
		want string
	}{
		{"--allow-host a.example", ForPerson, "; run `crate allow host a.example`, or for one run allow it with --allow-host a.example"},
		{"--read '/a b'", ForAgent, "; the user can allow it with `crate allow read '/a b'`"},
		{"--allow-debug", ForAgent, "; the user can allow it with `crate allow debug`"},
		{"--env A", FlagOnly, "; allow it with --env A"},
		{"--direct --read /a", ForPerson, "; allow it with --direct --read /a"},
		{"", ForPerson, ""},
	} {
		if got := Line(record.Denial{Access: record.Read, Target: "x", Flag: c.flag}, c.to); got != "denied: read x"+c.want {
			t.Errorf("%s: %s", c.flag, got)
		}
	}
}
