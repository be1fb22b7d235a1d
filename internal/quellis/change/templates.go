package change

import (
	"strings"

	"example.com/crate/internal/lex"
)

// A Template is a string that interpolates.
type Template struct {
	lex.Token
	// Before is the code in front of it, back to the start of the line above.
	Before string
}

// Templates returns those that the change brings and those that it takes away.
func (f *File) Templates() (gained, lost []Template) {
	t := f.Texts()
	if f.templates == nil {
		f.templates = new([2][]Template)
		if strings.ContainsAny(t.New, "{`") {
			before, after := templates(t.Before, f.Ext()), templates(t.After, f.Ext())
			*f.templates = [2][]Template{subtract(after, before), subtract(before, after)}
		}
	}
	return f.templates[0], f.templates[1]
}

func templates(source, ext string) (list []Template) {
	const lookBehind = 160
	for t := range lex.Tokens(source, ext) {
		if len(t.Holes) > 0 {
			before := source[max(t.Start-lookBehind, 0):t.Start]
			above := strings.LastIndexByte(before[:max(strings.LastIndexByte(before, '\n'), 0)], '\n')
			list = append(list, Template{t, before[above+1:]})
		}
	}
	return list
}

func subtract(from, these []Template) (rest []Template) {
	counts := map[[2]string]int{}
	for _, t := range these {
		counts[[2]string{t.Before, t.Text}]++
	}
	for _, t := range from {
		if key := [2]string{t.Before, t.Text}; counts[key] > 0 {
			counts[key]--
		} else {
			rest = append(rest, t)
		}
	}
	return rest
}
