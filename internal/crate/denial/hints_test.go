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
		"==45==LeakSanitizer has encountered a fatal error.":                        "detect_leaks=0",
		"strace: ptrace(PTRACE_TRACEME, ...): Operation not permitted":              "debuggers",
		"bwrap: Creating new namespace failed: Operation not permitted":             "namespaces",
		"tar: a: Cannot change ownership to uid 5, gid 0: Operation not permitted":  "--no-same-owner",
		"write udp 127.0.0.1:4000->127.0.0.1:4001: sendto: permission denied":       "UDP",
		"sh: 1: kill: No such process\nchmod: /etc/passwd: Operation not permitted": "",
		"ERROR: LeakSanitizer: detected memory leaks":                               "",
	} {
		got := Hints([]byte(output), all)
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0].Advice, want)) {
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
