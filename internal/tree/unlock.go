package tree

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const ownerAll = 0o700

// Unlock gives us full access to a folder of ours on hostile ground, until
// Relock. A Root does so by itself where it must; this is for other readers.
// What is no folder or is someone else's is left for its user to report.
func (r *Root) Unlock(path string) {
	path = folderKey(path)
	if dir, err := r.Folder(path); err == nil {
		_, _ = r.unlock(dir, "", path)
	}
}

// Unlocked gives the modes that Relock will set, by path. The top folder is "".
func (r *Root) Unlocked() map[string]fs.FileMode { return r.unlocked }

// folderKey has one spelling for the top folder.
func folderKey(path string) string {
	if path == "." {
		return ""
	}
	return path
}

func (r *Root) isHostile(path string) bool {
	return slices.ContainsFunc(r.Hostile, func(base string) bool { return within(path, base) })
}

// unlock unlocks the folder at path, which is the entry of in with that name
// or, given no name, in itself. It reports whether it changed anything, and
// fails only if the journal cannot be written.
func (r *Root) unlock(in Dir, name, path string) (changed bool, err error) {
	var st unix.Stat_t
	stat := func() error { return in.Lstat(name, &st) }
	chmod := func(perm uint32) error { return in.Chmod(name, perm) }
	if name == "" {
		stat = func() error { return unix.Fstat(int(in), &st) }
		chmod = func(perm uint32) error { return unix.Fchmod(int(in), perm) }
	}
	// Modes do not bind root.
	if r.relocking || os.Geteuid() == 0 || !r.isHostile(path) || stat() != nil {
		return false, nil
	}
	mode := Mode(&st)
	if !mode.IsDir() || mode&ownerAll == ownerAll || int(st.Uid) != os.Geteuid() {
		return false, nil
	}
	err = r.note(path, mode)
	return err == nil && chmod(Perm(mode|ownerAll)) == nil, err
}

// SetMode gives a folder a mode. One that would lock us out waits for Relock.
func (r *Root) SetMode(path string, mode fs.FileMode) error {
	path = folderKey(path)
	dir, err := r.Folder(path)
	if err != nil {
		return err
	}
	if _, noted := r.unlocked[path]; noted || mode&ownerAll != ownerAll {
		if err := r.note(path, mode); err != nil {
			return err
		}
	}
	return unix.Fchmod(int(dir), Perm(mode|ownerAll))
}

// moveUnlocked has the modes that are owed follow a folder that was renamed.
func (r *Root) moveUnlocked(from, to string) (err error) {
	for path, mode := range maps.Clone(r.unlocked) {
		if within(path, from) {
			delete(r.unlocked, path)
			err = cmp.Or(err, r.note(to+path[len(from):], mode))
		}
	}
	return err
}

// note records the mode that a folder is owed. It comes before the chmod.
func (r *Root) note(path string, mode fs.FileMode) error {
	if r.journal != "" {
		f, err := os.OpenFile(r.journal, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
		// The line end comes first, so that a line cut short cannot spoil the next.
		_, err = fmt.Fprintf(f, "\n%o %q", Perm(mode), path)
		if err = cmp.Or(err, f.Close()); err != nil {
			return err
		}
	}
	if r.unlocked == nil {
		r.unlocked = map[string]fs.FileMode{}
	}
	r.unlocked[path] = mode
	return nil
}

// UseJournal has each mode written to a trusted file before its folder is
// unlocked, and relocks what a process that was killed left in that file.
func (r *Root) UseJournal(file string) error {
	r.journal, r.unlocked = file, map[string]fs.FileMode{}
	data, _ := os.ReadFile(file) // usually there is none
	for line := range strings.Lines(string(data)) {
		octal, quoted, _ := strings.Cut(strings.TrimSpace(line), " ")
		perm, permErr := strconv.ParseUint(octal, 8, 12)
		// A line that was cut short was never acted on.
		if path, err := strconv.Unquote(quoted); err == nil && permErr == nil {
			r.unlocked[folderKey(path)] = fs.ModeDir | FromPerm(uint32(perm))
		}
	}
	return r.Relock()
}

// Relock gives the unlocked folders their modes back, each before the one that holds it.
func (r *Root) Relock() error {
	r.relocking = true
	defer func() { r.relocking = false }()
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(r.unlocked))) {
		dir, err := r.Folder(path)
		if err == nil {
			err = unix.Fchmod(int(dir), Perm(r.unlocked[path]))
		}
		// Beneath a folder that is locked already, all was done before a kill.
		if err != nil && !Absent(err) && !errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("give %s its mode back: %w", cmp.Or(path, "."), err)
		}
	}
	clear(r.unlocked)
	r.Forget() // an open folder would hide that one above it is locked
	if r.journal != "" {
		_ = os.Remove(r.journal)
	}
	return nil
}
