// Package credential knows where people keep credentials outside a project,
// and how to take them out of a settings file.
package credential

import (
	_ "embed"
	"strings"

	"example.com/crate/internal/client"
)

//go:embed paths.txt
var paths string

// Templates returns the known files and folders, as templates for a stack.Expander.
func Templates() []string {
	templates := strings.Fields(paths)
	for _, c := range client.All() {
		templates = append(templates, c.Credentials...)
	}
	return templates
}
