package replica

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"example.com/crate/internal/git/safegit"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
)

// maxRefDepth bounds the search through a refs folder that a command could write.
const maxRefDepth = 16

// refTargets collects what a repository's refs point at. The value is true if a
// branch, the stash or HEAD points there, not just a tag or a remote's branch.
func refTargets(git tree.Dir) map[string]bool {
	targets := map[string]bool{}
	add := func(name, target string) {
		if target != "" && !strings.HasPrefix(target, "ref:") {
			targets[target] = targets[target] || !strings.HasPrefix(name, "refs/remotes/") && !strings.HasPrefix(name, "refs/tags/")
		}
	}
	var read func(path string)
	read = func(path string) {
		if data, err := git.ReadFile(path, 1<<20); err == nil {
			add(path, string(bytes.TrimSpace(data)))
		} else if dir, err := git.Sub(path); err == nil {
			defer dir.Close()
			if strings.Count(path, "/") < maxRefDepth {
				_ = dir.List(func(name []byte, _ bool) { read(path + "/" + string(name)) })
			}
		}
	}
	// A reftable is not parsed: any change to its list of tables counts.
	for _, path := range []string{"HEAD", "refs", "reftable/tables.list"} {
		read(path)
	}
	packed, _ := git.ReadFile("packed-refs", maxLog)
	for line := range strings.Lines(string(packed)) {
		if peeled, ok := strings.CutPrefix(line, "^"); ok {
			add("refs/tags/", strings.TrimSpace(peeled))
		} else if id, name, _ := strings.Cut(line, " "); id != "#" {
			add(name, id)
		}
	}
	return targets
}

// An origin is a repository of the workspace, and its refs' targets when it was copied.
type origin struct {
	git     *plan.Git
	targets map[string]bool
}

// NewCommits lists the work trees, "" for the top one, in which a branch, the
// stash or HEAD has come to point at a commit that the workspace lacks.
func (r *Replica) NewCommits() []string {
	root, err := tree.Open(r.Root)
	if err != nil {
		return nil
	}
	defer root.Close()
	var trees []string
	for workTree, origin := range r.origins {
		git, err := root.Sub(tree.Join(workTree, ".git"))
		if err != nil {
			continue
		}
		var moved []string
		for target, local := range refTargets(git) {
			if _, known := origin.targets[target]; local && !known {
				moved = append(moved, target)
			}
		}
		git.Close()
		if moved != nil && !r.hasAll(origin.git, moved) {
			trees = append(trees, workTree)
		}
	}
	slices.Sort(trees)
	return trees
}

func (r *Replica) hasAll(git *plan.Git, commits []string) bool {
	repo, err := safegit.Open(git, append([]string{r.plan.Workspace, r.Root}, r.plan.Filesystem.Write...)...)
	if err != nil {
		return false
	}
	defer repo.Close()
	return !slices.ContainsFunc(commits, func(id string) bool {
		_, err := repo.Copy(io.Discard, id, maxLog)
		return err != nil
	})
}
