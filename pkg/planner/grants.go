package planner

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/crate/profile"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
)

func (b *builder) findCredentials() {
	for _, path := range b.expand.Paths(credential.Templates()...) {
		// One command can close a folder, and the next open it again.
		if to := b.paths.Resolve(path); (to.Exists || to.Closed) && !to.Tainted && !paths.HoldsHome(to.Path, b.home) && !paths.Within(to.Path, "/dev") {
			b.credentials = append(b.credentials, to.Path)
		}
	}
}

// grantNamed adds the paths that the profile and the flags name.
func (b *builder) grantNamed(prof *profile.Profile, o Options) error {
	root, files := b.plan.Workspace, &b.plan.Filesystem
	if paths.WithinAny(root, b.credentials) {
		return fmt.Errorf("%s cannot be the workspace, since it holds credentials; change to a project's folder", root)
	}
	if slices.Contains(o.Read, "") || slices.Contains(o.Write, "") {
		return errors.New("--read and --write need a path, but one is empty")
	}
	read := slices.Concat(b.absolute(root, prof.Read), b.absolute(b.cwd, o.Read))
	write := slices.Concat(b.absolute(root, prof.Write), b.absolute(b.cwd, o.Write))
	var missing []string
	for i, path := range slices.Concat(read, write) {
		to, writable := b.paths.Resolve(path), i >= len(read)
		switch {
		case to.Tainted && !paths.Within(to.Path, root):
			b.warn("%s is not granted: a symlink in the workspace leads it to %s; name that path if you mean it", path, to.Path)
		case b.state != "" && paths.Within(to.Path, b.state) && !paths.Within(to.Path, root) && writable:
			b.warn("%s is not granted: it holds Crate's own records", path)
		case !to.Exists && writable:
			missing = append(missing, path)
		case !to.Exists:
			if i >= len(prof.Read) { // a shared profile names folders that only some machines have
				b.warn("%s is not granted: it does not exist", path)
			}
		default:
			if paths.WithinAny(to.Path, b.credentials) && !slices.Contains(b.remembered, to.Path) {
				b.warn("%s is a credential, and is readable only because it was named", path)
			}
			b.named = append(b.named, to.Path)
			if writable {
				files.Write = append(files.Write, to.Path)
			} else {
				files.Read = append(files.Read, to.Path)
			}
		}
	}
	for _, path := range missing {
		b.grantMissing(path)
	}
	return nil
}

// grantMissing deals with a write path that does not exist. The kernel can
// grant only what does, and granting the parent would give far more.
func (b *builder) grantMissing(given string) {
	files := &b.plan.Filesystem
	path := b.paths.Resolve(given).Path
	name := filepath.Base(path)
	isFile := strings.Contains(name[1:], ".") || name[0] == '.' && strings.HasSuffix(name, "rc") || name == ".env"
	switch {
	case paths.WithinAny(path, files.Write): // it may lift a protected file
	case isFile && !strings.HasSuffix(given, "/"), !b.paths.Resolve(filepath.Dir(path)).Exists:
		b.warn("%s is not granted: it does not exist; create it first", given)
		return
	default:
		files.Create = append(files.Create, path)
	}
	files.Write = append(files.Write, path)
}

func (b *builder) absolute(base string, paths []string) []string {
	out := make([]string, len(paths))
	for i, path := range paths {
		switch {
		case filepath.IsAbs(path):
			out[i] = path
		case path == "~" || strings.HasPrefix(path, "~/"):
			out[i] = cmp.Or(b.home, "/nonexistent") + path[1:]
		default: // not cleaned: ".." after a symlink is for the resolver
			out[i] = strings.TrimSuffix(base+"/"+strings.TrimPrefix(path, "./"), "/.")
		}
	}
	return out
}

