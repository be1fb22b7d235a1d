package gobuild

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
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

func addText(s store, action, output, text string) (path string, err error) {
	return s.add(action, output, int64(len(text)), func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

const (
	getLine = `{"ID": 1, "Command": "get", "ActionID": "qrs="}` // aabb
	putLine = `{"ID": 2, "Command": "put", "ActionID": "qrs=", "OutputID": "7v8=", "BodySize": 3}`
)

func TestOwnEntriesComeFirstAndTheHostIsNeverWritten(t *testing.T) {
	own, host := t.TempDir(), t.TempDir()
	if _, err := addText(store(host), "aabb", "ccdd", "host"); err != nil {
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
		if _, err := addText(host, "aabb", "ccdd", "host"); err != nil {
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
		path, err := addText(own, id, id, "")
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

func TestABodyOfAnySizeIsStoredOnceAndReadToItsEnd(t *testing.T) {
	const piece = pieceSize / 4 * 3
	for _, size := range []int{0, 1, 2, 3, piece - 1, piece, piece + 1, 3*piece + 2} {
		body := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(body)
		put := fmt.Sprintf(`{"Command": "put", "ActionID": "qrs=", "OutputID": "7v8=", "BodySize": %d}`, size)
		if size > 0 {
			encoded, _ := json.Marshal(body)
			put += "\n\n" + string(encoded)
		}
		answers := converse(t, t.TempDir(), t.TempDir(), put, put, getLine)
		if got, err := os.ReadFile(answers[2].DiskPath); err != nil || !bytes.Equal(got, body) {
			t.Errorf("%d bytes came back as %d: %v", size, len(got), err)
		}
		// A store that can't be written must not leave the body to be taken for a request.
		answers = converse(t, os.DevNull, t.TempDir(), put, getLine)
		if answers[0].Err == "" || !answers[1].Miss {
			t.Errorf("%d bytes with no store: %+v", size, answers)
		}
	}
}
