package match

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
)

// Flat tries a pretool.v1 trigger as the first Quellis did, and returns the text
// that it searched. The edits of a tool that it did not know, such as
// apply_patch, are tried as the Write or Edit that they amount to.
func Flat(f *pack.Flat, call *hook.Call) (searched string, matched, suppressed bool) {
	for _, input := range flatInputs(f.Tool, call) {
		text := fields(input, "command", "file_path", "path", "content", "pattern", "url") + sortedJSON(input)
		if !f.Match.Match(text) {
			continue
		}
		searched, matched = text, true
		marked := strings.TrimSuffix(fields(input, "content", "new_string", "command"), "\n")
		if !f.Suppress.Match(marked) {
			return searched, true, false
		}
	}
	return searched, matched, matched
}

func flatInputs(tool string, call *hook.Call) (inputs []json.RawMessage) {
	if tool == "" || tool == call.Tool || tool == call.CommonTool() {
		return []json.RawMessage{call.Input}
	}
	if call.Tool != "apply_patch" {
		return nil
	}
	add := func(input map[string]string) {
		data, _ := json.Marshal(input) // strings always encode
		inputs = append(inputs, data)
	}
	for _, e := range call.Edits {
		if e.Content != nil && tool == "Write" {
			add(map[string]string{"file_path": e.Path, "content": *e.Content})
		}
		if len(e.Replacements) > 0 && tool == "Edit" {
			var old, text strings.Builder
			for _, r := range e.Replacements {
				old.WriteString(r.Old)
				text.WriteString(r.New)
			}
			add(map[string]string{"file_path": e.Path, "old_string": old.String(), "new_string": text.String()})
		}
	}
	return inputs
}

// fields gives the named strings of a tool's input, each with a line end.
func fields(input json.RawMessage, names ...string) string {
	var all map[string]json.RawMessage
	_ = json.Unmarshal(input, &all) // input that is no object has no fields
	var b strings.Builder
	for _, name := range names {
		var value string
		if json.Unmarshal(all[name], &value) == nil && value != "" {
			b.WriteString(value + "\n")
		}
	}
	return b.String()
}

// sortedJSON spells input as Python's json.dumps(input, sort_keys=True) does,
// since that is the text that existing patterns were written against.
func sortedJSON(input json.RawMessage) string {
	dec := json.NewDecoder(bytes.NewReader(input))
	dec.UseNumber()
	var value any
	if dec.Decode(&value) != nil {
		return "{}"
	}
	var b strings.Builder
	dump(&b, value)
	return b.String()
}

func dump(b *strings.Builder, value any) {
	comma := func(i int) {
		if i > 0 {
			b.WriteString(", ")
		}
	}
	switch v := value.(type) {
	case nil:
		b.WriteString("null")
	case map[string]any:
		b.WriteByte('{')
		for i, key := range slices.Sorted(maps.Keys(v)) {
			comma(i)
			dump(b, key)
			b.WriteString(": ")
			dump(b, v[key])
		}
		b.WriteByte('}')
	case []any:
		b.WriteByte('[')
		for i, item := range v {
			comma(i)
			dump(b, item)
		}
		b.WriteByte(']')
	case string:
		b.WriteByte('"')
		for _, unit := range utf16.Encode([]rune(v)) {
			switch i := strings.IndexRune("\"\\\n\r\t\b\f", rune(unit)); {
			case i >= 0:
				b.WriteString(`\` + `"\nrtbf`[i:i+1])
			case unit < ' ' || unit > '~':
				fmt.Fprintf(b, `\u%04x`, unit)
			default:
				b.WriteByte(byte(unit))
			}
		}
		b.WriteByte('"')
	default:
		fmt.Fprint(b, v)
	}
}
