// Package replica makes the filtered copy of a workspace in which a command runs.
package replica

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"

	"example.com/crate/internal/crate/secretfile"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/text"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/treecopy"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/snapshot"
)

// A Replica is a copy of a workspace.
type Replica struct {
	Root string
	// Base is the state of the workspace when it was copied.
	Base *snapshot.Snapshot
	// Excluded lists what was left out, in order, without what lies beneath it.
	Excluded []string
	Warnings []string

	plan   *plan.Plan
	filter *filter
	copier treecopy.Copier
	// origins holds the repositories that were copied, by work tree.
	origins map[string]origin
}

// Make copies p's workspace to the new folder root. It leaves out the absolute
// paths in own, which are Crate's. stopped is that of a treecopy.Copier.
func Make(p *plan.Plan, root string, own []string, progress io.Writer, stopped func() bool) (*Replica, error) {
	from, err := tree.Open(p.Workspace)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	r := &Replica{Root: root, plan: p, origins: map[string]origin{}}
	if r.filter, err = newFilter(from, p, own); err != nil {
		return nil, err
	}
	// The snapshot comes first, so that an edit during the copy counts as a conflict.
	r.Base, err = snapshot.Take(p.Workspace, snapshot.Options{Skip: func(path string) bool { return r.filter.drops(path, true) }})
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return nil, err
	}
	copied, err := tree.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer copied.Close()
	to, _ := copied.Folder("") // the top is open until Close
	r.copier.Stopped = stopped
	r.copier.Progress = treecopy.Show(progress, "copying the workspace")
	defer r.copier.Progress.Stop()
	if err := r.copyFiles(from, to); err != nil {
		return nil, err
	}
	for e := range r.Base.Named(func(name string) bool { return name == ".git" }) {
		tree, _ := tree.Split(e.Path)
		if err := r.copyRepository(to, tree); err != nil {
			return nil, fmt.Errorf("copy %s: %w", e.Path, err)
		}
	}
	m := newMove(copied, p.Workspace, root)
	r.Base.Walk(func(dir, name string, stat snapshot.Stat) bool {
		m.entry(r.Base, dir, name, stat.Mode)
		return true
	})
	for _, venv := range m.stuck {
		r.warn("the scripts of the virtual environment %s still name the workspace; run its bin/python -m in their place", venv)
	}
	return r, nil
}

func (r *Replica) copyFiles(from, to tree.Dir) error {
	// Find adds the files to which a link with a secret's name leads; the judge
	// covers those that appeared since the snapshot.
	secrets, err := secretfile.Find(r.plan.Workspace, r.plan.Git, r.Base)
	if err != nil {
		return err
	}
	judge := secretfile.New(r.plan.Workspace, r.plan.Git)
	isSecret := func(path string, mode fs.FileMode) bool {
		if _, found := slices.BinarySearch(secrets, path); found && !mode.IsDir() {
			return !r.filter.granted(path)
		}
		dir, name := tree.Split(path)
		// A bare clone, or a git folder under another name, is otherwise copied as it is.
		if name == "config" && r.Base.Lookup(tree.Join(dir, "HEAD")).Exists {
			data, _ := from.ReadFile(path, gitconfig.MaxSize)
			return holdsCredential(data) && !r.filter.granted(path)
		}
		return secretfile.MayBe(name) && !r.Base.Lookup(path).Exists && judge.Secret(path, mode)
	}
	var mu sync.Mutex
	unread, err := r.copier.Tree(from, to, treecopy.Options{Skip: func(path string, mode fs.FileMode) bool {
		if _, name := tree.Split(path); name == ".git" {
			return true
		}
		if !r.filter.drops(path, mode.IsDir()) && !isSecret(path, mode) {
			return false
		}
		mu.Lock()
		defer mu.Unlock()
		r.Excluded = append(r.Excluded, path)
		return true
	}})
	if len(unread) > 0 {
		r.warn("the replica lacks what could not be read: %s", text.Some(unread))
	}
	r.Excluded = append(r.Excluded, unread...)
	slices.Sort(r.Excluded)
	return err
}

func (r *Replica) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

// Excludes returns a test for whether an entry of the replica, as it is now, is
// one that Make left out or would have.
func (r *Replica) Excludes() func(path string, mode fs.FileMode) bool {
	// The workspace's index decides what is tracked: the command could write the replica's.
	judge := secretfile.New(r.Root, r.plan.Git)
	return func(path string, mode fs.FileMode) bool {
		if _, found := slices.BinarySearch(r.Excluded, path); found || r.filter.drops(path, mode.IsDir()) {
			return true
		}
		return !r.Base.Lookup(path).Exists && !r.filter.granted(path) && judge.Secret(path, mode)
	}
}
