package replica

import (
	"bytes"
	"slices"
	"strings"

	"example.com/crate/pkg/internal/nofollow"
)

// maxRefDepth bounds the search through a refs folder that a command could write.
const maxRefDepth = 16

// refTargets collects what a repository's refs point at. The value is true if a
// branch, the stash or HEAD points there, not just a tag or a remote's branch.
func refTargets(git nofollow.Dir) map[string]bool {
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

// NewCommits lists the work trees, "" for the top one, in which a branch, the
// stash or HEAD has come to point at a commit that no ref pointed at before.
func (r *Replica) NewCommits() []string {
	root, err := nofollow.Open(r.Root)
	if err != nil {
		return nil
	}
	defer root.Close()
	var trees []string
	for tree, before := range r.commits {
		git, err := root.Sub(nofollow.Join(tree, ".git"))
		if err != nil {
			continue
		}
		for target, local := range refTargets(git) {
			if _, known := before[target]; local && !known {
				trees = append(trees, tree)
				break
			}
		}
		git.Close()
	}
	slices.Sort(trees)
	return trees
}
