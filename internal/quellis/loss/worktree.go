package loss

import (
	"bytes"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/tree/ignore"
	"example.com/crate/pkg/snapshot"
)

// A worktree is a repository's files. Each of its parts is read when it is first needed.
type worktree struct {
	look *look
	root string
	repo *git.Repo
	// index is nil if it can't be read.
	index   func() *git.Index
	refs    func() git.Refs
	objects func() (*git.Objects, error)
	// staged has the paths that the index and HEAD differ in.
	staged func() map[string]bool
	// isIrreplaceable says whether removing the .git folder is a loss.
	isIrreplaceable func() bool

	opened *git.Objects
}

// worktreeAt returns the work tree that starts at a real path, or nil.
func (l *look) worktreeAt(root string) *worktree {
	l.mu.Lock()
	defer l.mu.Unlock()
	if t := l.trees[root]; t != nil {
		return t
	}
	t := &worktree{look: l, root: root, repo: git.At(root)}
	if t.repo == nil {
		return nil
	}
	t.index = sync.OnceValue(func() *git.Index {
		index, err := t.repo.Index()
		l.fail(err)
		return index
	})
	t.refs = sync.OnceValue(func() git.Refs { return t.repo.Refs(math.MaxInt) })
	t.objects = sync.OnceValues(func() (_ *git.Objects, err error) {
		t.opened, err = t.repo.Objects(root, l.Root)
		return t.opened, err
	})
	t.staged = sync.OnceValue(t.readStaged)
	t.isIrreplaceable = sync.OnceValue(t.findIrreplaceable)
	l.trees[root] = t
	return t
}

// worktreeAround returns the work tree that holds a real path, or nil.
func (l *look) worktreeAround(dir string) *worktree {
	if root := paths.Project(dir, ".git"); root != "" && root != l.home {
		return l.worktreeAt(root)
	}
	return nil
}

func (t *worktree) close() {
	if t.opened != nil {
		t.opened.Close()
	}
}

func (t *worktree) rel(path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, t.root), "/")
}

// rules are those that hold before any .gitignore: the user's own, and the repository's.
func (t *worktree) rules() *ignore.Rules {
	file := gitconfig.Last(change.GitSettings(t.repo), "core.excludesfile")
	if file == "" {
		file = paths.ConfigDir() + "/git/ignore"
	} else if rest, ok := strings.CutPrefix(file, "~/"); ok {
		file = filepath.Join(t.look.home, rest)
	}
	users, _ := readSmall(file)
	own, _ := readSmall(t.repo.CommonDir + "/info/exclude")
	return new(ignore.Rules).With("", users).With("", own)
}

// differs reports whether a file holds something else than the index does.
func (t *worktree) differs(e git.IndexEntry, path string, st *unix.Stat_t) bool {
	now := snapshot.StatOf(st)
	if e.IntentToAdd {
		return true
	}
	if e.Mtime == now.Mtime && e.Size == uint32(now.Size) && e.Mtime < t.index().ModTime.UnixNano() {
		return false
	}
	data, ok := readSmall(path)
	if !ok {
		return e.Size != uint32(now.Size)
	}
	format := t.index().Format
	return format.ID("blob", data) != e.ID && format.ID("blob", bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) != e.ID
}

func (t *worktree) readStaged() map[string]bool {
	staged := map[string]bool{}
	if head := t.refs().Head(); head != "" {
		out, _ := t.git("", "diff-index", "--cached", "--name-only", "-z", head)
		for name := range strings.SplitSeq(out, "\x00") {
			staged[name] = true
		}
	}
	return staged
}

// git runs a command that reads objects and the index. A failure is noted in the look.
func (t *worktree) git(stdin string, args ...string) (string, bool) {
	objects, err := t.objects()
	if err != nil {
		t.look.fail(err)
		return "", false
	}
	cmd := objects.Command(t.look.ctx, args...)
	cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+t.repo.Dir+"/index", "GIT_SHALLOW_FILE="+t.repo.CommonDir+"/shallow")
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.Output()
	if err != nil {
		t.look.fail(fmt.Errorf("git %s: %w", args[0], err))
	}
	return string(out), err == nil
}
