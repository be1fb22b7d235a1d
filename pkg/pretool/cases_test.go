package pretool

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

// TestCases runs calls as users meet them. The labels are a model's.
func TestCases(t *testing.T) {
	data, err := os.ReadFile("testdata/cases.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var c struct {
			ID, Expect, Why, Tool string
			Input                 json.RawMessage
			Files                 map[string]string
			Steps                 []struct {
				User, Say, Run, Output string
				Failed                 bool `json:"is_error"`
			}
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.ID, func(t *testing.T) {
			p := newProject(t, c.Files)
			for _, s := range c.Steps {
				switch {
				case s.User != "":
					p.row("user", s.User)
				case s.Say != "":
					p.row("assistant", []input{{"type": "text", "text": s.Say}})
				default:
					p.ran(s.Run, s.Output, s.Failed)
				}
			}
			v := p.call(c.Tool, json.RawMessage(strings.ReplaceAll(string(c.Input), "/home/dev", p.home)))
			if v.Block != (c.Expect == "block") || len(v.Warnings) > 0 {
				t.Errorf("want %s (%s), got %q %v", c.Expect, c.Why, v.Message, v.Warnings)
			}
		})
	}
}
