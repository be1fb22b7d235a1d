package plan

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/paths"
)

// Validate checks a plan that may have been edited by hand. It cleans the
// paths, and fills in the modes that were left out.
func (p *Plan) Validate() error {
	p.Mode = cmp.Or(p.Mode, Direct)
	if p.Mode != Direct && p.Mode != Replica {
		return fmt.Errorf("unknown mode %.80q; use direct or replica", p.Mode)
	}
	if err := cleanPath("workspace", &p.Workspace); err != nil {
		return err
	}
	resolved, _ := filepath.EvalSymlinks(p.Workspace)
	if err := CheckWorkspace(cmp.Or(resolved, p.Workspace)); err != nil {
		return err
	}
	if p.Git != nil {
		if err := cmp.Or(cleanPath("git.dir", &p.Git.Dir), cleanPath("git.common_dir", &p.Git.CommonDir)); err != nil {
			return err
		}
	}
	if len(p.Credentials) > 0 && p.Network.Mode != Filtered && p.Network.Mode != Open {
		return errors.New("credentials need the network mode filtered or open")
	}
	return cmp.Or(p.Filesystem.validate(), p.Network.Validate(), cleanPaths("network.sockets", p.Network.Sockets), p.Environment.Validate(), p.Cache.validate())
}

// CheckWorkspace refuses a folder that holds too much to be one project. dir
// is absolute, with symlinks resolved.
func CheckWorkspace(dir string) error {
	const advice = "change to a project's folder or pass --workspace DIR"
	switch userHome := paths.Home(); {
	case dir == "/":
		return errors.New("/ cannot be the workspace, since the command would reach every file; " + advice)
	case dir == userHome:
		return fmt.Errorf("the home folder %s cannot be the workspace, since the command would reach all your files; %s", dir, advice)
	case paths.HoldsHome(dir, userHome):
		return fmt.Errorf("%s cannot be the workspace, since it holds the home folder; %s", dir, advice)
	}
	return nil
}

func (f *Filesystem) validate() error {
	for _, glob := range f.Deny {
		if !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("filesystem.deny: %.200q is not a valid glob", glob)
		}
	}
	for i := range f.Copies {
		if err := cmp.Or(cleanPaths("filesystem.copies", f.Copies[i].From), cleanPath("filesystem.copies", &f.Copies[i].To)); err != nil {
			return err
		}
	}
	return cmp.Or(
		cleanPaths("filesystem.read", f.Read), cleanPaths("filesystem.write", f.Write), cleanPaths("filesystem.create", f.Create),
		cleanPaths("filesystem.links", f.Links), cleanPaths("filesystem.credentials", f.Credentials), cleanPaths("filesystem.deny", f.Deny))
}

func cleanPaths(key string, paths []string) error {
	for i := range paths {
		if err := cleanPath(key, &paths[i]); err != nil {
			return err
		}
	}
	return nil
}

func cleanPath(key string, path *string) error {
	if !filepath.IsAbs(*path) || strings.ContainsRune(*path, 0) {
		return fmt.Errorf("%s: %.200q is not an absolute path", key, *path)
	}
	if !utf8.ValidString(*path) {
		return fmt.Errorf("%s: %.200q is not UTF-8, which JSON cannot carry; rename it", key, *path)
	}
	*path = filepath.Clean(*path)
	return nil
}

// Validate checks the rules, fills in a missing mode and lowers the hosts' case.
func (n *Network) Validate() error {
	n.Mode = cmp.Or(n.Mode, None)
	switch {
	case !slices.Contains([]NetworkMode{None, Loopback, Filtered, Open}, n.Mode):
		return fmt.Errorf("unknown network mode %.80q; use none, loopback, filtered or open", n.Mode)
	case len(n.Hosts) > 0 && n.Mode != Filtered:
		return fmt.Errorf("network.hosts needs the mode filtered, not %s", n.Mode)
	case len(n.Ports) > 0 && n.Mode == None:
		return errors.New("network.ports needs the mode loopback or filtered, not none")
	case slices.Contains(n.Ports, 0):
		return errors.New("network.ports: a port is a number from 1 to 65535")
	}
	for i, host := range n.Hosts {
		n.Hosts[i] = strings.TrimSuffix(strings.ToLower(host), ".")
		if !validHost(n.Hosts[i]) {
			return fmt.Errorf("%.200q is not a host; give a name, *.suffix or an address, with no scheme, port or path", host)
		}
	}
	return nil
}

func validHost(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil || host == "*" {
		return true
	}
	for label := range strings.SplitSeq(strings.TrimPrefix(host, "*."), ".") {
		if label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return false
		}
	}
	return true
}

// Validate checks the names.
func (e *Environment) Validate() error {
	for _, name := range slices.Concat(e.Keep, e.Remove) {
		// Only the name is echoed: what follows may be a secret.
		if before, _, found := strings.Cut(name, "="); found || name == "" {
			return fmt.Errorf("environment: give the name %.80q alone, with no value", before)
		}
	}
	for name, value := range e.Set {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(value, 0) {
			return fmt.Errorf("environment.set: %.80q cannot be set", name)
		}
	}
	return nil
}
