// Package safegit runs git, outside the sandbox, on a repository that a
// confined command could write.
//
// No list of overrides can switch off every setting that runs a program, so git
// never sees the repository's own git folder. It gets an empty one that borrows
// the objects: no config, hooks, attributes, replacements or remotes. Objects
// are therefore named by id, never by branch.
package safegit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"example.com/crate/internal/git/gitdir"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// A Repo is a view of one repository's objects. It is not safe for concurrent use.
type Repo struct {
	Format gitdir.Format

	program, dir, objects string
	batch                 *batch
}

// Open prepares the view. Git is taken from a folder on PATH that is not within
// hostile, which lists the workspace and whatever else a command could write.
func Open(g *plan.Git, hostile ...string) (*Repo, error) {
	program, err := findGit(append([]string{g.Dir, g.CommonDir}, hostile...))
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "crate-git-")
	if err != nil {
		return nil, err
	}
	r := &Repo{Format: gitdir.FormatOf(g), program: program, dir: dir, objects: filepath.Join(g.CommonDir, "objects")}
	config := "[core]\nbare = true\ncommitGraph = false\n"
	if r.Format != gitdir.SHA1 {
		config += "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = " + string(r.Format) + "\n"
	}
	err = errors.Join(
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600))
	if err != nil {
		r.Close()
		return nil, fmt.Errorf("prepare to run git: %w", err)
	}
	return r, nil
}

// Close ends git and removes the view.
func (r *Repo) Close() {
	r.stop()
	_ = os.RemoveAll(r.dir)
}

// Command prepares a git command that needs only objects. Give ctx a deadline:
// a FIFO among them blocks git.
func (r *Repo) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.program, args...)
	cmd.Dir = r.dir
	cmd.Env = []string{
		"GIT_DIR=" + r.dir, "GIT_OBJECT_DIRECTORY=" + r.objects, "HOME=" + r.dir,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "LC_ALL=C", "PATH=/usr/bin:/bin",
	}
	cmd.WaitDelay = time.Second
	return cmd
}

// findGit prefers the system's git: a version manager's shim needs the user's
// environment, and reads files in the current folder.
func findGit(hostile []string) (string, error) {
	for _, dir := range append([]string{"/usr/bin"}, filepath.SplitList(os.Getenv("PATH"))...) {
		if !filepath.IsAbs(dir) || paths.WithinAny(dir, hostile) {
			continue
		}
		path, err := filepath.EvalSymlinks(filepath.Join(dir, "git"))
		if err != nil || paths.WithinAny(path, hostile) {
			continue
		}
		if _, err := exec.LookPath(path); err == nil {
			return path, nil
		}
	}
	return "", errors.New("git is not installed outside the workspace")
}
