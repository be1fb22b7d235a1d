// Package secretfile finds the files in a workspace that hold the user's
// secrets: untracked .env files, private keys and credential files. A tracked
// file is source, and hiding it would dirty git status.
package secretfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/git"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/snapshot"
)

// maxRead is how much of a file is searched for a key or a credential.
const maxRead = 256 << 10

// MayBe reports whether a file of that name can be a secret file.
func MayBe(name string) bool { return kindOf(name) != ordinary }

// Find lists, in order, the secret files among the entries of s, relative to
// root. It lists no link, but the untracked file in root that a link leads to.
func Find(root string, git *plan.Git, s *snapshot.Snapshot) ([]string, error) {
	found, _ := New(root, git).find(s)
	return found, nil
}

// Hide is Find for a run in root itself, whose command must not be able to free
// a secret for a later run. It notes the files, and adds the user's folders that
// cannot be listed: in those, a file can still be opened by name.
func Hide(root string, git *plan.Git, s *snapshot.Snapshot) ([]string, error) {
	j := New(root, git)
	found, cleared := j.find(s)
	if err := j.remember(found, cleared); err != nil {
		return nil, fmt.Errorf("note the secret files: %w", err)
	}
	for i, rel := range found {
		found[i] = nameable(root, rel)
	}
	for _, rel := range s.Unreadable() {
		rel = nameable(root, rel)
		var st unix.Stat_t
		if unix.Lstat(filepath.Join(root, rel), &st) != nil || int(st.Uid) != os.Geteuid() {
			continue
		}
		if rel == "." {
			return nil, fmt.Errorf("cannot look for secret files in %s, which cannot be listed; chmod u+rx fixes that", root)
		}
		found = append(found, rel)
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

// nameable gives rel or, if the kernel takes no path so long, a folder above it.
// To hide that folder whole is the one way to hide the entry.
func nameable(root, rel string) string {
	for len(root)+1+len(rel) >= unix.PathMax && strings.Contains(rel, "/") {
		rel, _ = tree.Split(rel)
	}
	return rel
}

// find also lists the files that were hidden once and are secrets no longer.
func (j *Judge) find(s *snapshot.Snapshot) (found, cleared []string) {
	for e := range s.Named(MayBe) {
		k, rel, mode := kindOf(path.Base(e.Path)), e.Path, e.Mode
		if mode&fs.ModeSymlink != 0 && !inDependency(k, rel) {
			var ok bool
			if rel, mode, ok = j.follow(rel); !ok || isExample(strings.ToLower(path.Base(rel))) {
				continue
			}
		}
		if j.judge(k, rel, mode, j.read) {
			found = append(found, rel)
		} else if !inDependency(k, rel) && j.wasHidden(rel) {
			cleared = append(cleared, rel)
		}
	}
	slices.Sort(found)
	return slices.Compact(found), cleared
}

// A Judge decides for one path at a time. It is safe for concurrent use, and
// reads an index only once a file could be a secret.
type Judge struct {
	root string
	repo *git.Repo
	// hidden gives, in order, what earlier runs hid.
	hidden func() []string

	mu      sync.Mutex
	indexes map[string]*git.Index // by folder; nil where no work tree starts
}

// New returns a judge for the tree at root. repo is nil outside a repository.
func New(root string, repo *plan.Git) *Judge {
	hidden := sync.OnceValue(func() []string { return recall(root) })
	return &Judge{root: root, repo: (*git.Repo)(repo), hidden: hidden, indexes: map[string]*git.Index{}}
}

// Secret reports whether the entry at rel, of that mode, is a secret file. A
// folder or a link never is.
func (j *Judge) Secret(rel string, mode fs.FileMode) bool {
	return j.judge(kindOf(path.Base(rel)), rel, mode, j.read)
}

// SecretWith is Secret for a version of the file that need not be in the tree.
func (j *Judge) SecretWith(rel string, mode fs.FileMode, content string) bool {
	return j.judge(kindOf(path.Base(rel)), rel, mode, func(string) ([]byte, error) {
		return []byte(content[:min(len(content), maxRead)]), nil
	})
}

func (j *Judge) judge(k kind, rel string, mode fs.FileMode, read func(rel string) ([]byte, error)) bool {
	if k == ordinary || mode&(fs.ModeDir|fs.ModeSymlink) != 0 || inDependency(k, rel) {
		return false
	}
	// Password managers serve a .env through a FIFO.
	if !mode.IsRegular() {
		return k == always
	}
	index, inTree := j.indexOf(rel)
	tracked := index.Tracked(inTree)
	if tracked && !j.wasHidden(rel) {
		return false
	}
	if k == always && !tracked {
		return true
	}
	data, err := read(rel)
	switch text := string(data); {
	case err != nil:
		// A command can take the read permission away and give it back later.
		return !tree.Absent(err)
	case k == privateKey && !holdsPrivateKey(text), k == settings && !holdsPrivateKey(text) && !holdsCredential(text):
		return false
	}
	// A copy of a tracked file, such as a test key in the build folder, tells nothing new.
	return index == nil || !index.HasBlob(index.Format.ID("blob", data))
}

// inDependency reports whether rel belongs to a downloaded package, whose
// fixtures and CA bundles must stay readable. It goes by the path alone: a
// marker such as pyvenv.cfg could be planted beside a secret.
func inDependency(k kind, rel string) bool {
	for name := range strings.SplitSeq(path.Dir(rel), "/") {
		// A vendor folder may be people's own, as in apps/vendor/.env.
		if slices.Contains(stack.Folders.Downloads, name) || k != always && slices.Contains(stack.Folders.Vendored, name) {
			return true
		}
	}
	return false
}

// indexOf finds the index of the nearest work tree around rel, and rel's path
// there. An index that cannot be read tracks nothing, which hides more.
func (j *Judge) indexOf(rel string) (*git.Index, string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for dir := rel; ; {
		dir, _ = tree.Split(dir)
		index, known := j.indexes[dir]
		if !known {
			repo := j.repo
			if dir != "" {
				repo = git.At(filepath.Join(j.root, dir))
			}
			if repo != nil {
				index, _ = repo.Index()
			}
			j.indexes[dir] = index
		}
		if dir == "" {
			return index, rel
		} else if index != nil {
			return index, rel[len(dir)+1:]
		}
	}
}

func (j *Judge) read(rel string) ([]byte, error) {
	root, err := tree.Open(j.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, err := root.File(rel)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, maxRead))
}

// follow resolves a link that stays in the tree.
func (j *Judge) follow(link string) (rel string, mode fs.FileMode, ok bool) {
	root, rootErr := filepath.EvalSymlinks(j.root)
	target, err := filepath.EvalSymlinks(filepath.Join(root, link))
	if errors.Join(rootErr, err) != nil {
		return "", 0, false
	}
	rel, ok = strings.CutPrefix(target, root+"/")
	info, err := os.Lstat(target)
	if err != nil {
		return "", 0, false
	}
	return rel, info.Mode(), ok
}
