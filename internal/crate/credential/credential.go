// Package credential knows where people keep credentials outside a project,
// and how to take them out of a settings file.
package credential

import (
	_ "embed"
	"strings"
)

//go:embed paths.txt
var paths string

// Templates returns the known files and folders, as templates for a stack.Expander.
func Templates() []string { return strings.Fields(paths) }
