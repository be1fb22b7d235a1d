package private

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/crate/internal/client"
	"example.com/crate/internal/config"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
	"example.com/crate/internal/tree/treecopy"
)

// A Folder is a client's, for one workspace, and is held by one run at a time.
type Folder struct {
	// Dir is where the client keeps its state, and Root the value of its variable. Only Dir is the agent's to write.
	Root, Dir string
	// Extra says that another agent holds the workspace's usual folder.
	Extra bool

	client *client.Client
	lock   *os.File
}

// GuardState is the name in Dir of the guard's own state, which lasts like a transcript.
const GuardState = "quellis"

// Claim takes a folder in parent. Agents that run at once get one each, since
// one could otherwise plant a file for the other's start.
func Claim(parent string, c *client.Client) (*Folder, error) {
	for n := 1; ; n++ {
		f := &Folder{Root: filepath.Join(parent, c.Name), Extra: n > 1, client: c}
		if f.Extra {
			f.Root += fmt.Sprint("-", n)
		}
		f.Dir = filepath.Join(f.Root, c.Agent.Folder)
		err := os.MkdirAll(f.Dir, 0o700)
		if err == nil {
			f.lock, err = state.Open(f.Root+".lock", os.O_RDWR|os.O_CREATE)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot make a folder for %s: %w; set CRATE_HOME to a folder that you can write", c.Title, err)
		}
		if !errors.Is(state.TryLock(f.lock, state.Exclusive), state.ErrLocked) {
			return f, nil
		}
		f.Release()
	}
}

// Release lets another run take the folder.
func (f *Folder) Release() { _ = f.lock.Close() }

// LoggedIn reports whether the user has chosen to log in inside. The note of that
// is out of the agent's reach, so a login that it planted counts for nothing.
func (f *Folder) LoggedIn() bool { return paths.Exists(f.Root + ".login") }

// SetLoggedIn notes the choice. Without it, the next Fill drops the login.
func (f *Folder) SetLoggedIn(chosen bool) error {
	if chosen {
		return os.WriteFile(f.Root+".login", nil, 0o600)
	}
	return os.RemoveAll(f.Root + ".login")
}

// empty removes all that does not last.
func (f *Folder) empty() error {
	keep := append([]string{GuardState}, f.client.Agent.Keep...)
	if f.LoggedIn() {
		keep = slices.Concat(keep, f.client.Agent.Login)
	}
	entries, err := os.ReadDir(f.Dir)
	for _, e := range entries {
		path := filepath.Join(f.Dir, e.Name())
		switch {
		case !matches(keep, e.Name()) || !e.IsDir() && !e.Type().IsRegular():
			err = errors.Join(err, tree.RemoveAll(path))
		case e.IsDir():
			err = errors.Join(err, os.Chmod(path, 0o700))
		default:
			err = errors.Join(err, os.Chmod(path, 0o600))
		}
	}
	return err
}

// carry brings in the user's file or folder. A folder is made anew, since clients
// add their own entries to some; the folders in it become links, which cost nothing.
func (s *Start) carry(from string, to tree.Dir, name string, depth int) error {
	if s.User.inReach(from) { // the agent can choose where it leads, so the sandbox must be the one to follow it
		s.exposed = append(s.exposed, paths.Shorten(from, paths.Home()))
		target, err := os.Readlink(from)
		if err != nil {
			target = from
		} else if !filepath.IsAbs(target) {
			target = filepath.Join(paths.Follow(filepath.Dir(from), nil), target)
		}
		return treecopy.Link(target, to, name, treecopy.Attrs{Mtime: treecopy.Now})
	}
	from, err := filepath.EvalSymlinks(from)
	if err != nil || !s.Readable(from) {
		return nil //nolint:nilerr // a link that leads nowhere, or to a credential, is left behind
	}
	if depth > 0 || !paths.IsDir(from) {
		info, gone := os.Stat(from)
		data, err := config.ReadFile(from)
		if err != nil || gone != nil { // a folder, or a large file
			return treecopy.Link(from, to, name, treecopy.Attrs{Mtime: treecopy.Now})
		}
		return treecopy.WriteFile(data, to, name, treecopy.Attrs{Perm: uint32(info.Mode().Perm()) | 0o600, Mtime: treecopy.Now})
	}
	dir, err := to.MakeSub(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	entries, err := os.ReadDir(from)
	for _, e := range entries {
		if e.Name()[0] != '.' { // a repository, or what the client makes for itself
			err = errors.Join(err, s.carry(filepath.Join(from, e.Name()), dir, e.Name(), depth+1))
		}
	}
	return err
}
