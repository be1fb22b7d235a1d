package view

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/paths"
)

// kept holds the grants beneath a folder that is about to be covered.
type kept struct {
	dir    string
	grants []grant
}

type grant struct {
	path   string
	tree   int
	folder bool
	// target is set, in place of tree, for a symlink.
	target string
}

// keep copies the mounts of the grants beneath dir. The right to write the
// private folder reaches all that is mounted in it, so a read grant is made read-only.
func keep(l Layout, dir string) (*kept, error) {
	k := &kept{dir: dir}
	var shown []string
	for _, path := range slices.Sorted(slices.Values(slices.Concat(l.Read, l.Write))) {
		writable := paths.WithinAny(path, l.Write)
		if path == dir || !paths.Within(path, dir) || slices.Contains(shown, path) || paths.WithinAny(path, shown) && !writable {
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			continue
		}
		var attributes uint64
		if !writable {
			attributes = unix.MOUNT_ATTR_RDONLY
		}
		tree, err := clone(path, attributes)
		if err != nil {
			return nil, err
		}
		shown = append(shown, path)
		k.grants = append(k.grants, grant{path: path, tree: tree, folder: info.IsDir()})
	}
	for _, path := range l.Links {
		if path == dir || !paths.Within(path, dir) || paths.WithinAny(path, shown) {
			continue
		}
		if target, err := filepath.EvalSymlinks(path); err == nil && target != path {
			k.grants = append(k.grants, grant{path: path, target: target})
		}
	}
	return k, nil
}

// show puts the grants back in their places. The folders that lead to them are
// read-only, so that a write beside a grant is refused as it would be elsewhere.
// Other runs may be changing dir, so deeper paths are reached by descriptor.
func (k *kept) show() error {
	tops := map[string]int{}
	var scaffolds []int
	for _, g := range k.grants {
		first, rest, deeper := strings.Cut(g.path[len(k.dir)+1:], "/")
		if g.target != "" && !deeper {
			_ = os.Symlink(g.target, g.path) // an earlier run may have made it
			continue
		}
		top, ok := tops[first]
		if !ok {
			var err error
			top = g.tree
			if deeper {
				if top, err = newTmpfs("755", 0); err != nil {
					return err
				}
				scaffolds = append(scaffolds, top)
			}
			if err := attachFresh(top, filepath.Join(k.dir, first), deeper || g.folder); err != nil {
				return err
			}
			tops[first] = top
		}
		if !deeper {
			continue
		}
		for i, c := range rest {
			if c == '/' {
				_ = makeMountPoint(top, rest[:i], true) // a failure shows at the last step
			}
		}
		if g.target != "" {
			_ = unix.Symlinkat(g.target, top, rest) // without it a path is missing, no more
			continue
		}
		if err := errors.Join(makeMountPoint(top, rest, g.folder), unix.MoveMount(g.tree, "", top, rest, unix.MOVE_MOUNT_F_EMPTY_PATH)); err != nil {
			return err
		}
	}
	for _, scaffold := range scaffolds {
		if err := unix.MountSetattr(scaffold, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return err
		}
	}
	return nil
}

// attachFresh mounts at a path where an earlier run may have left anything, a symlink too.
func attachFresh(tree int, path string, folder bool) error {
	if info, err := os.Lstat(path); err == nil && (info.IsDir() != folder || info.Mode()&fs.ModeSymlink != 0) {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	if err := makeMountPoint(unix.AT_FDCWD, path, folder); err != nil {
		return err
	}
	return attach(tree, path)
}

// makeMountPoint makes something to mount on, unless it is there.
func makeMountPoint(dir int, path string, folder bool) error {
	var err error
	if folder {
		err = unix.Mkdirat(dir, path, 0o755)
	} else {
		err = unix.Mknodat(dir, path, unix.S_IFREG|0o644, 0)
	}
	if errors.Is(err, unix.EEXIST) {
		return nil
	}
	return err
}
