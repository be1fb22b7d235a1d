package grant

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// hidden lists what stays unreadable though a grant covers it: secret files that
// the plan does not name, credentials, the state folder and the plan's denies.
func (g *Grant) hidden() (hidden []string) {
	files, grants := g.in.Plan.Filesystem, slices.Concat(g.Policy.Read, g.Policy.Write)
	for _, path := range g.in.Secrets {
		if !slices.Contains(files.Read, path) && !slices.Contains(files.Write, path) {
			hidden = append(hidden, path)
		}
	}
	closed := files.Credentials
	if home, err := record.Home(); err == nil && paths.WithinAny(home, grants) {
		closed = append(slices.Clone(closed), home)
	}
	for _, path := range closed {
		hidden = append(hidden, around(g.rooted(path), grants)...)
	}
	// A grant above a replica's workspace must not lead round the copy, to the real secrets and hooks.
	if p := g.in.Plan; p.Mode == plan.Replica {
		hidden = append(hidden, around(p.Workspace, grants)...)
		if p.Git != nil {
			hidden = append(hidden, around(p.Git.CommonDir, grants)...)
		}
	}
	for _, glob := range files.Deny {
		hidden = append(hidden, matches(g.rootedGlob(glob), grants)...)
	}
	return paths.Outermost(hidden, nil)
}

// resolveOrClosed gives path's real path, or that of the closed folder on the way
// to it, which must be hidden in its place: a command could open it again.
func resolveOrClosed(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrPermission) && filepath.Dir(path) != path {
		return resolveOrClosed(filepath.Dir(path))
	}
	return resolved, err
}

// around lists what must be hidden to hide path and leave the grants inside it visible.
func around(path string, grants []string) []string {
	resolved, err := resolveOrClosed(path)
	if err != nil || !paths.WithinAny(resolved, grants) {
		return nil
	}
	if !slices.ContainsFunc(grants, func(g string) bool { return g != resolved && paths.Within(g, resolved) }) {
		return []string{resolved}
	}
	var hidden []string
	entries, _ := os.ReadDir(resolved)
	for _, e := range entries {
		if child := filepath.Join(resolved, e.Name()); e.Type()&fs.ModeSymlink == 0 && !slices.Contains(grants, child) {
			hidden = append(hidden, around(child, grants)...)
		}
	}
	return hidden
}

// rootedGlob is rooted for a glob, in which the workspace's own name is escaped.
func (g *Grant) rootedGlob(glob string) string {
	if rest, ok := strings.CutPrefix(glob, text.GlobLiteral(g.in.Plan.Workspace)+"/"); ok {
		return text.GlobLiteral(g.in.Root) + "/" + rest
	}
	return glob
}

// matches lists the real paths that a glob names now. It searches only the grants.
func matches(glob string, grants []string) (found []string) {
	base, pattern := doublestar.SplitPattern(glob)
	if resolved, err := filepath.EvalSymlinks(base); err == nil {
		base = resolved
	}
	depth := strings.Count(pattern, "/")
	for _, grant := range grants {
		top := grant
		if paths.Within(base, grant) {
			top = base
		} else if !paths.Within(grant, base) {
			continue
		}
		_ = filepath.WalkDir(top, func(path string, e fs.DirEntry, err error) error {
			rel, _ := filepath.Rel(base, path)
			matched := err == nil && doublestar.MatchUnvalidated(pattern, rel) && (rel != "." || pattern == "**")
			if matched || errors.Is(err, fs.ErrPermission) {
				if resolved, err := resolveOrClosed(path); err == nil && paths.WithinAny(resolved, grants) {
					found = append(found, resolved)
				}
			}
			tooDeep := rel != "." && !strings.Contains(pattern, "**") && strings.Count(rel, "/") >= depth
			if err == nil && e.IsDir() && (matched || tooDeep) {
				return fs.SkipDir
			}
			return nil
		})
	}
	return found
}
