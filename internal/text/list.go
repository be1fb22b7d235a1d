package text

import (
	"fmt"
	"slices"
	"strings"
)

// Some names the first few of a list: "a, b, c and 4 more".
func Some(items []string) string {
	const most = 3
	list := Printable(strings.Join(items[:min(most, len(items))], ", "))
	if len(items) > most {
		list += fmt.Sprintf(" and %d more", len(items)-most)
	}
	return list
}

// ContainsAny reports whether s holds one of the parts.
func ContainsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// EndsInAny reports whether s has one of the suffixes.
func EndsInAny(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}
