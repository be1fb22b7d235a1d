package gobuild

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"
)

// converse sends the lines, and returns the answers that follow the greeting.
func converse(t *testing.T, own, host string, lines ...string) (answers []response) {
	t.Helper()
	var out bytes.Buffer
	if err := Serve(strings.NewReader(strings.Join(lines, "\n\n")+"\n"), &out, own, host); err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(&out); decoder.More(); {
		var answer response
		if err := decoder.Decode(&answer); err != nil {
			t.Fatal(err)
		}
		answers = append(answers, answer)
	}
	return answers[1:]
}

const (
	getLine = `{"ID": 1, "Command": "get", "ActionID": "qrs="}` // aabb
	putLine = `{"ID": 2, "Command": "put", "ActionID": "qrs=", "OutputID": "7v8=", "BodySize": 3}`
)

func TestOwnEntriesComeFirstAndTheHostIsNeverWritten(t *testing.T) {
	own, host := t.TempDir(), t.TempDir()
	if _, err := store(host).add("aabb", "ccdd", []byte("host")); err != nil {
		t.Fatal(err)
	}
	answers := converse(t, own, host, getLine, putLine, `"b3du"`, getLine)
	for i, want := range []string{"host", "own", "own"} {
		if got, _ := os.ReadFile(answers[i].DiskPath); string(got) != want {
			t.Errorf("answer %d leads to %q, want %q: %+v", i, got, want, answers[i])
		}
	}
	if found, _ := store(host).find("aabb"); found.size != 4 {
		t.Errorf("the host's entry became %+v", found)
	}
}

func TestDamageIsAMiss(t *testing.T) {
	for name, damage := range map[string]func(s store) error{
		"short output":   func(s store) error { return os.Truncate(s.path("ccdd", "d"), 1) },
		"missing output": func(s store) error { return os.Remove(s.path("ccdd", "d")) },
		"short entry":    func(s store) error { return os.Truncate(s.path("aabb", "a"), 9) },
	} {
		host := store(t.TempDir())
		if _, err := host.add("aabb", "ccdd", []byte("host")); err != nil {
			t.Fatal(err)
		}
		if err := damage(host); err != nil {
			t.Fatal(err)
		}
		if answer := converse(t, t.TempDir(), string(host), getLine)[0]; !answer.Miss || answer.ID != 1 {
			t.Errorf("%s: %+v", name, answer)
		}
	}
}

func TestTrimDropsOnlyWhatWentUnused(t *testing.T) {
	own, old := store(t.TempDir()), time.Now().Add(-2*keepUnused)
	for _, id := range []string{"aabb", "ccdd"} {
		path, err := own.add(id, id, nil)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = os.Chtimes(path, old, old), os.Chtimes(own.path(id, "a"), old, old)
	}
	converse(t, string(own), t.TempDir(), getLine, `{"ID": 2, "Command": "close"}`)
	_, used := own.find("aabb")
	_, unused := own.find("ccdd")
	if !used || unused {
		t.Errorf("kept the used entry: %v; kept the unused one: %v", used, unused)
	}
}
