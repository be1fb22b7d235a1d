package replay

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"example.com/crate/internal/text"
)

// Printer returns a function that writes each block to w, as a JSON line or for
// people under its transcript's name.
func Printer(w io.Writer, asJSON bool) func(Block) {
	if asJSON {
		enc := json.NewEncoder(w)
		enc.SetEscapeHTML(false)
		return func(b Block) { _ = enc.Encode(b) }
	}
	heading := ""
	return func(b Block) {
		if b.Transcript != heading {
			heading = b.Transcript
			fmt.Fprintln(w, text.Printable(heading))
		}
		when, what := "", "said"
		if !b.Time.IsZero() {
			when = b.Time.Local().Format(time.DateTime) + "  "
		}
		if b.Tool != "" {
			what = b.Tool
		}
		subject := fmt.Sprintf("%s: %.100s", what, strings.Join(strings.Fields(b.Subject), " "))
		fmt.Fprintf(w, "  %s%s\n    %s\n", when, text.Printable(subject), text.Printable(b.Message))
	}
}

// String sums up a replay.
func (t Totals) String() string {
	return fmt.Sprintf("would have blocked %d of %s and %d of %s",
		t.BlockedCalls, text.Count(t.Calls, "tool call"), t.BlockedTurns, text.Count(t.Turns, "turn ending"))
}
