package plan

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Cache is the workspace's own folder for package and build caches. The
// host's caches stay read-only, since their content later runs unconfined.
type Cache struct {
	Dir   string `json:"dir"`
	Seeds []Seed `json:"seeds,omitempty"`
}

// A Seed shows a part of one of the host's caches in the workspace's own,
// through symlinks or copies that crate-exec makes. It grants nothing.
type Seed struct {
	From string `json:"from"`
	// To is relative to the cache folder.
	To string `json:"to"`
	// Match holds globs of what to link beneath From. With none, From itself is linked.
	Match []string `json:"match,omitempty"`
	// Lock, in place of Match, is a package-lock.json, yarn.lock or uv.lock that
	// names what to take from that tool's cache.
	Lock string `json:"lock,omitempty"`
	// Unlink takes the links away, for a tool that is about to write over them.
	Unlink bool `json:"unlink,omitempty"`
	// Watch holds paths whose change calls for linking anew.
	Watch []string `json:"watch,omitempty"`
}

// A Copy is a settings file that crate-exec writes before the run: the files
// in From, joined, less their credentials.
type Copy struct {
	From []string `json:"from"`
	To   string   `json:"to"`
	// Replace maps a line to the one that takes its place.
	Replace map[string]string `json:"replace,omitempty"`
}

func (c *Cache) validate() error {
	if c == nil {
		return nil
	}
	for i := range c.Seeds {
		seed := &c.Seeds[i]
		if err := cleanPath("cache.seeds", &seed.From); err != nil {
			return err
		}
		seed.To = filepath.Clean(seed.To)
		if !filepath.IsLocal(seed.To) || seed.To == "." {
			return fmt.Errorf("cache.seeds: %.200q is not a path inside the cache", seed.To)
		}
		if slices.ContainsFunc(seed.Match, func(glob string) bool { return !doublestar.ValidatePattern(glob) }) {
			return fmt.Errorf("cache.seeds: %.200q holds an invalid glob", seed.Match)
		}
	}
	return cleanPath("cache.dir", &c.Dir)
}
