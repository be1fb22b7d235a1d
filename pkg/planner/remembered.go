package planner

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"example.com/crate/internal/crate/allowed"
	"example.com/crate/internal/crate/profile"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// remember adds the repository's remembered grants to a profile and the options.
func (b *builder) remember(prof *profile.Profile, o *Options) error {
	p := b.plan
	if !p.TakesRemembered() {
		return nil
	}
	store := allowed.For(p.Workspace, p.Git)
	grants, err := store.Read()
	switch {
	case errors.Is(err, fs.ErrPermission):
		// A run inside another can't see the user's settings, and gets no more than that one.
		if os.Getenv("CRATE_RUN") == "" {
			b.warn("no remembered grant applies: %v", err)
		}
		return nil
	case err == nil && len(grants) == 0:
		return nil
	}
	if exposed := store.Exposed(p.Workspace); exposed != nil {
		b.warn("no remembered grant applies: %v", exposed)
		return nil
	}
	if err != nil {
		return err
	}

	// A host on the command line narrows an open network. A remembered one only ever adds.
	open := prof.Network.Mode == plan.Open && len(o.Hosts) == 0
	grants = slices.DeleteFunc(grants, func(g allowed.Grant) bool {
		return g.Kind == allowed.Host && open || g.Kind.IsPath() && !b.stillThere(g)
	})
	p.Remembered = &plan.Remembered{File: store.File}
	for _, g := range grants {
		p.Remembered.Grants = append(p.Remembered.Grants, g.String())
	}
	prof.Read = append(prof.Read, grants.Values(allowed.Read)...)
	prof.Write = append(prof.Write, grants.Values(allowed.Write)...)
	prof.Network.Sockets = append(prof.Network.Sockets, grants.Values(allowed.Socket)...)
	o.Debug = o.Debug || slices.Contains(grants, allowed.Grant{Kind: allowed.Debug})
	o.Env = slices.Concat(o.Env, grants.Values(allowed.Env))
	o.Hosts, o.Ports = slices.Concat(o.Hosts, grants.Values(allowed.Host)), slices.Concat(o.Ports, grants.Ports())
	// A login that has lapsed must not stop the runs that don't use it.
	o.OptionalCredentials = slices.Concat(o.OptionalCredentials, grants.Values(allowed.Credential))
	o.Remotes = slices.Concat(o.Remotes, grants.Values(allowed.Remote))
	return nil
}

// stillThere reports whether a remembered path is what it was. It held no symlink,
// so one that is there now may be a command's, and lead anywhere.
func (b *builder) stillThere(g allowed.Grant) bool {
	path := paths.From(b.plan.Workspace, g.Value)
	to := b.paths.Resolve(path)
	if to.Path != path {
		b.warn("the remembered %s is not granted: a symlink now leads it to %s; crate revoke %s forgets it", g, to.Path, g)
		return false
	}
	b.remembered = append(b.remembered, path)
	// Naming a protected file lets a command create it.
	return to.Exists || g.Kind == allowed.Write && paths.Within(path, b.plan.Workspace)
}
