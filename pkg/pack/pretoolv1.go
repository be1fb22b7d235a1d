package pack

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"example.com/crate/internal/config"
)

const pretoolV1 = "pretool.v1"

// Flat is how a pretool.v1 trigger matches: by patterns over a call's flattened input.
type Flat struct {
	// Tool is a tool's exact name, or "" for any.
	Tool            string
	Match, Suppress Pattern
}

func parsePretoolV1(name string, data []byte) (*Pack, error) {
	var file struct {
		Version  string `toml:"schema_version"`
		Triggers []struct {
			ID       string    `toml:"id"`
			Type     Type      `toml:"type"`
			Reason   string    `toml:"block_reason"`
			Tool     string    `toml:"match_tool"`
			Match    string    `toml:"match_regex"`
			Suppress string    `toml:"suppress_if_content_matches"`
			Family   string    `toml:"path_family"`
			Examples []Example `toml:"example"`
		} `toml:"trigger"`
	}
	problem := config.Decode(name, data, &file)
	if problem != nil && config.Peek(name, data, &file) != nil {
		return nil, problem
	}
	p := &Pack{Path: name, Schema: pretoolV1}
	seen := map[string]bool{}
	for i, old := range file.Triggers {
		t := &Trigger{ID: old.ID, Type: cmp.Or(old.Type.lower(), NonNegotiable), Message: old.Reason, Examples: old.Examples}
		t.Flat = &Flat{old.Tool, PythonPattern(old.Match, "m"), PythonPattern(old.Suppress, "")}
		fault := ""
		switch {
		case old.ID == "" || old.Reason == "" || old.Match == "":
			fault = "it needs id, block_reason and match_regex"
		case t.Type != NonNegotiable && t.Type != Convention && t.Type != Evidence:
			fault = "type must be non-negotiable, convention or evidence"
		case seen[old.ID]:
			fault = "its id is used twice"
		}
		if fault != "" && problem == nil {
			problem = fmt.Errorf("%s: trigger %s: %s", name, t.label(i), fault)
		}
		seen[old.ID], t.ID = true, cmp.Or(t.ID, "unnamed")
		p.Triggers = append(p.Triggers, t)
	}
	return p, problem
}

func (f *Flat) verify(reason string) error {
	if n := utf8.RuneCountInString(reason); n > maxMessage {
		return fmt.Errorf("block_reason is %d characters; shorten it to %d", n, maxMessage)
	}
	return cmp.Or(f.Match.Compile(), f.Suppress.Compile())
}
