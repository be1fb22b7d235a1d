// Package workspace finds the project around a folder. It runs no git, and it
// trusts nothing that a confined command could have written there.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// A Workspace is the folder that a command works in. Its paths hold no symlinks.
type Workspace struct {
	Root string
	// Git is nil outside a repository.
	Git *plan.Git
	// Warning says why a repository that Root points to was left out.
	Warning string
	// Unconfirmed is then its git folder, if that is a whole repository, as with
	// --separate-git-dir. Only the user can say that it is this project's.
	Unconfirmed string
}

// Find returns the git work tree around dir, else dir itself. It refuses the
// home folder and the folders above it, and passes over a repository there.
func Find(dir string) (Workspace, error) {
	dir, err := resolve(dir)
	if err != nil {
		return Workspace{}, err
	}
	userHome := paths.Home()
	for root := dir; !paths.HoldsHome(root, userHome); root = filepath.Dir(root) {
		if w, ok := workTree(root); ok && (root == dir || !shared(root)) {
			return w, nil
		}
	}
	return Workspace{Root: dir}, nil
}

// At returns dir as the workspace, even inside a larger work tree.
func At(dir string) (Workspace, error) {
	dir, err := resolve(dir)
	if err != nil {
		return Workspace{}, err
	}
	w, _ := workTree(dir)
	return w, nil
}

func resolve(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return "", fmt.Errorf("cannot find the current folder: %w", err)
	}
	resolved, err := filepath.EvalSymlinks(abs)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the workspace %s does not exist", abs)
	}
	if err != nil {
		return "", fmt.Errorf("workspace: %w", err)
	}
	if !isDir(resolved) {
		return "", fmt.Errorf("the workspace %s is not a folder", abs)
	}
	return resolved, plan.CheckWorkspace(resolved)
}

// shared reports whether anyone may plant a .git in dir, as in /tmp.
func shared(dir string) bool {
	info, err := os.Stat(dir)
	return err != nil || info.Mode()&fs.ModeSticky != 0
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}
