package changeset

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.com/crate/internal/tree"
)

const ownerAll = 0o700

// An opener lets us into the workspace's read-only folders, and shuts them again.
// It notes each one's mode on disk first, for the next opener if we are killed.
type opener struct {
	root  tree.Dir
	log   string
	modes map[string]fs.FileMode
	tried map[string]bool
}

// newOpener shuts whatever an earlier opener left open.
func newOpener(root tree.Dir, log string) (*opener, error) {
	o := &opener{root: root, log: log, modes: map[string]fs.FileMode{}, tried: map[string]bool{}}
	data, _ := os.ReadFile(log)
	for line := range strings.Lines(string(data)) {
		octal, quoted, _ := strings.Cut(strings.TrimSpace(line), " ")
		perm, permErr := strconv.ParseUint(octal, 8, 12)
		// A line that was cut short was never acted on.
		if path, err := strconv.Unquote(quoted); err == nil && permErr == nil {
			o.modes[path] = fs.ModeDir | tree.FromPerm(uint32(perm))
		}
	}
	return o, o.shut()
}

// open makes the folder at path, and those above it, ours to change. What is no
// folder or is someone else's is left for the step that needs it to report.
func (o *opener) open(path string) error {
	path = cmp.Or(path, ".")
	if o.tried[path] || os.Geteuid() == 0 {
		return nil
	}
	o.tried[path] = true
	dir, _ := tree.Split(path)
	if err := o.open(dir); err != nil {
		return err
	}
	st, err := o.root.Stat(path)
	if mode := tree.Mode(&st); err == nil && mode.IsDir() && mode&ownerAll != ownerAll && int(st.Uid) == os.Geteuid() {
		return o.setMode(path, mode)
	}
	return nil
}

// setMode gives a folder a mode: at once if that leaves it open, else at shut.
func (o *opener) setMode(path string, mode fs.FileMode) error {
	if _, noted := o.modes[path]; noted || mode&ownerAll != ownerAll {
		f, err := os.OpenFile(o.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(f, "\n%o %q", tree.Perm(mode), path)
		if err = cmp.Or(err, f.Close()); err != nil {
			return err
		}
		o.modes[path] = mode
	}
	return o.chmod(path, mode|ownerAll)
}

func (o *opener) chmod(path string, mode fs.FileMode) error {
	return o.root.At(path, func(in tree.Dir, name string) error {
		if st, err := in.Stat(name); err != nil || !tree.Mode(&st).IsDir() {
			return err
		}
		return in.Chmod(name, tree.Perm(mode))
	})
}

// shut gives the folders their modes, the deepest first.
func (o *opener) shut() error {
	byDepth := func(a, b string) int {
		return cmp.Compare(len(strings.TrimPrefix(b, ".")), len(strings.TrimPrefix(a, ".")))
	}
	for _, path := range slices.SortedFunc(maps.Keys(o.modes), byDepth) {
		// Beneath a folder that is shut already, all is done.
		if err := o.chmod(path, o.modes[path]); err != nil && !tree.Absent(err) && !os.IsPermission(err) {
			return fmt.Errorf("give %s its mode back: %w", path, err)
		}
	}
	clear(o.modes)
	clear(o.tried)
	_ = os.Remove(o.log)
	return nil
}
