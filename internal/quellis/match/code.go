package match

import (
	"slices"
	"strings"
	"unicode"

	"example.com/crate/internal/lex"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/shell"
	"example.com/crate/pkg/pack"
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

// changesOnly reports whether the code is the same before and after, once all that
// p matches is taken out. A new file that has no code yet is not counted.
func changesOnly(p *pack.Pattern, f *change.File) bool {
	t := f.Texts()
	if strings.Contains(t.Before, shell.Unknown) || strings.Contains(t.After, shell.Unknown) {
		return false
	}
	rest := func(source string) string {
		code := codeOf(source, f.Ext())
		var kept strings.Builder
		at := 0
		for _, found := range p.FindAll(code, -1) {
			kept.WriteString(code[at:found[0]])
			at = found[1]
		}
		return codeOf(kept.String()+code[at:], f.Ext())
	}
	return rest(t.Before) == rest(t.After) && (t.Before != "" || codeOf(t.After, f.Ext()) != "")
}

// onlyCreates reports whether a migration creates a table, and touches no table
// that it has not created by then.
func onlyCreates(rule *pack.Tables, f *change.File) bool {
	if strings.Contains(f.Texts().After, shell.Unknown) {
		return false
	}
	code := codeOf(f.Texts().After, f.Ext())
	name := func(found []int) string {
		notName := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
		words := append([]string{""}, strings.FieldsFunc(code[found[0]:found[1]], notName)...)
		return strings.ToLower(words[len(words)-1])
	}
	created := map[string]int{}
	for _, found := range slices.Backward(rule.Creates.FindAll(code, -1)) {
		created[name(found)] = found[0]
	}
	return len(created) > 0 && !slices.ContainsFunc(rule.Touches.FindAll(code, -1), func(found []int) bool {
		at, ok := created[name(found)]
		return !ok || at > found[0]
	})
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
