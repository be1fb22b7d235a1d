package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"example.com/crate/internal/paths"
)

// Objects reads a repository's objects by running git. It is not safe for concurrent use.
//
// No list of overrides can switch off every setting that runs a program, so git
// never sees the repository's own git folder. It gets an empty one that borrows
// the objects: no config, hooks, attributes, replacements or remotes. Objects
// are therefore named by id, never by branch.
type Objects struct {
	Format Format

	program, dir, objects string
	batch                 *batch

	commits   map[string]Commit
	trees     map[string]string
	treeBytes int
}

// Objects prepares to read objects. Git is taken from a folder on PATH that is not within
// hostile, which lists the workspace and whatever else a command could write.
func (r *Repo) Objects(hostile ...string) (*Objects, error) {
	program, err := findGit(append([]string{r.Dir, r.CommonDir}, hostile...))
	if err != nil {
		return nil, err
	}
	dir, err := makeOwnFolder(hostile)
	if err != nil {
		return nil, err
	}
	o := &Objects{Format: r.Format(), program: program, dir: dir, objects: filepath.Join(r.CommonDir, "objects")}
	o.commits, o.trees = map[string]Commit{}, map[string]string{}
	config := "[core]\nbare = true\ncommitGraph = false\n"
	if o.Format != SHA1 {
		config += "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = " + string(o.Format) + "\n"
	}
	err = errors.Join(
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600),
		os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600))
	if err != nil {
		o.Close()
		return nil, fmt.Errorf("prepare to run git: %w", err)
	}
	return o, nil
}

// makeOwnFolder makes git's empty folder where no command can change the config in it.
func makeOwnFolder(hostile []string) (dir string, err error) {
	err = errors.New("a command can write every temp folder; set TMPDIR to one that it cannot")
	for _, temp := range []string{os.TempDir(), "/tmp", "/var/tmp"} {
		parent, unresolved := filepath.EvalSymlinks(temp)
		if unresolved != nil || !filepath.IsAbs(parent) || paths.WithinAny(parent, hostile) {
			continue
		}
		if dir, err = os.MkdirTemp(parent, "crate-git-"); err == nil {
			break
		}
	}
	return dir, err
}

// Close ends git and removes its empty folder.
func (o *Objects) Close() {
	o.stop()
	_ = os.RemoveAll(o.dir)
}

// Command prepares a git command that needs only objects. Give ctx a deadline:
// a FIFO among them blocks git.
func (o *Objects) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, o.program, args...)
	cmd.Dir = o.dir
	cmd.Env = []string{
		"GIT_DIR=" + o.dir, "GIT_OBJECT_DIRECTORY=" + o.objects, "HOME=" + o.dir,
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
