package planner

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/crate/internal/config"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/workspace"
)

// tmp is the folder that the mount view replaces. Only the grants beneath it
// stay visible, while elsewhere every name does.
const tmp = "/tmp"

// keepLinks lists the symlinks by which PATH, the flags and the tools reach their grants.
func (b *builder) keepLinks() {
	files := &b.plan.Filesystem
	for _, link := range b.paths.Links(tmp) {
		to := b.paths.Resolve(link)
		if !to.Exists || to.Tainted || !utf8.ValidString(link) || paths.WithinAny(link, files.Read) || paths.WithinAny(link, files.Write) {
			continue
		}
		near := func(grant string) bool { return paths.Within(to.Path, grant) || paths.Within(grant, to.Path) }
		if slices.ContainsFunc(files.Read, near) || slices.ContainsFunc(files.Write, near) {
			files.Links = append(files.Links, link)
		}
	}
}

// keepWorktrees grants the .git file of the repository's other work trees
// beneath /tmp. Without it git takes them for gone, and prunes their index.
func (b *builder) keepWorktrees() {
	git := b.plan.Git
	if git == nil || b.plan.Mode != plan.Direct {
		return
	}
	list := git.CommonDir + "/worktrees"
	for _, name := range b.expand.List(list) {
		dir := list + "/" + name
		back, _ := config.ReadFile(dir + "/gitdir")
		dotGit := strings.TrimSpace(string(back))
		if !filepath.IsAbs(dotGit) {
			dotGit = filepath.Join(dir, dotGit)
		}
		if !paths.Within(dotGit, tmp) {
			continue
		}
		// A command could have written that path, so the work tree must point back.
		if w, err := workspace.At(filepath.Dir(dotGit)); err == nil && w.Git != nil && w.Git.Dir == dir && w.Git.CommonDir != dir {
			b.grantFound(w.Root + "/.git")
		}
	}
}
