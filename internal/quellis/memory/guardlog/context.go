package guardlog

import (
	"fmt"

	"example.com/crate/internal/git"
	"example.com/crate/pkg/scrub"
	"example.com/crate/pkg/workspace"
)

// The log keeps keptChars of a match. The redactor reads further, so that it
// sees the whole of a secret that the cut would halve.
const (
	keptChars    = 400
	scannedBytes = 16 << 10
)

// Excerpt returns the start of s with its secrets redacted.
func Excerpt(s string) string {
	return fmt.Sprintf("%.*s", keptChars, scrub.NewRedactor().String(s[:min(len(s), scannedBytes)]))
}

// branch names the branch checked out around root, or is empty.
func branch(root string) string {
	w, err := workspace.Find(root)
	if err != nil || w.Git == nil {
		return ""
	}
	return (*git.Repo)(w.Git).Branch()
}
