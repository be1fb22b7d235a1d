package planner

import (
	"path/filepath"
	"slices"

	"example.com/crate/internal/crate/stack"
	"example.com/crate/pkg/plan"
)

// seed shows the host's downloads in the workspace's caches.
func (b *builder) seed(files *survey, downloads bool) {
	if b.plan.Cache == nil {
		return
	}
	for _, s := range stack.All() {
		for _, seed := range s.Seeds {
			for _, from := range b.expand.Paths(seed.From) {
				if b.paths.Resolve(from).Exists {
					b.addSeed(seed, from, files.find(seed.When), downloads)
				}
			}
		}
	}
}

// addSeed plans one of the host's caches, for the workspace's files that call for it.
func (b *builder) addSeed(seed stack.Seed, from string, found []string, downloads bool) {
	if len(found) == 0 {
		return
	}
	// The grant is kept even where the seed is not: older links still lead there.
	from = b.grantFound(from)
	if from == "" {
		return
	}
	cache := b.plan.Cache
	planned := plan.Seed{
		From: from, To: seed.To, Match: seed.Match, Copy: seed.Copy,
		Unlink: (seed.Offline || seed.NoHosts) && downloads || seed.NoHosts && len(b.plan.Network.Hosts) > 0,
		Watch:  slices.Concat(found, []string{from}, b.expand.Paths(seed.Watch)),
	}
	if !seed.Locked {
		cache.Seeds = append(cache.Seeds, planned)
		return
	}
	for _, planned.Lock = range found {
		if seed.Unless == "" || !b.holds(filepath.Dir(planned.Lock), seed.Unless) {
			cache.Seeds = append(cache.Seeds, planned)
		}
	}
}
