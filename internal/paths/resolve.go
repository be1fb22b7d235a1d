package paths

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// The kernel's own bounds on one lookup.
const (
	maxLinks = 40
	maxPath  = 4096
)

// A Resolver remembers every name that it has looked at.
type Resolver struct {
	untrusted []string
	planned   map[string]string
	seen      map[string]entry
	links     []string
	buffer    []byte
}

type entry struct {
	exists bool
	closed bool
	target string // of a symlink
}

// A Resolved says where a path leads.
type Resolved struct {
	// Path holds no symlinks. Its missing part, if any, is as given.
	Path   string
	Exists bool
	// Closed means that a folder on the way may not be entered, so the path may yet exist.
	Closed bool
	// Tainted means that a symlink in an untrusted folder was followed.
	Tainted bool
}

// NewResolver returns a Resolver that distrusts the symlinks beneath some folders.
func NewResolver(untrusted ...string) *Resolver {
	return &Resolver{untrusted: untrusted, seen: make(map[string]entry, 400), buffer: make([]byte, maxPath)}
}

// Follow resolves one path, whose end need not exist yet. It also follows the
// planned links, each given with its target, as if they had been made.
func Follow(path string, planned map[string]string) string {
	if len(path) > maxPath {
		return path
	}
	r := Resolver{planned: planned, seen: map[string]entry{}, buffer: make([]byte, maxPath)}
	return r.Resolve("/" + path).Path
}

// Distrust adds a folder, itself free of symlinks, to the untrusted ones.
func (r *Resolver) Distrust(dir string) { r.untrusted = append(r.untrusted, dir) }

// Untrusted reports whether a resolved path lies in an untrusted folder.
func (r *Resolver) Untrusted(path string) bool { return WithinAny(path, r.untrusted) }

// Resolve follows every symlink in an absolute path.
func (r *Resolver) Resolve(path string) Resolved {
	result := Resolved{Exists: true}
	missing := "" // the latest name found missing; the disk has nothing beneath it
	// path[:done] is resolved. Slicing it keeps the usual case free of copies.
	for done, links := 0, 0; done < len(path); {
		end := len(path)
		if i := strings.IndexByte(path[done+1:], '/'); i >= 0 {
			end = done + 1 + i
		}
		switch path[done+1 : end] {
		case "", ".":
			path = path[:done] + path[end:]
			continue
		case "..":
			done = max(strings.LastIndexByte(path[:done], '/'), 0)
			path = path[:done] + path[end:]
			continue
		}
		if links == maxLinks {
			result.Path, result.Exists = filepath.Clean(path), false
			return result
		}
		e := entry{target: r.planned[path[:end]]}
		if e.target == "" && (missing == "" || !Within(path[:end], missing)) {
			e = r.look(path[:end])
			if !e.exists {
				missing = path[:end]
				result.Exists, result.Closed = false, result.Closed || e.closed
			}
		}
		if e.target == "" {
			done = end
			continue
		}
		links++
		result.Tainted = result.Tainted || r.Untrusted(path[:end])
		if filepath.IsAbs(e.target) {
			path, done = e.target+path[end:], 0
		} else {
			path = path[:done+1] + e.target + path[end:]
		}
	}
	result.Path = cmp.Or(path, "/")
	return result
}

// Links lists the symlinks beneath dir that have been followed.
func (r *Resolver) Links(dir string) (links []string) {
	for _, path := range r.links {
		if Within(path, dir) {
			links = append(links, path)
		}
	}
	return links
}

// look learns with one call whether path exists and where it points.
func (r *Resolver) look(path string) entry {
	e, ok := r.seen[path]
	if !ok {
		n, err := syscall.Readlink(path, r.buffer)
		e.exists = err == nil || errors.Is(err, syscall.EINVAL)
		if err == nil {
			e.target, r.links = string(r.buffer[:n]), append(r.links, path)
		}
		e.closed = errors.Is(err, syscall.EACCES)
		r.seen[path] = e
	}
	return e
}

// Exists reports whether there is an entry at path, even a symlink that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
