package ledger

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"example.com/crate/pkg/pack"
)

// outcome judges the script's last command that gives evidence.
func outcome(r *Rules, command, output string, exit int) Outcome {
	s := r.parse(command, "/app")
	for _, a := range slices.Backward(s.actions) {
		if a.evidence != nil && !slices.Contains(sideKinds[:], a.evidence.Kind) {
			got, _ := r.judge(a.evidence, &a.position, s, output, exit)
			return got
		}
	}
	return ""
}

// The outputs were captured from the real runners, less most of their stack traces.
func TestRealRunners(t *testing.T) {
	data, err := os.ReadFile("testdata/runners.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	r := NewRules(&pack.Set{})
	for line := range bytes.Lines(data) {
		var run struct {
			Command, Output string
			Exit            int
			Want            Outcome
		}
		if err := json.Unmarshal(line, &run); err != nil {
			t.Fatal(err)
		}
		check := func(command, output string, exit int, exact bool) {
			got := outcome(r, command, output, exit)
			if (got == Passed) != (run.Want == Passed) || exact && got != run.Want {
				t.Errorf("%s (as %s): %q, want %s:\n%s", run.Command, command, got, run.Want, output)
			}
		}
		if run.Want == "none" {
			run.Want = ""
		}
		check(run.Command, run.Output, run.Exit, true)
		check(run.Command+" 2>&1 | cat", run.Output, 0, false)
		lines := strings.SplitAfter(run.Output, "\n")
		check(run.Command+" 2>&1 | tail -20", strings.Join(lines[max(0, len(lines)-21):], ""), 0, false)
		if run.Want != "" && !strings.HasPrefix(run.Command, "sqlite3") {
			check("make test | cat", run.Output, 0, false)
			check("make test", run.Output, run.Exit, false)
		}
	}
}

func TestOutcome(t *testing.T) {
	r := NewRules(&pack.Set{})
	for _, c := range []struct {
		command, output string
		exit            int
		want            Outcome
	}{
		{"pytest >/dev/null", "", 0, Passed},
		{"pytest >/dev/null || true", "", 0, Unknown},
		{"pytest >/dev/null; ls", "", 0, Unknown},
		{"set -e; pytest >/dev/null; ls", "", 0, Passed},
		{"true || pytest", "", 0, Unknown},
		{"pytest >/dev/null && echo yes || echo no", "no\n", 0, Failed},
		{"pytest >/dev/null && echo yes || echo no", "yes\n", 0, Passed},
		{"pytest | grep FAILED", "", 1, Unknown},
		{"pytest | tail -0; echo rc=$?", "rc=0", 0, Unknown},
		{"go test ./...", "ok  \ta\t0.1s\n", 137, Failed},
		{"go test ./...; git push", "ok  \ta\t0.1s\n... [9000 characters truncated] ...", 1, Failed},
		{"pytest; sed -i s/a/b/ x.py; pytest", "1 failed, 2 passed in 1s\n3 passed in 1s", 0, Passed},
		{"pytest a; pytest b", "1 failed, 2 passed in 1s\n3 passed in 1s", 0, Failed},
		{"npm test", "batch: 1 ok, 2 failed\n" + strings.Repeat("log line\n", 200) + "Tests: 4 passed, 4 total", 0, Passed},
		{"python test_a.py", "", 0, Empty},
		{"npm install jest", "added 3 packages", 0, ""},
		{"./deploy.sh", "OK", 0, ""},
		{"gh pr checks", "unit\tpass\t1m\ne2e\tpending\t0", 8, Empty},
	} {
		if got := outcome(r, c.command, c.output, c.exit); got != c.want {
			t.Errorf("%s: %q, want %q", c.command, got, c.want)
		}
	}
}

func FuzzJudge(f *testing.F) {
	f.Add("go test ./... 2>&1 | tail -3 && echo ok || echo $?", "ok  \ta\t0.1s\n\x1b[31mFAIL\r", 0)
	f.Add("set -e; git stash; grep -r key . > f; psql -c 'select a from b'", "a:b", 1)
	r := NewRules(&pack.Set{})
	f.Fuzz(func(t *testing.T, command, output string, exit int) {
		if got := outcome(r, command, output, exit); !slices.Contains([]Outcome{"", Passed, Failed, Empty, Unknown}, got) {
			t.Fatalf("outcome %q", got)
		}
	})
}
