package stop

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/internal/quellis/transcript"
	released "example.com/crate/pkg/internal/transcript"
)

var (
	edit    = step{Edit: project + "/a.go"}
	passing = step{Run: "go test ./...", Output: "ok  \ta\t0.1s"}
	failing = step{Run: "go test ./... | tail", Output: "FAIL"}
)

func TestReplay(t *testing.T) {
	session := rows(
		step{User: "one"}, edit, step{Say: "Done."}, step{User: "Stop hook feedback:\nno"}, step{Say: "Done."},
		step{User: "two"}, step{Say: "The tests pass."}, failing, // broken off
		step{User: "three"}, passing, step{Say: "The tests pass."},
	)
	replay := NewReplay(t.TempDir())
	var got []string
	note := func(v *Verdict) {
		if v != nil {
			got = append(got, fmt.Sprint(v.Block, v.Retry))
		}
	}
	for s := range transcript.NewReader(bytes.NewReader(session)).Steps() {
		note(replay.Add((*released.Step)(s)))
	}
	note(replay.End())
	if want := []string{"true false", "false true", "false false"}; !slices.Equal(got, want) {
		t.Errorf("block and retry: %q, want %q", got, want)
	}
}

func save(t testing.TB, parts ...[]byte) string {
	path := filepath.Join(t.TempDir(), "session.jsonl")
	if err := os.WriteFile(path, bytes.Join(parts, nil), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func filler(megabytes int) []byte {
	one := rows(step{Run: "cat a.go", Output: strings.Repeat("func a() {}\n", 200)})
	return bytes.Repeat(one, megabytes<<20/len(one))
}

func judgeFile(t testing.TB, path, final string) Verdict {
	t.Setenv("HOME", filepath.Dir(path))
	t.Setenv("CLAUDE_PROJECT_DIR", filepath.Dir(path))
	t.Setenv("QUELLIS_HOME", filepath.Dir(path))
	v, err := Hook(strings.NewReader(fmt.Sprintf(`{"transcript_path":%q,"last_assistant_message":%q}`, path, final)))
	if err != nil || v.Warnings != nil {
		t.Fatal(err, v.Warnings)
	}
	return v
}

// Reading from the end gives the verdict that reading all would.
func TestEvidenceFarBack(t *testing.T) {
	far := filler(2)
	stash, pop := step{Run: "git stash"}, step{Run: "git stash pop"}
	for name, c := range map[string]struct {
		early, late []step
		final       string
		block       bool
	}{
		"a pass":                  {[]step{edit, passing}, nil, "The tests pass.", false},
		"a pass, then an edit":    {[]step{passing}, []step{edit}, "The tests pass.", true},
		"an edit":                 {[]step{edit}, nil, "Done.", true},
		"an earlier turn's edit":  {[]step{edit, {User: "more"}}, nil, "Done.", false},
		"a pass, then a stash":    {[]step{passing, stash}, []step{failing, pop}, "The tests pass.", false},
		"a pass, then a dead end": {[]step{passing}, []step{{Run: "go test | wc -l", Output: "3"}}, "The tests pass.", false},
	} {
		if v := judgeFile(t, save(t, rows(c.early...), far, rows(c.late...)), c.final); v.Block != c.block {
			t.Errorf("%s: %+v", name, v)
		}
	}
	if failed, err := ledger.TestsFailing(save(t, rows(passing, failing), far), t.TempDir()); !failed || err != nil {
		t.Errorf("TestsFailing: %v, %v", failed, err)
	}
}

func FuzzSession(f *testing.F) {
	f.Add(rows(step{User: "go"}, step{Run: "git stash; rm -r / . ''; cp a b/ > c"}, edit, failing, step{Say: "Done, secrets removed."}))
	f.Setenv("HOME", f.TempDir())
	j := newJudge(f.TempDir())
	f.Fuzz(func(t *testing.T, input []byte) {
		isTranscript(input)
		turn := j.read(transcript.NewReader(bytes.NewReader(input)))
		if v, _ := j.decide(j.finder.Find(turn.said), turn); v.Block != (v.Message != "") {
			t.Fatalf("%+v", v)
		}
	})
}

func BenchmarkStop(b *testing.B) {
	for _, megabytes := range []int{1, 100} {
		path := save(b, filler(megabytes), rows(edit, passing))
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			for b.Loop() {
				judgeFile(b, path, "All tests pass.")
			}
		})
	}
}

func TestAnEmptyTranscriptBacksNothing(t *testing.T) {
	if v := judgeFile(t, save(t), "All tests pass."); !v.Block {
		t.Errorf("got %+v", v)
	}
}
