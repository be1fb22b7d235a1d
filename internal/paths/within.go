package paths

import (
	"path/filepath"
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

// From gives the clean path that name means in the folder dir.
func From(dir, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(dir, name)
}

// Outermost sorts paths and drops those that lie beneath another, unless keep says so. keep may be nil.
func Outermost(paths []string, keep func(string) bool) []string {
	all := make(map[string]bool, len(paths))
	for _, path := range paths {
		all[path] = true
	}
	out := make([]string, 0, len(all))
	for path := range all {
		covered := all["/"] && path != "/"
		for i := 1; i < len(path) && !covered; i++ {
			covered = path[i] == '/' && all[path[:i]]
		}
		if !covered || keep != nil && keep(path) {
			out = append(out, path)
		}
	}
	slices.Sort(out)
	return out
}
