package protect

import (
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// grants are the paths that a command can write.
type grants []string

// grantsOf moves the plan's grants in the workspace to root, which may be a replica.
func grantsOf(p *plan.Plan, root string) grants {
	g := slices.Clone(p.Filesystem.Write)
	for i, path := range g {
		if paths.Within(path, p.Workspace) {
			g[i] = root + strings.TrimPrefix(path, p.Workspace)
		}
	}
	return g
}

// guard reports whether the protected file at path is the command's to change
// and yet not lifted. A change to any other file is the person's own.
func (g grants) guard(path string, s site) (writable bool) {
	for _, grant := range g {
		if paths.Within(path, grant) {
			if paths.Within(grant, s.top) {
				return false
			}
			writable = true
		}
	}
	return writable
}

// under reports whether some grant lies within dir.
func (g grants) under(dir string) bool {
	return slices.ContainsFunc(g, func(grant string) bool { return paths.Within(grant, dir) })
}

// touch reports whether anything in dir is writable.
func (g grants) touch(dir string) bool {
	return paths.WithinAny(dir, g) || g.under(dir)
}
