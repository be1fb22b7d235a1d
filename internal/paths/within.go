package paths

import (
	"slices"
	"strings"
)

// Within reports whether the clean absolute path is dir or lies beneath it.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// WithinAny reports whether path is within one of dirs.
func WithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, dir) })
}

// Move gives the path that path has once the folder from is at to.
func Move(path, from, to string) string {
	if Within(path, from) {
		return to + path[len(from):]
	}
	return path
}
