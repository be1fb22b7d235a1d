package replica

import (
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/git"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/snapshot"
)

// An origin is a repository of the workspace, and what its refs named when it was copied.
type origin struct {
	repo *git.Repo
	tips []string
}

// refs reads those of a work tree in the replica, where each has a plain git folder.
func (r *Replica) refs(workTree string) git.Refs {
	return git.Plain(filepath.Join(r.Root, workTree, ".git")).Refs(math.MaxInt)
}

// NewCommits lists the work trees, "" for the top one, in which a branch, the
// stash or HEAD has come to point at a commit that the workspace lacks. The
// replica's changes tell which repositories the command made itself.
func (r *Replica) NewCommits(changes []snapshot.Change) []string {
	var trees []string
	for _, c := range changes {
		workTree, name := tree.Split(c.Path)
		if _, copied := r.origins[workTree]; name == ".git" && !copied && c.After.Mode.IsDir() && r.hasUnfetched(workTree) {
			trees = append(trees, workTree)
		}
	}
	for workTree, origin := range r.origins {
		slices.Sort(origin.tips)
		var moved []string
		for name, id := range r.refs(workTree).Values() {
			_, known := slices.BinarySearch(origin.tips, id)
			if isOwnWork(name) && !known && id != "" && !strings.HasPrefix(id, "ref:") {
				moved = append(moved, id)
			}
		}
		if moved != nil && !r.hasAll(origin.repo, moved) {
			trees = append(trees, workTree)
		}
	}
	slices.Sort(trees)
	return trees
}

// hasUnfetched tells a repository that was committed to from a mere clone.
func (r *Replica) hasUnfetched(workTree string) bool {
	values, fetched := r.refs(workTree).Values(), map[string]bool{"": true}
	for name, id := range values {
		if strings.HasPrefix(name, "refs/remotes/") {
			fetched[id] = true
		}
	}
	for name, id := range values {
		if isOwnWork(name) && !fetched[id] && !strings.HasPrefix(id, "ref:") {
			return true
		}
	}
	return false
}

// isOwnWork tells the refs that are moved by committing from those that a fetch brings.
func isOwnWork(ref string) bool {
	fetched := strings.HasPrefix(ref, "refs/remotes/") || strings.HasPrefix(ref, "refs/tags/")
	return ref == "HEAD" || strings.HasPrefix(ref, "refs/") && !fetched
}

func (r *Replica) hasAll(repo *git.Repo, commits []string) bool {
	objects, err := repo.Objects(append([]string{r.plan.Workspace, r.Root}, r.plan.Filesystem.Write...)...)
	if err != nil {
		return false
	}
	defer objects.Close()
	return !slices.ContainsFunc(commits, func(id string) bool {
		_, err := objects.Copy(io.Discard, id, maxLog)
		return err != nil
	})
}
