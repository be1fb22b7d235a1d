package run

import (
	"strings"
	"testing"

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
		lower := []byte(strings.ToLower(output))
		got := hints(lower, all)
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0], want)) {
			t.Errorf("%q gives %q, want %q", output, got, want)
		}
		if got := hints(lower, nil); len(got) > 0 {
			t.Errorf("%q is blamed on a guarantee that wasn't applied", output)
		}
	}
}
