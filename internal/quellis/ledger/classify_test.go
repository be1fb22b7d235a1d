package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/git-pkgs/gitignore"
	"pgregory.net/rapid"

	"example.com/crate/pkg/pack"
)

func TestClassify(t *testing.T) {
	r := NewRules(&pack.Set{Root: "/app"})
	for _, c := range []struct {
		script, output string
		exit           int
		want           string
	}{
		{"go test ./...", "ok  \ta\t0.1s", 0, "test-run passed false"},
		{"pytest -k slug", "1 failed in 1s", 1, "test-run failed true"},
		{"npm run lint && npm test", "Tests: 1 failed, 2 passed", 1, "lint passed false; test-run failed false"},
		{"npm run lint && npm test", "✖ 1 problem (1 error, 0 warnings)", 1, "lint failed false; test-run failed false"},
		{"npx tsc --noEmit | head", "a.ts(1,1): error TS2322: no", 0, "type-check failed false"},
		{"cargo build", "", 0, "build passed false"},
		{"cargo build >log 2>&1; true", "", 0, "build unknown false"},
		{"ruff check app/a.py", "All checks passed!", 0, "lint passed true"},
		{"echo make test; git status; ./run.sh", "", 0, ""},
	} {
		var got []string
		for _, run := range r.Classify(c.script, "/app", c.output, c.exit) {
			got = append(got, fmt.Sprint(run.Kind, " ", run.Outcome, " ", run.Narrow))
		}
		if strings.Join(got, "; ") != c.want {
			t.Errorf("%s: %q, want %q", c.script, got, c.want)
		}
	}
}

func TestSieveAgreesWithGitignore(t *testing.T) {
	join := func(least int, pieces ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), least, 4), func(parts []string) string { return strings.Join(parts, "") })
	}
	rapid.Check(t, func(t *rapid.T) {
		patterns := rapid.SliceOfN(join(0, "a", "b", ".c", "/", "*", "**/", "?", "[ab]", "!", `\a`, " ", "#"), 1, 5).Draw(t, "patterns")
		whole, s := gitignore.New(""), newSieve(patterns)
		whole.AddPatterns([]byte(strings.Join(patterns, "\n")), "")
		for _, rel := range rapid.SliceOfN(join(1, "a", "b", ".c", "a/b", "b/a"), 20, 20).Draw(t, "paths") {
			if s.match(rel, false) != whole.MatchPath(rel, false) {
				t.Fatalf("they differ on %q", rel)
			}
		}
	})
}

// The outputs were captured from the real compilers, linters and type checkers.
func TestRealCheckers(t *testing.T) {
	data, err := os.ReadFile("testdata/checkers.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	r := NewRules(&pack.Set{Root: "/app"})
	for line := range bytes.Lines(data) {
		var seen struct {
			Command, Output string
			Exit            int
			Want            Outcome
		}
		if err := json.Unmarshal(line, &seen); err != nil {
			t.Fatal(err)
		}
		for script, exit := range map[string]int{seen.Command: seen.Exit, seen.Command + " 2>&1 | cat": 0} {
			if runs := r.Classify(script, "/app", seen.Output, exit); len(runs) != 1 || runs[0].Outcome != seen.Want {
				t.Errorf("%s: %+v, want %s:\n%s", script, runs, seen.Want, seen.Output)
			}
		}
	}
}
