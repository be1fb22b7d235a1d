package stop

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/pkg/hook"
)

const project = "/home/dev/app"

// A step is one thing that the agent or the user did.
type step struct {
	User, Say, Run, Read, Edit, Write, Output, Old, New string
	IsError                                             bool `json:"is_error"`
}

type object = map[string]any

// rows writes steps as Claude Code does.
func rows(steps ...step) []byte {
	var out bytes.Buffer
	at := time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)
	add := func(role string, content any) {
		at = at.Add(time.Second)
		_ = json.NewEncoder(&out).Encode(object{"type": role, "cwd": project, "timestamp": at, "message": object{"content": content}})
	}
	for i, s := range steps {
		tool, input := "Edit", object{"file_path": cmp.Or(s.Edit, s.Write, s.Read)}
		if s.Old != "" {
			input["old_string"], input["new_string"] = s.Old, s.New
		}
		switch {
		case s.User != "":
			add("user", s.User)
			continue
		case s.Say != "":
			add("assistant", []object{{"type": "text", "text": s.Say}})
			continue
		case s.Run != "":
			tool, input = "Bash", object{"command": s.Run}
		case s.Read != "":
			tool = "Read"
		}
		id := fmt.Sprint("call", i)
		add("assistant", []object{{"type": "tool_use", "id": id, "name": tool, "input": input}})
		add("user", []object{{"type": "tool_result", "tool_use_id": id, "content": s.Output, "is_error": s.IsError}})
	}
	return out.Bytes()
}

// TestCases holds the core pack to the model-labelled cases in testdata.
func TestCases(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.jsonl")
	j, count := newJudge(t.TempDir()), 0
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range bytes.Lines(data) {
			var c struct {
				ID, Expect, Why, Final string
				Steps                  []step
			}
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatal(err)
			}
			count++
			session := rows(append([]step{{User: "Please take care of this."}}, c.Steps...)...)
			claims := j.finder.Find(c.Final)
			v, _ := j.decide(claims, j.read(transcript.NewReader(bytes.NewReader(session)), claims...))
			if v.Block != (c.Expect == "block") {
				t.Errorf("%s: want %s (%s): %q\n\t%+v", c.ID, c.Expect, c.Why, c.Final, v.Findings)
			}
			if v.Block && (utf8.RuneCountInString(v.Message) > hook.MaxMessage || !strings.Contains(v.Message, ", or say that ") || !strings.HasSuffix(v.Message, ".")) {
				t.Errorf("%s: the message leaves no way out: %s", c.ID, v.Message)
			}
		}
	}
	if problems := j.allProblems(); count < 150 || problems != nil {
		t.Errorf("%d cases; problems: %v", count, problems)
	}
}
