package planner

import (
	"path/filepath"
	"slices"

	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
)

// maxSubfolders bounds the search for projects inside the workspace.
const maxSubfolders = 32

// A survey knows the files that tell what kind of project the workspace holds.
type survey struct {
	paths *paths.Resolver
	// names lists the current folder and those above it in the workspace.
	names map[string][]string
	// subfolders may hold a monorepo's projects. Outside a repository they are
	// more likely to be unrelated, and are left alone.
	subfolders []string
}

func (b *builder) survey() *survey {
	root := b.plan.Workspace
	s := &survey{paths: b.paths, names: map[string][]string{}}
	for dir := b.cwd; dir != root && paths.Within(dir, root); dir = filepath.Dir(dir) {
		s.names[dir] = b.expand.List(dir)
	}
	if d, err := tree.Open(root); err == nil {
		defer d.Close()
		var names []string
		_ = d.List(func(name []byte, maybeDir bool) {
			names = append(names, string(name))
			if maybeDir && b.plan.Git != nil && name[0] != '.' && !slices.Contains(stack.Folders.Packages, string(name)) {
				s.subfolders = append(s.subfolders, root+"/"+string(name))
			}
		})
		s.names[root] = names
	}
	slices.Sort(s.subfolders)
	s.subfolders = s.subfolders[:min(len(s.subfolders), maxSubfolders)]
	return s
}

// stacks names the stacks in use. Subfolders count only when nothing nearer does.
func (s *survey) stacks(all []stack.Stack) []string {
	var names []string
	for _, find := range []func([]string) []string{s.near, s.below} {
		for _, st := range all {
			if len(find(st.Markers)) > 0 {
				names = append(names, st.Name)
			}
		}
		if len(names) > 0 {
			break
		}
	}
	return names
}

// find returns the paths of the files with one of the names.
func (s *survey) find(names []string) []string {
	if found := s.near(names); len(found) > 0 {
		return found
	}
	return s.below(names)
}

func (s *survey) near(wanted []string) []string {
	var found []string
	for dir, names := range s.names {
		for _, name := range wanted {
			if slices.Contains(names, name) {
				found = append(found, dir+"/"+name)
			}
		}
	}
	slices.Sort(found)
	return found
}

func (s *survey) below(names []string) []string {
	var found []string
	for _, dir := range s.subfolders {
		for _, name := range names {
			if s.paths.Resolve(dir + "/" + name).Exists {
				found = append(found, dir+"/"+name)
			}
		}
	}
	return found
}
