package changeset

import (
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/git"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/snapshot"
)

// gitFolder returns the .git entry that path is or lies in, or "".
func gitFolder(path string) string {
	if i := strings.Index("/"+path+"/", "/.git/"); i >= 0 {
		return path[:i+len(".git")]
	}
	return ""
}

func isIndex(path string) bool {
	return strings.HasSuffix(path, "/index") && gitFolder(path) != ""
}

func isObject(path string) bool {
	return strings.Contains(path[len(gitFolder(path)):]+"/", "/objects/")
}

// sameIndex reports whether the git index at path stages the same content under
// two roots. A mere git status rewrites an index, and that is nobody's work.
func (s *Set) sameIndex(rootA, rootB, path string) bool {
	dir, _ := tree.Split(path)
	var entries [2][]git.IndexEntry
	for i, root := range []string{rootA, rootB} {
		index, err := (&git.Repo{Dir: filepath.Join(root, dir), CommonDir: filepath.Join(s.Workspace, dir)}).Index()
		if err != nil || index.Len() == 0 {
			return false
		}
		for e := range index.All() {
			e.Ctime, e.Mtime, e.Inode, e.Size = 0, 0, 0, 0
			entries[i] = append(entries[i], e)
		}
	}
	return slices.Equal(entries[0], entries[1])
}

// workedIn reports whether a file under the relative path dir has been written
// since the run, leaving out those for which skip is true.
func (s *Set) workedIn(dir string, skip func(path string) bool) bool {
	now, err := snapshot.Take(filepath.Join(s.Workspace, dir), snapshot.Options{})
	if err != nil {
		return !tree.Absent(err)
	}
	found, ended := false, s.Journal.Ended.UnixNano()
	now.Walk(func(in, name string, stat snapshot.Stat) bool {
		if !found && stat.Mode.IsRegular() && stat.Mtime > ended {
			found = !skip(tree.Join(dir, tree.Join(in, name)))
		}
		return !found
	})
	return found
}

// guardRepositories keeps each repository whole. Later commits may rest on any
// object, and half of a change to a git folder is worse than none.
func (m *Move) guardRepositories() {
	used, blocked := map[string]bool{}, map[string]bool{}
	for i := range m.steps {
		st := &m.steps[i]
		folder := gitFolder(st.path)
		if folder == "" {
			continue
		}
		if _, known := used[folder]; !known {
			used[folder] = m.set.workedIn(folder, isIndex)
		}
		if used[folder] && st.verdict == take && !st.to.Exists {
			if st.path == folder {
				st.conflict("has been used since")
			} else if isObject(st.path) {
				st.verdict = spare
			}
		}
		blocked[folder] = blocked[folder] || st.verdict == conflict
	}
	for i := range m.steps {
		if st := &m.steps[i]; st.verdict == take && blocked[gitFolder(st.path)] {
			st.conflict("")
		}
	}
}
