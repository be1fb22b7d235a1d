package history

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"example.com/crate/internal/document"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
)

// WriteJSON prints entries as a Log.
func WriteJSON(w io.Writer, entries iter.Seq[Entry]) error {
	return document.Write(w, Log{LogSchema, slices.AppendSeq([]Entry{}, entries)})
}

// WriteTable prints a line for each entry, as it comes, and counts them.
func WriteTable(w io.Writer, entries iter.Seq[Entry], withWorkspace bool) (n int, err error) {
	const row = "%-24s  %-12s  %6s  %-10s  %-8s  %-9s  %s\n"
	userHome := paths.Home()
	for e := range entries {
		n++
		if n == 1 {
			fmt.Fprintf(w, row, "RUN", "STARTED", "TOOK", "STATUS", "PROFILE", "CHANGES", "COMMAND")
		}
		status, took, changes, command := string(e.Status), "-", "-", commandLine(e)
		if e.Outcome != nil {
			took, changes = duration(e.DurationMS), counts(e.Changes)
			if e.Status == record.Exited {
				status = fmt.Sprint("exit ", e.ExitCode)
			}
		}
		var notes []string
		if withWorkspace && e.Workspace != "" {
			notes = append(notes, "in "+paths.Shorten(e.Workspace, userHome))
		}
		if e.Outcome != nil && e.Denials > 0 {
			notes = append(notes, text.Count(e.Denials, "denial"))
		}
		if e.Unapplied && e.Status != Running {
			notes = append(notes, "not applied")
		}
		if len(notes) > 0 {
			command += "  (" + strings.Join(notes, ", ") + ")"
		}
		_, err := fmt.Fprintf(w, row, e.ID, e.Started.Local().Format("Jan _2 15:04"), took,
			text.Printable(status), text.Printable(cmp.Or(e.Profile, "-")), changes, text.Printable(command))
		if err != nil {
			return n, err
		}
	}
	return n, nil
}

func commandLine(e Entry) string {
	line := cmp.Or(e.Label, text.ShellLine(e.Command))
	if short := fmt.Sprintf("%.80s", line); short != line {
		return short + "..."
	}
	return cmp.Or(line, "-")
}

func duration(ms int64) string {
	switch d := time.Duration(ms) * time.Millisecond; {
	case d < time.Second:
		return fmt.Sprintf("%dms", ms)
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	default:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
}

func counts(c record.Counts) string {
	var parts []string
	for i, n := range []int{c.Created, c.Modified, c.Deleted} {
		if n > 0 {
			parts = append(parts, fmt.Sprintf("%c%d", "+~-"[i], n))
		}
	}
	return cmp.Or(strings.Join(parts, " "), "-")
}
