package protect

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/secretfile"
	"example.com/crate/internal/document"
	"example.com/crate/internal/git"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/scrub"
)

// A keeper puts changes back and keeps the command's versions.
type keeper struct {
	*Guard
	run    *record.Run
	disk   *disk
	before *state
	// failed lists the paths that are still not as they should be.
	failed map[string]bool
	// copies counts the names that copies have taken in the run folder.
	copies int
	done   []record.PutBack
	kept   []keptFile
	errs   []error
}

// moveGitBack undoes "mv .git elsewhere" followed by a .git that points there.
func (k *keeper) moveGitBack(after *scanner) bool {
	path := filepath.Join(k.root, ".git")
	was, now := k.before.files[path], after.files[path]
	if !k.isSuspect(path) || !was.mode.IsDir() || !now.exists || now.mode.IsDir() {
		return false
	}
	g := git.At(k.root)
	if g == nil || !paths.WithinAny(g.Dir, k.grants) || paths.Within(k.root, g.Dir) || k.before.targets[gitTarget(g.Dir)] {
		return false
	}
	k.putBack([]change{{path: path, site: was.site, was: was.version, now: now.version}})
	k.kept = nil // no one command can bring this back
	k.fail(path, k.disk.Rename(g.Dir, path))
	k.journal.set(path, entry{site: was.site, seen: was.version})
	return true
}

func (k *keeper) fail(path string, err error) {
	if err != nil {
		k.failed[path] = true
		k.errs = append(k.errs, fmt.Errorf("could not put back %s: %w", text.Printable(k.name(path)), err))
	}
}

// putBack takes away what must go, the deepest first, and then writes what must come back.
func (k *keeper) putBack(changes []change) {
	copies, failed := make([]string, len(changes)), make([]error, len(changes))
	for i, c := range changes {
		copies[i] = k.nameCopy(c.path)
	}
	for i, c := range slices.Backward(changes) {
		copies[i], failed[i] = k.takeAway(c, copies[i])
		if errors.Is(failed[i], fs.ErrNotExist) {
			failed[i] = nil // another run's command removed it meanwhile
		}
	}
	for i, c := range changes {
		if failed[i] == nil {
			failed[i] = k.bringIn(c)
		}
		k.fail(c.path, failed[i])
		if failed[i] != nil {
			continue
		}
		e := k.journal.entries[c.path]
		if e.mixed {
			k.warn("%s was also changed from outside the run, after the command may have changed it; the kept copy has both changes", text.Printable(k.name(c.path)))
		}
		e.seen = c.want
		k.journal.set(c.path, e)
		what := "modified"
		if !c.now.exists {
			what = "deleted"
		} else if !c.was.exists {
			what = "created"
		}
		k.done = append(k.done, record.PutBack{Path: k.name(c.path), Change: what, Kept: copies[i]})
		k.kept = append(k.kept, newKeptFile(c, k.disk.Base(c.path), copies[i]))
	}
}

// nameCopy gives a name that no tool acts on, that is short enough for any file
// system, and that no earlier copy in the run's folder has.
func (k *keeper) nameCopy(path string) string {
	base := strings.TrimLeft(text.Printable(filepath.Base(path)), ".")
	for {
		k.copies++
		name := fmt.Sprintf("kept-%d-%.40s", k.copies, base)
		if !k.disk.exists(filepath.Join(k.run.Dir, name)) && !k.disk.exists(filepath.Join(k.run.State, name)) {
			return name
		}
	}
}

// onlyMode reports whether setting the mode is all that it takes, and all that can be done.
func (c change) onlyMode() bool {
	return c.now.mode.IsDir() && c.want.mode.IsDir() || c.want.isFile() && !c.want.loaded && c.want.sameContent(c.now)
}

