package gitconfig

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// Remove returns data without the given entries, which came from Parse(data)
// and are in its order. Comments and layout stay.
func Remove(data []byte, entries []Entry) []byte {
	var out []byte
	from := 0
	for _, e := range entries {
		out = bytes.TrimRight(append(out, data[from:e.Start]...), " \t")
		if len(out) > 0 && out[len(out)-1] != '\n' {
			out = append(out, '\n') // it shared a line with its section's header
		}
		from = e.End
	}
	return append(out, data[from:]...)
}

// Append returns data, which must parse, with the entries added at its end. It
// writes as git does, with no needless header or quotes: many build tools read
// the file with a parser for simple INI files.
func Append(data []byte, entries []Entry) []byte {
	out, header := bytes.Clone(data), ""
	for _, e := range entries {
		// After a backslash, one line end only continues the last value.
		for len(out) > 0 && (out[len(out)-1] != '\n' || bytes.HasSuffix(out, []byte("\\\n")) || bytes.HasSuffix(out, []byte("\\\r\n"))) {
			out = append(out, '\n')
		}
		section, subsection, line := e.Parts()
		if strings.Count(e.Key, ".") > 1 {
			section += " " + Quote(subsection)
		}
		if section != header {
			header, out = section, fmt.Appendf(out, "[%s]\n", section)
		}
		if strings.ContainsFunc(e.Value, func(r rune) bool { return r <= ' ' || strings.ContainsRune(`"\#;`, r) }) {
			e.Value = Quote(e.Value)
		}
		if !e.Bare {
			line += " = " + e.Value
		}
		out = fmt.Appendf(out, "\t%s\n", line)
	}
	return out
}

// Quote writes any text as a value or a subsection.
func Quote(text string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(text) + `"`
}

// Repair returns now with the settings that count made as they were in
// before. It reports false if that takes the whole of the old file.
func Repair(before, now string, counts func(Entry) bool) (string, bool) {
	repaired, ok := repair(before, now, counts)
	// With nothing else changed, the old bytes are the tidier result.
	others, readable := ChangedKeys(before, repaired)
	return repaired, ok && (repaired == now || len(others) > 0 || !readable)
}

// Restore returns now with the settings of those keys as they are in before. It
// reports false if now is not git config.
func Restore(before, now string, keys []string) (string, bool) {
	return repair(before, now, func(e Entry) bool { return slices.Contains(keys, e.Key) })
}

func repair(before, now string, counts func(Entry) bool) (string, bool) {
	was, _ := Parse([]byte(before))
	is, err := Parse([]byte(now))
	if err != nil {
		return "", false
	}
	remove, add := differences(was, is, counts)
	repaired := Append(Remove([]byte(now), remove), add)
	if is, err = Parse(repaired); err != nil {
		return "", false
	}
	remove, add = differences(was, is, counts)
	return string(repaired), len(remove)+len(add) == 0
}

// ChangedKeys lists the keys whose values differ. It reports false if a text is not git config.
func ChangedKeys(before, now string) (keys []string, ok bool) {
	was, wasErr := Parse([]byte(before))
	is, isErr := Parse([]byte(now))
	if wasErr != nil || isErr != nil {
		return nil, false
	}
	remove, add := differences(was, is, func(Entry) bool { return true })
	for _, e := range append(remove, add...) {
		keys = append(keys, e.Key)
	}
	return slices.Compact(slices.Sorted(slices.Values(keys))), true
}

// Values lists what the text of a config file gives a key.
func Values(text, key string) (values []string) {
	entries, _ := Parse([]byte(text))
	for _, e := range entries {
		if e.Key == key {
			values = append(values, e.Value)
		}
	}
	return values
}

// differences gives the entries to remove from is, and those to add at its
// end, for each key that counts to have its old values in their old order.
func differences(was, is []Entry, counts func(Entry) bool) (remove, add []Entry) {
	missing := map[string][]Entry{}
	for _, e := range was {
		if counts(e) {
			missing[e.Key] = append(missing[e.Key], e)
		}
	}
	for _, e := range is {
		if want := missing[e.Key]; len(want) > 0 && want[0].Value == e.Value && want[0].Bare == e.Bare {
			missing[e.Key] = want[1:]
		} else if counts(e) {
			remove = append(remove, e)
		}
	}
	for _, e := range was {
		if want := missing[e.Key]; len(want) > 0 && want[0] == e {
			add, missing[e.Key] = append(add, e), want[1:]
		}
	}
	return remove, add
}
