// Package prefixlink keeps the file that Claude Code runs as its shell prefix.
//
// The client starts an MCP server by running its whole prefix setting as one
// path, so the setting can carry no flag. Each project gets a folder instead,
// with a symlink to crate-exec whose name selects the mode and, beside it, the
// workspace. Nothing that the agent does can then move the workspace.
package prefixlink

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/crate/internal/document"
	"example.com/crate/internal/git"
	"example.com/crate/pkg/workspace"
)

// Name is the name under which crate-exec acts as the prefix.
const Name = "crate-shell"

// Variable is the client's setting that names the link.
const Variable = "CLAUDE_CODE_SHELL_PREFIX"

const workspaceFile = "workspace"

// Install makes link, which ends in Name, run crateExec for the workspace at root.
func Install(link, crateExec, root string) error {
	dir := filepath.Dir(link)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := document.ReplaceFile(filepath.Join(dir, workspaceFile), 0o600, []byte(root+"\n")); err != nil {
		return err
	}
	temp := link + ".new"
	_ = os.Remove(temp)
	if err := os.Symlink(crateExec, temp); err != nil {
		return err
	}
	return os.Rename(temp, link)
}

// Workspace returns the workspace that link was installed for.
func Workspace(link string) (string, error) {
	data, err := os.ReadFile(filepath.Join(filepath.Dir(link), workspaceFile))
	root := strings.TrimSuffix(string(data), "\n")
	if err == nil && (!filepath.IsAbs(link) || !filepath.IsAbs(root)) {
		err = errors.New("a path is not absolute")
	}
	if err != nil {
		return "", fmt.Errorf("no workspace is set for %s (%w); run quellis init --sandbox again", link, err)
	}
	return root, nil
}

// WorkspaceFor returns the workspace of a client that was started in project. In
// a linked worktree the client takes its prefix from the main checkout, so any
// work tree of the link's repository stands in for the link's own.
func WorkspaceFor(link, project string) (string, error) {
	installed, err := Workspace(link)
	if err != nil || project == "" || project == installed {
		return installed, err
	}
	own, _ := workspace.Find(project)
	if repo := git.At(installed); own.Git != nil && repo != nil && own.Git.CommonDir == repo.CommonDir {
		return own.Root, nil
	}
	return installed, nil
}

// Remove undoes Install.
func Remove(link string) {
	dir := filepath.Dir(link)
	_ = os.RemoveAll(filepath.Join(dir, sessionsFolder))
	for _, path := range []string{link, filepath.Join(dir, workspaceFile), dir} {
		_ = os.Remove(path)
	}
}
