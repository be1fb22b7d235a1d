// Package credential knows where people keep credentials outside a project,
// how to take them out of a settings file, and which kinds a command can be
// allowed to use without holding them.
package credential

import (
	_ "embed"
	"strings"

	"example.com/crate/internal/client"
)

//go:embed paths.txt
var knownPaths string

// Templates returns the known files and folders, as templates for a stack.Expander.
func Templates() []string {
	templates := strings.Fields(knownPaths)
	for _, c := range client.All() {
		templates = append(templates, c.Credentials...)
	}
	return templates
}