// grantRepository gives a git folder outside the workspace the workspace's own rights.
func (b *builder) grantRepository() {
	p, files := b.plan, &b.plan.Filesystem
	if dir := b.found.Unconfirmed; slices.Contains(files.Write, dir) {
		// The user has vouched for it. As the repository, it has its hooks and config protected.
		p.Git = &plan.Git{Dir: dir, CommonDir: dir}
		b.paths.Distrust(dir)
	} else if b.found.Warning != "" && !slices.Contains(files.Read, dir) {
		b.warn("%s", b.found.Warning)
	}
	switch {
	case p.Git == nil || paths.Within(p.Git.CommonDir, p.Workspace):
	case p.Mode == plan.Direct && paths.WithinAny(p.Workspace, files.Write):
		files.Write = append(files.Write, p.Git.CommonDir)
	case p.Mode == plan.Direct && paths.WithinAny(p.Workspace, files.Read):
		files.Read = append(files.Read, p.Git.CommonDir)
	}
}

// grantFound makes a path that no one named readable, if it exists and is safe
// to grant. It returns the resolved path, or "".
func (b *builder) grantFound(path string) string {
	to := b.paths.Resolve(path)
	if !to.Exists || to.Tainted || !utf8.ValidString(to.Path) || b.paths.Untrusted(to.Path) || b.tooWide(to.Path) || paths.WithinAny(to.Path, b.credentials) {
		return ""
	}
	b.plan.Filesystem.Read = append(b.plan.Filesystem.Read, to.Path)
	return to.Path
}

// tooWide reports whether a folder holds all sorts of things, or the projects
// beside the workspace.
func (b *builder) tooWide(dir string) bool {
	return paths.TooWide(dir, b.home) || paths.Within(b.plan.Workspace, dir) && filepath.Dir(dir) != "/"
}

// deny makes the profile's globs absolute. One that starts with ** holds in
// the workspace and in every folder that was named.
func (b *builder) deny(globs []string) {
	root := b.plan.Workspace
	for _, glob := range globs {
		dir, pattern := glob, ""
		if strings.ContainsAny(glob, "*?[{") {
			dir, pattern = doublestar.SplitPattern(glob)
		}
		bases := []string{b.paths.Resolve(b.absolute(root, []string{dir})[0]).Path}
		if strings.HasPrefix(glob, "**") {
			bases = paths.Outermost(append(bases, b.named...), nil)
		}
		for _, base := range bases {
			b.plan.Filesystem.Deny = append(b.plan.Filesystem.Deny, filepath.Join(text.GlobLiteral(base), pattern))
		}
	}
}

// finish drops the grants that others cover, since each costs system calls on
// every run, and lists the credentials that a grant would expose.
func (b *builder) finish() {
	p, files := b.plan, &b.plan.Filesystem
	hidden := b.credentials
	if b.state != "" {
		hidden = append(hidden, b.state)
	}
	if dir := b.paths.Resolve(cmp.Or(profile.Dir(), "/")); dir.Exists && dir.Path != "/" && paths.WithinAny(dir.Path, files.Write) {
		hidden = append(hidden, dir.Path) // or a command could write its own next profile
	}
	for _, path := range hidden {
		if !slices.Contains(b.named, path) && (paths.WithinAny(path, files.Read) || paths.WithinAny(path, files.Write)) {
			files.Credentials = append(files.Credentials, path)
		}
	}
	files.Credentials = paths.Outermost(files.Credentials, nil)

	// Naming a path in the workspace, or beneath a credential, has a meaning of its own.
	special := func(path string) bool {
		inRepository := p.Git != nil && paths.Within(path, p.Git.CommonDir)
		return inRepository || paths.Within(path, p.Workspace) || paths.WithinAny(path, hidden)
	}
	files.Write = paths.Outermost(files.Write, special)
	files.Read = slices.DeleteFunc(paths.Outermost(files.Read, special), func(path string) bool {
		return slices.Contains(files.Write, path) && path == p.Workspace || !special(path) && paths.WithinAny(path, files.Write)
	})
	slices.Sort(p.Network.Hosts)
	slices.Sort(p.Network.Ports)
	p.Network.Hosts, p.Network.Ports = slices.Compact(p.Network.Hosts), slices.Compact(p.Network.Ports)
}
