package match

import (
	"slices"
	"strings"

	"example.com/crate/internal/lex"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/shell"
	"example.com/crate/pkg/pack"
)

// anyComment tries p on each comment. Comments on adjoining lines are one, and
// a docstring counts.
func anyComment(p *pack.Pattern, source, ext string) bool {
	var block strings.Builder
	flush := func() bool {
		defer block.Reset()
		return block.Len() > 0 && p.Match(block.String())
	}
	end := 0
	// An edit's text may start inside a comment, or be for a language that mixes
	// styles, so a line that opens like a comment is taken for one.
	for line := range strings.Lines(source) {
		line = strings.TrimLeft(line, " \t"+shell.Unknown)
		if slices.ContainsFunc([]string{"//", "#", "--", "* ", ";", "% "}, func(opener string) bool { return strings.HasPrefix(line, opener) }) {
			block.WriteString(line)
		} else if flush() {
			return true
		}
	}
	if flush() {
		return true
	}
	for t := range lex.Tokens(source, ext) {
		if t.Kind != lex.Comment && len(t.Quote) != 3 {
			continue
		}
		if gap := source[end:t.Start]; strings.TrimLeft(strings.TrimPrefix(gap, "\n"), " \t") != "" && flush() {
			return true
		}
		block.WriteString(t.Text + "\n")
		end = t.End
	}
	return flush()
}

// addsValue reports whether a matching template has an unsafe value more often
// than before. Editing around one that was there is not adding it.
func addsValue(rule *pack.Template, f *change.File) bool {
	gained, lost := f.Templates()
	counts := map[string]int{}
	countValues(rule, gained, counts, +1)
	if len(counts) == 0 {
		return false
	}
	countValues(rule, lost, counts, -1)
	for _, n := range counts {
		if n > 0 {
			return true
		}
	}
	return false
}

func countValues(rule *pack.Template, templates []change.Template, counts map[string]int, step int) {
	for _, t := range templates {
		if !hasKeyword(rule.Keywords, t.Text) {
			continue
		}
		if rule.Before.IsSet() && !rule.Before.Match(t.Before) {
			continue
		}
		var text strings.Builder
		var unsafe []string
		end := 0
		for _, hole := range t.Holes {
			text.WriteString(t.Text[end:hole.Start])
			// $${n} makes a numbered placeholder.
			end = hole.End
			if strings.HasSuffix(t.Text[:hole.Start], "$") || rule.Safe.Match(hole.Value) {
				text.WriteString("?")
			} else {
				text.WriteString("${}")
				unsafe = append(unsafe, hole.Value)
			}
		}
		text.WriteString(t.Text[end:])
		if len(unsafe) == 0 || rule.Text.IsSet() && !rule.Text.Match(text.String()) || rule.NotBefore.Match(t.Before) {
			continue
		}
		for _, value := range unsafe {
			counts[value] += step
		}
	}
}

func hasKeyword(keywords []string, text string) bool {
	lower := strings.ToLower(text)
	return len(keywords) == 0 || slices.ContainsFunc(keywords, func(k string) bool { return strings.Contains(text, k) || strings.Contains(lower, k) })
}
