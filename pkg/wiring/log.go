package wiring

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"example.com/crate/internal/quellis/memory/guardlog"
	"example.com/crate/internal/text"
)

// Log writes the project's latest blocks and suppressions to w, oldest first, as
// a table or as JSON lines; a limit of 0 means all. Remarks go to notes.
func Log(w, notes io.Writer, o Options, limit int, asJSON bool) error {
	project, err := o.project()
	if err != nil {
		return err
	}
	entries, skipped, err := guardlog.Read(project)
	if err != nil {
		return err
	}
	if skipped > 0 {
		say(notes, "left out %s that could not be read", text.Count(skipped, "line"))
	}
	if len(entries) == 0 {
		say(notes, "nothing has been blocked in %s", short(project))
	}
	if limit > 0 {
		entries = entries[max(0, len(entries)-limit):]
	}
	if !asJSON {
		return logTable(w, entries)
	}
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	for _, e := range entries {
		if err := enc.Encode(e); err != nil {
			return err
		}
	}
	return nil
}

func logTable(w io.Writer, entries []guardlog.Entry) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, e := range entries {
		when, what := e.Timestamp, "blocked"
		if t, err := time.Parse(time.RFC3339, when); err == nil {
			when = t.Local().Format(time.DateTime)
		}
		if e.Event == guardlog.Unchecked {
			what = "unchecked"
		} else if e.Event != guardlog.Blocked {
			what = "met"
		}
		match := fmt.Sprintf("%.80s", strings.Join(strings.Fields(e.Match), " "))
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", text.Printable(when), what, text.Printable(e.Trigger), text.Printable(match))
	}
	return table.Flush()
}
