package run

import (
	"errors"
	"fmt"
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

// startingFolder is the current folder if the plan lets the command see it, else the workspace.
func startingFolder(p *plan.Plan) (dir string, moved bool) {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil && (paths.Within(dir, p.Workspace) || paths.WithinAny(dir, p.Filesystem.Read) || paths.WithinAny(dir, p.Filesystem.Write)) {
		return dir, false
	}
	return p.Workspace, true
}

// rooted moves a path of the workspace into the replica, if there is one.
func (j *job) rooted(path string) string {
	if paths.Within(path, j.plan.Workspace) {
		return j.policy.Root + path[len(j.plan.Workspace):]
	}
	return path
}

// grant fills in the policy's paths.
func (j *job) grant(secrets []string) error {
	p, files := &j.policy, j.plan.Filesystem
	p.Dir = j.rooted(j.result.Cwd)
	if p.Root != j.plan.Workspace {
		if _, err := os.Stat(p.Dir); err != nil {
			return fmt.Errorf("the replica leaves out the current folder, %s; run from another, or use --direct", j.result.Cwd)
		}
	}
	for _, path := range slices.Sorted(slices.Values(files.Write)) {
		if path, ok := j.resolve(path); ok && !paths.WithinAny(path, p.Write) {
			p.Write = append(p.Write, path)
		}
	}
	for _, path := range files.Read {
		ok := true
		// No command could have changed the other paths, and there are many.
		if paths.Within(path, j.plan.Workspace) || paths.WithinAny(path, p.Write) || j.realGit(path) {
			path, ok = j.resolve(path)
		}
		if ok && !paths.WithinAny(path, p.Write) {
			p.Read = append(p.Read, path)
		}
	}

	grants := slices.Concat(p.Read, p.Write)
	for _, path := range secrets {
		if !slices.Contains(files.Read, path) && !slices.Contains(files.Write, path) {
			p.Hidden = append(p.Hidden, path)
		}
	}
	closed := files.Credentials
	if home, err := record.Home(); err == nil && paths.WithinAny(home, grants) && !slices.Contains(closed, home) {
		closed = append(slices.Clone(closed), home)
	}
	for _, path := range closed {
		p.Hidden = append(p.Hidden, around(j.rooted(path), grants)...)
	}
	for _, glob := range files.Deny {
		p.Hidden = append(p.Hidden, matches(j.rootedGlob(glob), grants)...)
	}
	p.Hidden = outermost(p.Hidden)
	p.ReadOnly = slices.DeleteFunc(p.ReadOnly, func(path string) bool {
		return !paths.WithinAny(path, p.Write) || paths.WithinAny(path, p.Hidden)
	})
	return nil
}

// realGit reports whether path is the real repository of a replica, which has one of its own.
func (j *job) realGit(path string) bool {
	git := j.plan.Git
	return j.plan.Mode == plan.Replica && git != nil && (path == git.CommonDir || path == git.Dir) && !paths.Within(path, j.plan.Workspace)
}

// resolve gives a grant's real path. A symlink where commands can write never widens it.
func (j *job) resolve(path string) (string, bool) {
	if j.realGit(path) {
		return "", false
	}
	path = j.rooted(path)
	exposed := append([]string{j.policy.Root}, j.policy.Write...)
	resolved, err := filepath.EvalSymlinks(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && paths.WithinAny(path, j.policy.Write):
	case err != nil:
		j.warn(fmt.Sprintf("%s was not granted: %v", path, errors.Unwrap(err)))
	case paths.WithinAny(path, exposed) && !paths.WithinAny(resolved, exposed):
		j.warn(fmt.Sprintf("%s was not granted, because it is a link to %s; make the plan anew, naming that path", path, resolved))
	default:
		return resolved, true
	}
	return "", false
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
func (j *job) rootedGlob(glob string) string {
	if rest, ok := strings.CutPrefix(glob, text.GlobLiteral(j.plan.Workspace)+"/"); ok {
		return text.GlobLiteral(j.policy.Root) + "/" + rest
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

// outermost drops the paths that lie in another.
func outermost(found []string) (kept []string) {
	seen := map[string]bool{}
	for _, path := range slices.Sorted(slices.Values(found)) {
		dir := path
		for dir != "/" && !seen[dir] {
			dir = filepath.Dir(dir)
		}
		if !seen[dir] {
			seen[path] = true
			kept = append(kept, path)
		}
	}
	return kept
}
