package prefix

import (
	"cmp"
	"slices"

	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// meet returns a plan that allows only what both a and b allow. Where one is
// the stricter, that is the one; where neither is, it is stricter than both.
func meet(a, b *plan.Plan) *plan.Plan {
	// Caches and settings such as GOPROXY=off go with the tighter network.
	order := []plan.NetworkMode{plan.None, plan.Loopback, plan.Filtered, plan.Open}
	if slices.Index(order, b.Network.Mode) < slices.Index(order, a.Network.Mode) {
		a, b = b, a
	}
	p := *a
	if a.Profile != b.Profile {
		p.Profile = a.Profile + "+" + b.Profile
	}

	files, other := &p.Filesystem, b.Filesystem
	files.Credentials, files.Deny = union(files.Credentials, other.Credentials), union(files.Deny, other.Deny)
	files.WriteProtected = files.WriteProtected && other.WriteProtected
	files.Read = shared(&p, union(files.Read, files.Write), union(other.Read, other.Write))
	files.Write = shared(&p, files.Write, other.Write)
	if p.Cache != nil && !paths.WithinAny(p.Cache.Dir, files.Write) {
		p.Cache = nil
	}

	p.Credentials = slices.DeleteFunc(slices.Clone(a.Credentials), func(c plan.Credential) bool {
		return !slices.ContainsFunc(b.Credentials, func(other plan.Credential) bool { return other.Kind == c.Kind })
	})
	if n := &p.Network; b.Network.Mode != plan.Open {
		n.Hosts, n.Ports = both(n.Hosts, b.Network.Hosts), both(n.Ports, b.Network.Ports)
		if n.Mode == plan.Filtered && len(n.Hosts)+len(p.Credentials) == 0 {
			n.Mode = plan.Loopback
		}
	}

	p.Network.Sockets, p.Debug = both(a.Network.Sockets, b.Network.Sockets), a.Debug && b.Debug

	env := &p.Environment
	env.KeepSecrets = env.KeepSecrets && b.Environment.KeepSecrets
	env.Remove, env.Keep = union(env.Remove, b.Environment.Remove), both(env.Keep, b.Environment.Keep)

	la, lb, d := a.Limits, b.Limits, plan.DefaultLimits
	p.Limits = plan.Limits{
		CPUSeconds:  lower(la.CPUSeconds, lb.CPUSeconds, d.CPUSeconds),
		OpenFiles:   lower(la.OpenFiles, lb.OpenFiles, d.OpenFiles),
		MemoryMB:    lower(la.MemoryMB, lb.MemoryMB, max(la.MemoryMB, lb.MemoryMB)),
		Processes:   lower(la.Processes, lb.Processes, d.Processes),
		WallSeconds: lower(la.WallSeconds, lb.WallSeconds, d.WallSeconds),
		LogBytes:    lower(la.LogBytes, lb.LogBytes, d.LogBytes),
	}
	p.Warnings = union(a.Warnings, b.Warnings)
	return &p
}

// shared returns the grants of either list that the other covers. Naming a
// secret or protected file gives more than naming its folder, so both lists have
// to name a path that may be one.
func shared(p *plan.Plan, a, b []string) []string {
	return slices.DeleteFunc(union(a, b), func(path string) bool {
		inRepository := p.Git != nil && paths.Within(path, p.Git.CommonDir)
		if inRepository || paths.Within(path, p.Workspace) || paths.WithinAny(path, p.Filesystem.Credentials) {
			return !slices.Contains(a, path) || !slices.Contains(b, path)
		}
		return !paths.WithinAny(path, a) || !paths.WithinAny(path, b)
	})
}

func lower(a, b, unset uint64) uint64 { return min(cmp.Or(a, unset), cmp.Or(b, unset)) }

func both[T comparable](a, b []T) []T {
	return slices.DeleteFunc(append([]T{}, a...), func(x T) bool { return !slices.Contains(b, x) })
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
