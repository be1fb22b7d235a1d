package report

import (
	"bytes"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"

	"example.com/crate/internal/document"
)

// WriteJSON writes the report as a document. It also escapes what JSON need not, but a
// terminal or an editor would act on, such as a change in the direction of text.
func (d *Day) WriteJSON(w io.Writer) error {
	var plain, escaped bytes.Buffer
	if err := document.Write(&plain, &d.Report); err != nil {
		return err
	}
	for _, r := range plain.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	_, err := escaped.WriteTo(w)
	return err
}
