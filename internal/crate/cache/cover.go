package cache

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
)

// Alias is a second path for the host's folder, which still leads there when the
// first is covered: a symlink, or in the mount view a mount. No command can write beside it.
func Alias(c *plan.Cache, cover plan.Cover) string {
	return c.Dir + "-host/" + strings.ReplaceAll(cover.Own, "/", "-") + "/folder"
}

func makeAlias(c *plan.Cache, cover plan.Cover) {
	alias := Alias(c, cover)
	if target, _ := os.Readlink(alias); target == cover.Host {
		return
	}
	_ = os.MkdirAll(filepath.Dir(alias), 0o700)
	_ = os.Remove(alias)
	_ = os.Symlink(cover.Host, alias)
}

// throughAlias gives the path that a seed's links lead to.
func throughAlias(c *plan.Cache, path string) string {
	for _, cover := range c.Covers {
		if host, err := filepath.EvalSymlinks(cover.Host); err == nil && paths.Within(path, host) {
			return paths.Move(path, host, Alias(c, cover))
		}
	}
	return path
}

// makeFolders makes the cache, and in it the folders that are to be mounted.
func makeFolders(c *plan.Cache) error {
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	for _, cover := range c.Covers {
		if !cover.Mount {
			continue
		}
		dir, err := enterFolders(c.Dir, cover.Own)
		if err != nil {
			return err
		}
		for _, name := range cover.Keep {
			makeWay(dir, name, filepath.Join(cover.Host, name))
		}
		dir.Close()
	}
	return nil
}

// makeWay renames a folder that a run with no view left where the view shows a file of the host's.
func makeWay(own tree.Dir, name, host string) {
	var st unix.Stat_t
	if own.Lstat(name, &st) != nil || !tree.Mode(&st).IsDir() {
		return
	}
	if info, err := os.Stat(host); err == nil && !info.IsDir() {
		_ = unix.Renameat(int(own), name, int(own), name+"-"+rand.Text()) // the view reports what is still in its way
	}
}

// enterFolders opens the folder at path in root. Each name on the way is made a real folder.
func enterFolders(root, path string) (tree.Dir, error) {
	dir, err := tree.Open(root)
	for name := range strings.SplitSeq(path, "/") {
		if err == nil && name != "" {
			dir, err = enterFolder(dir, name)
		}
	}
	return dir, err
}

// enterFolder closes parent and opens the folder name in it, which replaces
// anything else that a command left by that name.
func enterFolder(parent tree.Dir, name string) (tree.Dir, error) {
	defer parent.Close()
	dir, err := parent.Sub(name)
	if err == nil || errors.Is(err, unix.EACCES) {
		return dir, err
	}
	_ = unix.Unlinkat(int(parent), name, 0)
	_ = unix.Mkdirat(int(parent), name, 0o700) // another run may be first
	return parent.Sub(name)
}
