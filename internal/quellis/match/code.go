package match

import (
	"strings"

	"example.com/crate/internal/lex"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/shell"
)

// keepsCode reports whether the file has code, and the change leaves it as it is.
func keepsCode(f *change.File) bool {
	t := f.Texts()
	if strings.Contains(t.Before, shell.Unknown) || strings.Contains(t.After, shell.Unknown) {
		return false
	}
	before := codeOf(t.Before, f.Ext())
	return before != "" && before == codeOf(t.After, f.Ext())
}

// codeOf drops comments and blank lines. Indentation stays, since it can be code.
func codeOf(source, ext string) string {
	var bare, code strings.Builder
	at := 0
	for token := range lex.Tokens(source, ext) {
		if token.Kind == lex.Comment {
			bare.WriteString(source[at:token.Start])
			at = token.End
		}
	}
	bare.WriteString(source[at:])
	for line := range strings.Lines(bare.String()) {
		line = strings.TrimRight(line, " \t\r\n")
		if line != "" {
			code.WriteString(line + "\n")
		}
	}
	return code.String()
}