// takeAway keeps the changed version under that name, and returns where it is from the run folder.
func (k *keeper) takeAway(c change, name string) (kept string, err error) {
	if !c.now.exists || c.onlyMode() {
		return "", nil
	}
	if !c.now.loaded && c.now.isFile() && c.now.size <= maxFile {
		c.now = k.disk.load(c.path, c.now)
	}
	if !c.now.loaded {
		return k.moveAway(c, name)
	}
	if kept, err = k.keep(c, name); err != nil {
		return "", k.moveAside(c.path) // which takes no room, as on a full disk
	}
	if c.want.loaded {
		return kept, nil // bringIn replaces it in one step
	}
	return kept, k.disk.Remove(c.path, c.now.mode)
}

// keep stores the command's version. One that holds a secret stays out of a
// folder named by --out, which is often shared and may be in the workspace.
func (k *keeper) keep(c change, name string) (string, error) {
	if k.run.Dir != k.run.State && (scrub.NewRedactor().String(c.now.data) != c.now.data ||
		c.was.exists && secretfile.New(k.root, (*plan.Git)(k.git)).Secret(k.name(c.path), c.now.mode)) {
		return k.inState(name), document.ReplaceFile(filepath.Join(k.run.State, name), 0o600, []byte(c.now.data))
	}
	return name, k.run.Write(name, func(w io.Writer) error {
		_, err := io.WriteString(w, c.now.data)
		return err
	})
}

// inState is the way from the run folder to a file that only its state folder holds.
func (k *keeper) inState(name string) string {
	rel, _ := filepath.Rel(k.run.Dir, filepath.Join(k.run.State, name)) // both are absolute
	return rel
}

// moveAway is for what cannot be copied: a huge file, a folder, a FIFO.
func (k *keeper) moveAway(c change, kept string) (string, error) {
	if !c.now.isFile() && k.disk.Remove(c.path, c.now.mode) == nil {
		return "", nil
	}
	if k.disk.Rename(c.path, filepath.Join(k.run.State, kept)) == nil {
		return k.inState(kept), nil
	}
	return "", k.moveAside(c.path)
}

// moveAside gives an entry a name that no tool acts on, in its own folder.
func (k *keeper) moveAside(path string) error {
	aside := filepath.Join(filepath.Dir(path), spareName())
	err := k.disk.Rename(path, aside)
	if err == nil {
		k.warn("the changed version of %s is now %s", text.Printable(k.name(path)), text.Printable(k.name(aside)))
	}
	return err
}

func (k *keeper) bringIn(c change) error {
	switch {
	case !c.want.exists:
		return nil
	case c.onlyMode() && c.want.isFile():
		return k.disk.At(c.path, func(in tree.Dir, name string) error { return in.Chmod(name, tree.Perm(c.want.mode)) })
	case c.onlyMode():
		return k.disk.SetMode(c.path, c.want.mode)
	case c.want.mode.IsDir():
		return k.mkdirAll(c.path)
	case !c.want.loaded:
		return errors.New("it was too large to hold a copy of, so the changed file was moved away and none is there now")
	}
	err := k.mkdirAll(filepath.Dir(c.path))
	if err == nil {
		err = k.disk.write(c.path, c.want)
	}
	// A full disk must not leave the command's hook in place. Without its
	// config a repository still opens.
	if err != nil && c.now.loaded {
		_ = k.disk.Remove(c.path, c.now.mode)
	}
	return err
}

// mkdirAll also clears the way of a file that took a folder's name.
func (k *keeper) mkdirAll(dir string) error {
	_, err := k.disk.lstat(filepath.Join(dir, "any"))
	if end, ok := errors.AsType[tree.NotFolderError](err); ok {
		if err := k.moveAside(string(end)); err != nil {
			return err
		}
	}
	return k.disk.mkdirAll(dir, k.before.files)
}

func (k *keeper) finish(scanErrs []error) ([]record.PutBack, error) {
	if len(k.kept) > 0 {
		if err := addKept(k.run, k.root, k.kept); err != nil {
			k.warn("crate restore will not work for this run: %v", err)
		}
	}
	return k.done, oneLine(append(k.errs, scanErrs...))
}

// oneLine gives the first error, and how many followed.
func oneLine(errs []error) error {
	switch len(errs) {
	case 0:
		return nil
	case 1:
		return errs[0]
	}
	return fmt.Errorf("%w, and %s", errs[0], text.Count(len(errs)-1, "more failure"))
}
