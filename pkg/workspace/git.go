package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/crate/internal/config"
	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
)

// workTree describes root and reports whether it has a .git. A damaged one
// counts too: otherwise breaking it would widen the next run to an outer repository.
func workTree(root string) (Workspace, bool) {
	w := Workspace{Root: root}
	dotGit := filepath.Join(root, ".git")
	info, err := os.Lstat(dotGit)
	if err != nil {
		return w, false
	}
	if info.IsDir() {
		w.Git = &plan.Git{Dir: dotGit, CommonDir: dotGit}
		return w, true
	}
	dir := git.Follow(root, ".git")
	if info.Mode()&fs.ModeSymlink == 0 {
		dir = git.Follow(root, strings.TrimPrefix(content(dotGit), "gitdir: "))
	}
	w.Git = linked(root, dir)
	switch {
	case w.Git != nil:
	case dir != "" && isDir(filepath.Join(dir, "objects")) && paths.Exists(filepath.Join(dir, "HEAD")):
		w.Unconfirmed = dir
		w.Warning = fmt.Sprintf("git won't work: %s leads outside the workspace; if that is this project's git folder, pass --write with it, or run `crate allow write %s`", dotGit, text.ShellWord(dir))
	default:
		w.Warning = fmt.Sprintf("%s leads to no git folder that points back, so none is granted; try git worktree repair", dotGit)
	}
	return w, true
}

// linked returns the repository whose git folder is dir, if something that
// lies outside root confirms that it belongs to root.
func linked(root, dir string) *plan.Git {
	if dir == "" || !isDir(dir) {
		return nil
	}
	own := &plan.Git{Dir: dir, CommonDir: dir}
	if paths.Within(dir, root) {
		return own
	}
	// The common folder is taken from the layout, never from the commondir
	// file, which an earlier run could write.
	if parent := filepath.Dir(dir); filepath.Base(parent) == "worktrees" {
		common := filepath.Dir(parent)
		back := content(filepath.Join(dir, "gitdir"))
		if filepath.Base(back) == ".git" && git.Follow(dir, filepath.Dir(back)) == root && isDir(filepath.Join(common, "objects")) {
			return &plan.Git{Dir: dir, CommonDir: common}
		}
	}
	// A submodule's git folder points back through core.worktree.
	settings, _ := (*git.Repo)(own).Config() // a broken file confirms nothing
	if git.Follow(dir, gitconfig.Last(settings, "core.worktree")) == root && isDir(filepath.Join(dir, "objects")) {
		return own
	}
	return nil
}

func content(path string) string {
	data, _ := config.ReadFile(path)
	return strings.TrimSpace(string(data))
}
