package text

import (
	"fmt"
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
