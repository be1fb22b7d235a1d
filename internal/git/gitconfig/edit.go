package gitconfig

import (
	"bytes"
	"fmt"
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

// Append returns data, which must parse, with the entries added at its end.
func Append(data []byte, entries []Entry) []byte {
	out := bytes.Clone(data)
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, e := range entries {
		// After a backslash, one line end only continues the last value.
		for len(out) > 0 && (out[len(out)-1] != '\n' || bytes.HasSuffix(out, []byte("\\\n")) || bytes.HasSuffix(out, []byte("\\\r\n"))) {
			out = append(out, '\n')
		}
		section, subsection, name := e.Parts()
		if strings.Count(e.Key, ".") > 1 {
			section += ` "` + quote.Replace(subsection) + `"`
		}
		out = fmt.Appendf(out, "[%s]\n\t%s", section, name)
		if !e.Bare {
			out = fmt.Appendf(out, ` = "%s"`, quote.Replace(e.Value))
		}
		out = append(out, '\n')
	}
	return out
}
