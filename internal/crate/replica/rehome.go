package replica

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/treecopy"
	"example.com/crate/pkg/snapshot"
)

const (
	maxScript = 1 << 20
	// maxMovedPath leaves room for an interpreter within the kernel's 256 bytes of "#!" line.
	maxMovedPath = 200
)

// A move rewrites the absolute paths by which a tree names itself: in symbolic
// links, in Python's virtual environments and in the shims of node_modules/.bin.
type move struct {
	root     *tree.Root
	from, to string
	// plain means that neither path needs quoting in a script or a URL.
	plain   bool
	changed bool
	// stuck lists the environments that still name the old place.
	stuck []string
}

func newMove(root *tree.Root, from, to string) *move {
	special := func(r rune) bool { return r != '/' && (r > 0x7f || !inName(byte(r))) }
	return &move{root: root, from: from, to: to, plain: len(to) <= maxMovedPath && !strings.ContainsFunc(from+to, special)}
}

func inName(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || strings.IndexByte("._-+@", c) >= 0 || c > 0x7f
}

// Rehome makes the entries that a command changed name the workspace where they
// name the replica, so that they work once applied. It reports whether it wrote
// anything, and says which environments won't work.
func (r *Replica) Rehome(after *snapshot.Snapshot, changes []snapshot.Change) (changed bool, warnings []string) {
	root, err := tree.OpenRoot(r.Root)
	if err != nil {
		return false, nil
	}
	defer root.Close()
	m := newMove(root, r.Root, r.plan.Workspace)
	for _, c := range changes {
		if dir, name := tree.Split(c.Path); c.After.Exists {
			m.entry(after, dir, name, c.After.Mode)
		}
	}
	for _, venv := range m.stuck {
		why := "they could not be rewritten"
		if !m.plain {
			why = "a path with spaces or special characters can't be swapped safely"
		}
		warnings = append(warnings, fmt.Sprintf("the scripts of the virtual environment %s name the replica and won't work after apply: %s; "+
			"run its bin/python -m in their place, or make it with --direct", venv, why))
	}
	return m.changed, warnings
}

func (m *move) entry(snap *snapshot.Snapshot, dir, name string, mode fs.FileMode) {
	if mode.Type() == fs.ModeSymlink {
		_ = m.link(tree.Join(dir, name))
		return
	}
	if !mode.IsRegular() {
		return
	}
	venv, inVenv := environmentOf(dir, name)
	inVenv = inVenv && snap.Lookup(tree.Join(venv, "pyvenv.cfg")).Exists
	if !inVenv && !strings.HasSuffix(dir, "node_modules/.bin") {
		return
	}
	err := m.script(tree.Join(dir, name))
	venv = cmp.Or(venv, ".")
	if err != nil && !tree.Absent(err) && inVenv && !slices.Contains(m.stuck, venv) {
		m.stuck = append(m.stuck, venv)
	}
}

// environmentOf gives the top of the virtual environment in which such a file
// would hold absolute paths.
func environmentOf(dir, name string) (venv string, ok bool) {
	switch parent, last := tree.Split(dir); {
	case name == "pyvenv.cfg":
		return dir, true
	case last == "bin":
		return parent, true
	case name == "direct_url.json":
		dir = parent
	case !strings.HasPrefix(name, "__editable__") && path.Ext(name) != ".pth" && path.Ext(name) != ".egg-link":
		return "", false
	}
	if !strings.HasSuffix(dir, "/site-packages") {
		return "", false
	}
	for range strings.SplitSeq("lib/pythonX.Y/site-packages", "/") {
		dir, _ = tree.Split(dir)
	}
	return dir, true
}

func (m *move) link(path string) error {
	target, err := m.root.Readlink(path)
	if err != nil || !paths.Within(target, m.from) {
		return err
	}
	return m.replace(path, func(in tree.Dir, temp string, a treecopy.Attrs) error {
		return treecopy.Link(m.to+target[len(m.from):], in, temp, a)
	})
}

func (m *move) script(path string) error {
	// What is large, unreadable or binary is no script.
	data, _ := m.root.ReadFile(path, maxScript)
	moved := m.rewrite(data)
	if bytes.Equal(moved, data) || bytes.Contains(data, []byte{0}) {
		return nil
	}
	if !m.plain {
		return fs.ErrInvalid
	}
	return m.replace(path, func(in tree.Dir, temp string, a treecopy.Attrs) error { return treecopy.WriteFile(moved, in, temp, a) })
}

// rewrite replaces the old path wherever it is not a part of some other name.
func (m *move) rewrite(data []byte) []byte {
	var out []byte
	for {
		before, after, found := bytes.Cut(data, []byte(m.from))
		out = append(out, before...)
		if !found {
			return out
		}
		if len(out) > 0 && inName(out[len(out)-1]) || len(after) > 0 && inName(after[0]) {
			out = append(out, m.from...)
		} else {
			out = append(out, m.to...)
		}
		data = after
	}
}

// replace makes a new entry rather than write to the old one, which an
// installer may have linked to its cache.
func (m *move) replace(path string, create func(in tree.Dir, temp string, a treecopy.Attrs) error) error {
	st, err := m.root.Lstat(path)
	if err != nil {
		return err
	}
	m.changed = true
	return m.root.Replace(path, ".crate-move", func(in tree.Dir, temp string) error {
		return create(in, temp, treecopy.Attrs{Perm: uint32(tree.Mode(&st).Perm()), Mtime: st.Mtim.Nano()})
	})
}
