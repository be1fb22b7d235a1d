// Package planner turns a profile, a folder and this machine's toolchains into
// a plan. It changes nothing and runs nothing.
//
// Most callers need only [Build]; [Explain] prints a plan for people.
package planner

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"example.com/crate/internal/crate/profile"
	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/workspace"
)

// Options say what to plan. The zero value plans for the current folder.
type Options struct {
	// Profile is a name or a file. Empty means build if a stack is detected, else safe.
	Profile string
	// Workspace, if set, is taken as it is, with no search for a work tree around it.
	Workspace string
	// Mode overrides the profile's.
	Mode plan.Mode
	// Read and Write are extra grants, relative to the current folder.
	Read, Write []string
	// Env names variables to keep.
	Env   []string
	Hosts []string
	Ports []uint16
	// Sockets are unix sockets of the host, relative to the current folder.
	Sockets []string
	// Debug allows ptrace among the run's processes.
	Debug bool
	// Credentials are kinds, such as git or NAME@HOST, whose logins the command
	// may use. A run starts without an optional one if the user has no such login.
	Credentials, OptionalCredentials []string
	// Remotes are git URLs that the user has agreed to, besides the project's own.
	Remotes []string
	// Downloads says that the command can reach its registries, so that no tool is kept to its cache.
	Downloads bool
	// Found are programs, files and folders that no one named. Each is made
	// readable if it exists and that is safe, a program with its package.
	Found []string
	// Deny adds to the profile's globs.
	Deny []string
}

// A builder holds what the steps of Build share.
type builder struct {
	plan *plan.Plan
	home string
	cwd  string
	// state is Crate's state folder, and own this workspace's part of it. Either
	// may be empty.
	state, own string
	// shared is the part that all worktrees of the repository use. It is set if own is.
	shared string

	expand *stack.Expander
	paths  *paths.Resolver
	// credentials are the resolved paths of those that exist.
	credentials []string
	// named are the grants that a person asked for.
	named []string
	// remembered are the paths from crate allow, which has said what they give away.
	remembered []string
	// found is the workspace, with the git folder that it could not confirm.
	found workspace.Workspace
	// hasRegistry says that a credential may lead to a registry, so tools must not be kept offline.
	hasRegistry bool
}

// Build returns the plan for o, from this process's folder and environment.
func Build(o Options) (*plan.Plan, error) {
	b, err := newBuilder(o.Workspace)
	if err != nil {
		return nil, err
	}
	p := b.plan
	files := b.survey()
	p.Stacks = files.stacks(stack.All())
	if o.Profile == "" {
		o.Profile = "safe"
		if len(p.Stacks) > 0 {
			o.Profile = "build"
		}
	}
	prof, err := profile.Load(o.Profile, p.Workspace)
	if err != nil {
		return nil, err
	}
	downloads := o.Downloads || prof.Network.Mode == plan.Open || prof.Network.Mode == plan.Filtered && prof.Mode == plan.Replica
	p.Profile, p.ProfileFile, p.Mode = prof.Name, prof.File, cmp.Or(o.Mode, prof.Mode)
	if err := b.remember(prof, &o); err != nil {
		return nil, err
	}
	prof.Allow(o.Hosts, o.Ports)
	prof.Environment.Keep = append(prof.Environment.Keep, o.Env...)
	p.Network, p.Environment, p.Limits = prof.Network, prof.Environment, prof.Limits.OrDefaults()
	p.Filesystem.WriteProtected = prof.WriteProtected
	if p.Environment.KeepSecrets {
		b.warn("the profile %s turns the scrubbing of secrets off", p.Profile)
	}

	b.findCredentials()
	if err := b.grantNamed(prof, o); err != nil {
		return nil, err
	}
	if err := b.grantSockets(prof.Network.Sockets, o.Sockets); err != nil {
		return nil, err
	}
	p.Debug = prof.Debug || o.Debug
	if err := b.grantCredentials(slices.Concat(prof.Credentials, o.Credentials), o.OptionalCredentials, o.Remotes); err != nil {
		return nil, err
	}
	b.grantRepository()
	b.keepWorktrees()
	if len(prof.Write) > 0 && b.own != "" {
		p.Cache = &plan.Cache{Dir: b.shared + "/cache"}
		p.Filesystem.Write = append(p.Filesystem.Write, p.Cache.Dir)
	}
	b.grantStacks()
	b.grantPath()
	b.grantWithPackages(o.Found)
	b.setEnvironment(downloads)
	b.grantSettings()
	b.grantGitConfig()
	b.seed(files, downloads)
	b.cover(files)
	b.deny(slices.Concat(prof.Deny, o.Deny))
	b.finish()
	b.keepLinks()
	return p, p.Validate()
}

func newBuilder(dir string) (*builder, error) {
	find := workspace.At
	if dir == "" {
		find, dir = workspace.Find, "."
	}
	w, err := find(dir)
	if err != nil {
		return nil, err
	}
	b := &builder{
		plan:  &plan.Plan{Schema: plan.Schema, Workspace: w.Root, Git: w.Git},
		home:  paths.Home(),
		cwd:   w.Root,
		found: w,
		paths: paths.NewResolver(w.Root),
	}
	if cwd, err := os.Getwd(); err == nil {
		b.cwd = b.paths.Resolve(cwd).Path
	}
	// Without a state folder crate-exec refuses to run, and says why.
	if state, err := record.Home(); err == nil {
		to := b.paths.Resolve(state)
		if to.Tainted {
			return nil, fmt.Errorf("the state folder %s is reached through a symlink in the workspace; set CRATE_HOME to its real path", state)
		}
		b.state, b.own = to.Path, record.WorkspaceDir(to.Path, w.Root)
		b.shared = record.WorkspaceDir(to.Path, mainCheckout(w))
		b.paths.Distrust(b.state)
		if paths.Within(b.state, w.Root) {
			b.own = ""
			b.warn("the state folder %s lies in the workspace, so caches last for one run; set CRATE_HOME to a folder outside it", b.state)
		}
	}
	if w.Git != nil {
		b.paths.Distrust(w.Git.CommonDir)
	}
	b.expand = stack.NewExpander(b.home)
	return b, nil
}

// mainCheckout names the repository of which w may be a linked worktree. Worktrees
// can all write its git folder, so sharing caches gives them no new hold on each other.
func mainCheckout(w workspace.Workspace) string {
	if w.Git == nil || w.Git.Dir == w.Git.CommonDir {
		return w.Root
	}
	return strings.TrimSuffix(w.Git.CommonDir, "/.git")
}

func (b *builder) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(b.plan.Warnings, warning) {
		b.plan.Warnings = append(b.plan.Warnings, warning)
	}
}
