// Package grant makes a plan concrete for one run: the paths and variables that
// the sandbox gives the command, and the guarantees that the run has earned once
// the sandbox says what it applied. It reads the disk and writes nothing.
package grant

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/internal/crate/session"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// Input is a plan, and the files as they stand just before the command.
type Input struct {
	Plan *plan.Plan
	// Root is the workspace or its replica, and Cwd the starting folder as the plan names it.
	Root, Cwd string
	// Secrets are the secret files in Root, sorted, and ReadOnly the protected ones.
	Secrets, ReadOnly []string
	// Unsearched names a folder, if any, that was not searched to its depth for secret files.
	Unsearched string
	// StandIns maps each git config file that holds a credential to a copy that does not.
	StandIns map[string]string
	Temp     session.Temp
	// Env is the scrubbed environment.
	Env []string
	// Run is where the records go.
	Run *record.Run
	// NoView says why there is no mount view, or "". It waits for the sandbox, so it is asked last.
	NoView func() string
}

// A Grant is what one command gets.
type Grant struct {
	// Policy has its paths, network and environment filled in.
	Policy sandbox.Policy
	// Warnings name what the plan asks for and the command does not get.
	Warnings []string

	in Input
	// covered are the plan's covers that the view will mount.
	covered []plan.Cover
}

// StartingFolder is the current folder if the plan lets the command see it, else the workspace.
func StartingFolder(p *plan.Plan) (dir string, moved bool) {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil && (paths.Within(dir, p.Workspace) || paths.WithinAny(dir, p.Filesystem.Read) || paths.WithinAny(dir, p.Filesystem.Write)) {
		return dir, false
	}
	return p.Workspace, true
}

// New works out the grant. It is never nil, so that a caller can report its warnings.
func New(in Input) (*Grant, error) {
	g := &Grant{in: in}
	p, files, network := &g.Policy, in.Plan.Filesystem, in.Plan.Network
	*p = sandbox.Policy{
		Root: in.Root, Dir: g.rooted(in.Cwd), Links: files.Links, Network: network.Mode, Ports: slices.Clone(network.Ports),
		Temp: in.Temp.Dir, KeepTemp: in.Temp.Shared, Peers: in.Temp.Peers, Limits: in.Plan.Limits.OrDefaults(),
		Sockets: network.Sockets, Debug: in.Plan.Debug,
		// An install has an open network too, but runs strangers' scripts.
		PreferSockets: network.Mode == plan.Open && in.Plan.Profile == "open",
	}
	if in.Root != in.Plan.Workspace {
		if _, err := os.Stat(p.Dir); err != nil {
			return g, fmt.Errorf("the replica leaves out the current folder, %s; run from another, or use --direct", in.Cwd)
		}
	}
	for _, path := range slices.Sorted(slices.Values(files.Write)) {
		if path, ok := g.resolve(path); ok && !paths.WithinAny(path, p.Write) {
			p.Write = append(p.Write, path)
		}
	}
	for _, path := range files.Read {
		ok := true
		// No command could have changed the other paths, and there are many.
		if paths.Within(path, in.Plan.Workspace) || paths.WithinAny(path, p.Write) || g.realGit(path) {
			path, ok = g.resolve(path)
		}
		if ok && !paths.WithinAny(path, p.Write) {
			p.Read = append(p.Read, path)
		}
	}
	p.Hidden = g.hidden()
	p.ReadOnly = slices.DeleteFunc(slices.Clone(in.ReadOnly), func(path string) bool {
		return !paths.WithinAny(path, p.Write) || paths.WithinAny(path, p.Hidden)
	})
	for _, path := range slices.Sorted(maps.Keys(in.StandIns)) {
		named := slices.Contains(files.Read, path) || slices.Contains(files.Write, path)
		if !named && !paths.WithinAny(path, p.Hidden) {
			p.Cleaned, p.StandIns = append(p.Cleaned, path), append(p.StandIns, in.StandIns[path])
		}
	}
	p.PrivateTmp = in.NoView() == "" && !g.sharesTmp()
	g.coverCaches()
	p.Env = g.environment()
	return g, nil
}

// rooted moves a path of the workspace into the replica, if there is one.
func (g *Grant) rooted(path string) string { return paths.Move(path, g.in.Plan.Workspace, g.in.Root) }

// realGit reports whether path is the real repository of a replica, which has one of its own.
func (g *Grant) realGit(path string) bool {
	git := g.in.Plan.Git
	return g.in.Plan.Mode == plan.Replica && git != nil && (path == git.CommonDir || path == git.Dir) && !paths.Within(path, g.in.Plan.Workspace)
}

// resolve gives a grant's real path. A symlink where commands can write never widens it.
func (g *Grant) resolve(path string) (string, bool) {
	if g.realGit(path) {
		return "", false
	}
	path = g.rooted(path)
	exposed := append([]string{g.Policy.Root}, g.Policy.Write...)
	resolved, err := filepath.EvalSymlinks(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && paths.WithinAny(path, g.Policy.Write):
	case err != nil:
		g.Warnings = append(g.Warnings, fmt.Sprintf("%s was not granted: %v", path, errors.Unwrap(err)))
	case paths.WithinAny(path, exposed) && !paths.WithinAny(resolved, exposed):
		g.Warnings = append(g.Warnings, fmt.Sprintf("%s was not granted, because it is a link to %s; make the plan anew, naming that path", path, resolved))
	default:
		return resolved, true
	}
	return "", false
}

// sharesTmp reports whether the plan asks for the host's /tmp.
func (g *Grant) sharesTmp() bool {
	return paths.WithinAny("/tmp", g.Policy.Write) || slices.Contains(g.Policy.Read, "/tmp")
}

// TempInside is the temp folder's path as the command sees it.
func (g *Grant) TempInside() string {
	if g.Policy.PrivateTmp {
		return "/tmp"
	}
	return g.Policy.Temp
}
