package plan

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// Cache is the workspace's own folder for package and build caches, which a
// repository's worktrees share. The host's caches stay read-only, since their
// content later runs unconfined.
type Cache struct {
	Dir   string `json:"dir"`
	Seeds []Seed `json:"seeds,omitempty"`
	// Covers are the folders whose path a tool writes into what it builds.
	Covers []Cover `json:"covers,omitempty"`
	// GoBuild is the host's Go build cache. The command can open an entry whose
	// name it knows, and can neither list nor change any.
	GoBuild string `json:"go_build,omitempty"`
	// Programs are folders, relative to Dir, into which tools install programs. They go last on PATH.
	Programs []string `json:"programs,omitempty"`
}

// A Cover gives a folder of the workspace's cache the path of the host's folder,
// so that the tool takes what the host built for its own, and the other way round.
type Cover struct {
	// Own is relative to the cache folder. Host is spelled as the tool spells it.
	Own  string `json:"own"`
	Host string `json:"host"`
	// Mount has the mount view, if there is one, show Own at Host.
	Mount bool `json:"mount,omitempty"`
	// Keep names what in the host's folder stays in sight, read-only.
	Keep []string `json:"keep,omitempty"`
	// Records are files, relative to the workspace, in which the tool notes the
	// path. While Own is not shown at Host they name Own, and afterwards Host again.
	Records []string `json:"records,omitempty"`
}

// A Seed shows a part of one of the host's caches in the workspace's own,
// through symlinks or copies that crate-exec makes. It grants nothing.
type Seed struct {
	From string `json:"from"`
	// To is relative to the cache folder.
	To string `json:"to"`
	// Match holds globs of what to link beneath From. With none, From itself is linked.
	Match []string `json:"match,omitempty"`
	// Lock, in place of Match, is a package-lock.json, yarn.lock, uv.lock or go.sum
	// that names what to take from that tool's cache.
	Lock string `json:"lock,omitempty"`
	// Copy takes copies of what Match finds, for files that the tool writes to.
	Copy bool `json:"copy,omitempty"`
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
	// Among is a folder above From that is mirrored around the copy with symlinks,
	// for a tool that can be pointed only at a whole folder of settings.
	Among string `json:"among,omitempty"`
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
	relative := slices.Clone(c.Programs)
	for i := range c.Covers {
		cover := &c.Covers[i]
		if err := cleanPath("cache.covers", &cover.Host); err != nil {
			return err
		}
		relative = slices.Concat(relative, []string{cover.Own}, cover.Keep, cover.Records)
	}
	for _, path := range relative {
		if !filepath.IsLocal(path) || path != filepath.Clean(path) || path == "." {
			return fmt.Errorf("cache: %.200q is not a plain relative path", path)
		}
	}
	if c.GoBuild != "" {
		if err := cleanPath("cache.go_build", &c.GoBuild); err != nil {
			return err
		}
	}
	return cleanPath("cache.dir", &c.Dir)
}
