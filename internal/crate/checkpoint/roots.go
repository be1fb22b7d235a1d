package checkpoint

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
)

// roots are the folders that a listing's paths start from.
type roots struct {
	workspace, outside tree.Dir
	outsideName        string
	// local says that a folder's ctime moves whenever an entry comes or goes.
	local bool
}

func (s *store) openRoots() (*roots, error) {
	top, err := tree.Open(s.Workspace)
	if err != nil {
		return nil, err
	}
	r := &roots{workspace: top, outside: -1, outsideName: s.head.outsideName(), local: isLocal(top)}
	if r.outsideName != "" && tree.CheckReal(s.head.Repository) == nil {
		r.outside, _ = tree.Open(s.head.Repository)
		r.local = r.local && isLocal(r.outside)
	}
	return r, nil
}

func (r *roots) close() {
	r.workspace.Close()
	if r.outside >= 0 {
		r.outside.Close()
	}
}

func (r *roots) resolve(path string) (tree.Dir, string) {
	if !strings.HasPrefix(path, outsidePrefix) {
		return r.workspace, path
	}
	_, rest, _ := strings.Cut(path, "/")
	return r.outside, rest
}

func (r *roots) folder(path string) (tree.Dir, error) {
	root, rest := r.resolve(path)
	return root.Sub(rest)
}

func (r *roots) locked(path string) bool {
	root, rest := r.resolve(tree.Join(path, "."))
	return errors.Is(unix.Faccessat(int(root), rest, unix.R_OK|unix.X_OK, 0), unix.EACCES)
}
