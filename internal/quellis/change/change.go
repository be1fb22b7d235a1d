// Package change works out what a tool call would do to each file, in one form
// whichever tool does it. It reads the disk and never writes to it.
package change

import (
	"path/filepath"
	"strings"
	"sync"

	"example.com/crate/internal/shell"
)

// A Kind is what happens to a file.
type Kind int

// The kinds.
const (
	Edited   Kind = iota // made or changed
	Carried              // moved, or copied along with its folder, from From
	Restored             // from git's history
	Deleted
)

// A File is the change to one file.
type File struct {
	Kind Kind
	// Path is absolute.
	Path, From string
	// Command makes the change, if the call is a script.
	Command *shell.Command
	// Dependencies are those that a package manager is about to add to this manifest.
	Dependencies []string

	texts     func() Texts
	templates *[2][]Template
}

// Texts holds a file's content around a change.
type Texts struct {
	// Before is "" for a new file. After holds shell.Unknown for what can't be told.
	Before, After string
	// New is the text that the call spells out: an edit's replacement, or all of a write.
	New string
}

// New returns an edit whose texts are loaded when a rule first asks for them.
func New(path string, load func() Texts) *File {
	return &File{Path: path, texts: sync.OnceValue(load)}
}

// Texts returns the content before and after.
func (f *File) Texts() Texts { return f.texts() }

// Ext is the extension, which names the file's language.
func (f *File) Ext() string { return filepath.Ext(f.Path) }

// Added returns the lines of After that Before lacks.
func (t Texts) Added() string {
	if t.Before == "" {
		return t.After
	}
	had := map[string]int{}
	for line := range strings.Lines(t.Before) {
		had[strings.TrimSpace(line)]++
	}
	var added strings.Builder
	for line := range strings.Lines(t.After) {
		if key := strings.TrimSpace(line); had[key] > 0 {
			had[key]--
		} else {
			added.WriteString(line)
		}
	}
	return added.String()
}
