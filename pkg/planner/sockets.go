package planner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// grantSockets allows the unix sockets that the profile and the flags name. A
// flag that can't be followed is an error. A profile's socket is only warned
// of, since its server need not be running for every command.
func (b *builder) grantSockets(ofProfile, ofFlags []string) error {
	if slices.ContainsFunc(ofFlags, func(path string) bool { return path == "" || strings.HasPrefix(path, "@") }) {
		return errors.New("--allow-socket needs the path of a socket file; an abstract socket has none, and can't be allowed")
	}
	b.plan.Network.Sockets = nil
	for _, path := range b.absolute(b.plan.Workspace, ofProfile) {
		if err := b.grantSocket(path); err != nil {
			b.warn("a socket is not allowed: %v", err)
		}
	}
	for _, path := range b.absolute(b.cwd, ofFlags) {
		if err := b.grantSocket(path); err != nil {
			return fmt.Errorf("--allow-socket: %w", err)
		}
	}
	slices.Sort(b.plan.Network.Sockets)
	b.plan.Network.Sockets = slices.Compact(b.plan.Network.Sockets)
	return nil
}

func (b *builder) grantSocket(path string) error {
	to := b.paths.Resolve(path)
	info, err := os.Lstat(to.Path)
	switch {
	case to.Tainted:
		return fmt.Errorf("a symlink in the workspace leads %s to %s; name that path if you mean it", path, to.Path)
	case b.state != "" && paths.Within(to.Path, b.state):
		return fmt.Errorf("%s lies in Crate's own state folder", path)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist; start its server first", path)
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name the socket in it%s", path, socketExample(to.Path))
	case info.Mode()&fs.ModeSocket == 0:
		return fmt.Errorf("%s is not a socket; --read allows a file", path)
	}
	if risk := cmp.Or(plan.SocketRisk(path), plan.SocketRisk(to.Path)); risk != "" && !slices.Contains(b.remembered, to.Path) {
		b.warn("%s", risk)
	}
	b.plan.Network.Sockets = append(b.plan.Network.Sockets, to.Path)
	return nil
}

// socketExample names the only socket in dir. PostgreSQL's users know its socket by the folder.
func socketExample(dir string) string {
	entries, _ := os.ReadDir(dir)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Type()&fs.ModeSocket == 0 })
	if len(entries) != 1 {
		return ""
	}
	return ", " + dir + "/" + entries[0].Name()
}
