package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sys/unix"

	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
)

// A destination is a folder of the cache that is being filled. It keeps the latest
// subfolder open, since links come folder by folder.
type destination struct {
	path     string
	root     tree.Dir
	open     tree.Dir
	openPath string
}

func sow(c *plan.Cache, seed plan.Seed) {
	root, err := tree.Open(c.Dir)
	if err != nil {
		return
	}
	t := &destination{path: c.Dir, root: root}
	defer t.close()
	direct := seed.From
	seed.From = throughAlias(c, direct)
	t.weed(seed, direct)
	switch {
	case seed.Unlink:
		return
	case seed.Lock != "":
		t.sowLocked(seed)
	case len(seed.Match) == 0:
		t.remove(seed.To)
		_ = t.link(seed.From, seed.To)
	}
	for _, glob := range seed.Match {
		_ = doublestar.GlobWalk(os.DirFS(seed.From), glob, func(path string, _ fs.DirEntry) error {
			if seed.Copy {
				t.copyNewer(seed, path)
			} else {
				t.merge(seed.From+"/"+path, seed.To+"/"+path)
			}
			return nil
		}, doublestar.WithNoFollow())
	}
}

// maxLock is the most that is read of a lock file.
const maxLock = 64 << 20

func (t *destination) sowLocked(seed plan.Seed) {
	dir, name := filepath.Split(seed.Lock)
	project, err := tree.Open(dir)
	if err != nil {
		return
	}
	defer project.Close()
	switch lock, err := project.ReadFile(name, maxLock); {
	case err != nil:
	case name == "yarn.lock":
		t.sowYarn(seed, string(lock))
	case name == "go.sum":
		t.sowGo(seed, string(lock))
	case name == "uv.lock":
		t.sowUV(seed, string(lock))
	default:
		t.sowNPM(seed, lock)
	}
}

// merge links from at to. Where the cache has a folder of its own by that
// name, it links what the folder lacks.
func (t *destination) merge(from, to string) {
	if !errors.Is(t.link(from, to), unix.EEXIST) {
		return
	}
	var st unix.Stat_t
	if _, name := tree.Split(to); t.open.Lstat(name, &st) != nil || !tree.Mode(&st).IsDir() {
		return
	}
	if info, err := os.Lstat(from); err != nil || !info.IsDir() {
		return
	}
	entries, _ := os.ReadDir(from)
	for _, entry := range entries {
		t.merge(from+"/"+entry.Name(), to+"/"+entry.Name())
	}
}

// weed removes the seed's links that are in a tool's way: all that it matches
// if it says Unlink, those whose file the host has cleaned away, and those that lead
// to the direct path when they should go through an alias. The walk only proposes
// names; remove reaches each one without following a link.
func (t *destination) weed(seed plan.Seed, direct string) {
	own, err := os.OpenRoot(t.path)
	if err != nil {
		return
	}
	defer own.Close()
	if info, err := own.Lstat(seed.To); err != nil || !info.IsDir() {
		return
	}
	_ = fs.WalkDir(own.FS(), seed.To, func(path string, entry fs.DirEntry, _ error) error {
		if entry == nil || entry.Type() != fs.ModeSymlink {
			return nil
		}
		rel := strings.TrimPrefix(path, seed.To)
		matches := func(glob string) bool { return doublestar.MatchUnvalidated("/"+glob+"/**", rel) }
		switch target, _ := own.Readlink(path); target {
		case seed.From + rel:
			if _, err := os.Lstat(target); err != nil || seed.Unlink && slices.ContainsFunc(seed.Match, matches) {
				t.remove(path)
			}
		case direct + rel:
			t.remove(path)
		}
		return nil
	})
}

func (t *destination) link(from, to string) error {
	dir, name := tree.Split(to)
	if err := t.enter(dir); err != nil {
		return err
	}
	return unix.Symlinkat(from, int(t.open), name)
}

func (t *destination) remove(path string) {
	_ = t.root.At(path, func(parent tree.Dir, name string) error { return unix.Unlinkat(int(parent), name, 0) })
}

// enter opens the folder at path, making it if need be.
func (t *destination) enter(path string) error {
	if t.open != 0 && path == t.openPath {
		return nil
	}
	d, err := t.root.Sub(path)
	if errors.Is(err, unix.ENOENT) && path != "" {
		parent, name := tree.Split(path)
		if err := t.enter(parent); err != nil {
			return err
		}
		_ = unix.Mkdirat(int(t.open), name, 0o700) // another run may be first
		d, err = t.open.Sub(name)
	}
	if err != nil {
		return err
	}
	if t.open != 0 {
		t.open.Close()
	}
	t.open, t.openPath = d, path
	return nil
}

func (t *destination) close() {
	if t.open != 0 {
		t.open.Close()
	}
	t.root.Close()
}
