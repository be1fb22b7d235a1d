package plan

import "example.com/crate/internal/paths"

// Within reports whether the clean absolute path is dir or lies beneath it.
func Within(path, dir string) bool { return paths.Within(path, dir) }

// WithinAny reports whether path is within one of dirs.
func WithinAny(path string, dirs []string) bool { return paths.WithinAny(path, dirs) }
