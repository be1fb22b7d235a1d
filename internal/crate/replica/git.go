package replica

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/treecopy"
)

// A part says to whom a path in a git folder belongs. What git doesn't need is
// left behind, since tools keep keys and tokens there too.
type part int

const (
	unneeded part = iota
	shared        // by all work trees
	private       // to one work tree
	mixed         // a folder that holds both
)

func partOf(path string) part {
	top, rest, _ := strings.Cut(path, "/")
	switch top {
	case "objects", "packed-refs", "shallow", "hooks", "rr-cache", "description", "reftable":
		return shared
	case "lfs":
		if rest == "" || rest == "objects" || strings.HasPrefix(rest, "objects/") {
			return shared
		}
	case "refs", "logs", "info":
		switch second, _, _ := strings.Cut(rest, "/"); second {
		case "":
			return mixed
		case "HEAD", "bisect", "worktree", "rewritten", "sparse-checkout":
			return private
		}
		return shared
	case "HEAD", "index", "AUTO_MERGE", "SQUASH_MSG", "rebase-merge", "rebase-apply", "sequencer":
		return private
	}
	if strings.HasSuffix(top, "_HEAD") || strings.HasPrefix(top, "MERGE_") || strings.HasPrefix(top, "BISECT_") ||
		strings.HasPrefix(top, "sharedindex.") {
		return private
	}
	return unneeded
}

// quotesURLs reports whether git may have written a remote's address there.
func quotesURLs(path string) bool {
	return path == "FETCH_HEAD" || strings.HasSuffix(path, "_MSG") || strings.HasPrefix(path, "logs/")
}

// copyRepository gives the work tree at a relative path a plain git folder of
// its own, whether it was a main work tree, a linked one or a submodule.
func (r *Replica) copyRepository(replica tree.Dir, workTree string) error {
	dotGit := tree.Join(workTree, ".git")
	if _, err := replica.Stat(cmp.Or(workTree, ".")); err != nil || r.filter.denies(r.plan.Workspace+"/"+dotGit) {
		return nil
	}
	g := (*git.Repo)(r.plan.Git)
	if workTree != "" {
		g = git.At(filepath.Join(r.plan.Workspace, workTree))
	}
	if g == nil || !r.reaches(g.Dir) || !r.reaches(g.CommonDir) {
		r.warn("the replica lacks %s, which leads to no git folder of this workspace", dotGit)
		return nil
	}
	to, err := replica.MakeSub(dotGit)
	if err != nil {
		return err
	}
	defer to.Close()
	// A linked work tree inside the workspace borrows the objects that the top one gets.
	borrows := workTree != "" && r.plan.Git != nil && g.CommonDir == r.plan.Git.CommonDir
	err = r.copyParts(g.CommonDir, to, func(path string) bool { return partOf(path) == shared && (!borrows || path != "objects") })
	if err == nil {
		err = r.copyParts(g.Dir, to, func(path string) bool { return partOf(path) == private })
	}
	if err != nil {
		return err
	}
	config, err := g.Config()
	if err != nil {
		r.warn("the replica lacks the settings in %v", err)
	}
	if g.Dir != g.CommonDir && gitconfig.Last(config, "extensions.refstorage") == "reftable" {
		r.warn("HEAD in the replica is the main work tree's, since a linked work tree's reftable can't be copied; use --direct if the command needs git")
	}
	// For the workspace's own repository, a failed run's report names the exact folder.
	if _, err := to.Stat("objects/info/alternates"); err == nil && dotGit != ".git" {
		r.warn("%s borrows objects from another repository; git in the replica needs --read on that one, or git repack -a first", dotGit)
	}
	if borrows {
		if err := writeText(to, "objects/info/alternates", r.Root+"/.git/objects\n"); err != nil {
			return err
		}
	}
	r.origins[workTree] = origin{g, r.refs(workTree).Tips()}
	return writeText(to, "config", string(cleanConfig(append(r.settingsByPlace(g), config...))))
}

func writeText(folder tree.Dir, path, text string) error {
	dir, name := tree.Split(path)
	parent, err := folder.MakeSub(dir)
	if err != nil {
		return err
	}
	defer parent.Close()
	return treecopy.WriteFile([]byte(text), parent, name, treecopy.Attrs{Perm: 0o644, Mtime: treecopy.Now})
}

// reaches reports whether dir is the workspace's to copy: a .git file that a
// command wrote must not bring another repository in.
func (r *Replica) reaches(dir string) bool {
	g := r.plan.Git
	return paths.Within(dir, r.plan.Workspace) || g != nil && paths.WithinAny(dir, []string{g.Dir, g.CommonDir})
}

func (r *Replica) copyParts(dir string, to tree.Dir, want func(path string) bool) error {
	from, err := tree.Open(dir)
	if err != nil {
		return err
	}
	defer from.Close()
	var (
		mu      sync.Mutex
		toClean []string
	)
	_, err = r.copier.Tree(from, to, treecopy.Options{Skip: func(path string, mode fs.FileMode) bool {
		wanted := want(path) || partOf(path) == mixed && mode.IsDir()
		if !wanted || strings.HasSuffix(path, ".lock") || r.filter.denies(dir+"/"+path) {
			return true
		}
		if mode.IsDir() || !quotesURLs(path) {
			return false
		}
		mu.Lock()
		defer mu.Unlock()
		toClean = append(toClean, path)
		return true
	}})
	for _, path := range toClean {
		if data, readErr := from.ReadFile(path, maxLog); readErr == nil && err == nil {
			err = writeText(to, path, cleanText(string(data)))
		}
	}
	return err
}

// maxLog is the size past which a reflog is left behind.
const maxLog = 64 << 20
