package grant

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/cache"
	"example.com/crate/internal/crate/cache/gobuild"
	"example.com/crate/internal/crate/sandbox/view"
	"example.com/crate/internal/paths"
)

// coverCaches has the view show the workspace's caches at the host's paths.
func (g *Grant) coverCaches() {
	c := g.in.Plan.Cache
	if c == nil {
		return
	}
	for _, cover := range c.Covers {
		mount := view.Cover{Own: filepath.Join(c.Dir, cover.Own), Alias: cache.Alias(c, cover), Keep: cover.Keep}
		if cover.Mount && g.in.NoView() == "" {
			mount.Host, _ = filepath.EvalSymlinks(cover.Host)
		}
		if g.canCover(mount) {
			g.addCover(mount)
			g.covered = append(g.covered, cover)
		} else {
			g.Policy.Links = append(slices.Clip(g.Policy.Links), mount.Alias)
		}
	}
}

// canCover reports whether a cover would neither hide nor open anything that the plan speaks of.
func (g *Grant) canCover(c view.Cover) bool {
	p := &g.Policy
	overlaps := func(path string) bool { return paths.Within(path, c.Host) || paths.Within(c.Host, path) }
	if c.Host == "" || !paths.WithinAny(c.Own, p.Write) || slices.ContainsFunc(p.Write, overlaps) || overlaps(p.Root) || paths.Within(p.Dir, c.Host) {
		return false
	}
	_, err := os.Lstat(c.Alias)
	return err == nil && !paths.WithinAny(c.Alias, p.Write) && !paths.WithinAny(c.Alias, p.Hidden) && !paths.WithinAny(c.Host, p.Hidden)
}

// addCover moves the grants in the host's folder to its alias. In their old place they
// would be opened through whatever symlinks a command left in the workspace's cache.
func (g *Grant) addCover(c view.Cover) {
	p := &g.Policy
	whole := paths.WithinAny(c.Host, p.Read)
	for i, path := range p.Read {
		p.Read[i] = paths.Move(path, c.Host, c.Alias)
	}
	if whole {
		p.Read = append(p.Read, c.Alias)
	}
	for i, path := range p.Hidden {
		p.Hidden[i] = paths.Move(path, c.Host, c.Alias)
		for _, name := range c.Keep {
			if paths.Within(path, filepath.Join(c.Host, name)) {
				p.Hidden = append(p.Hidden, path)
			}
		}
	}
	p.Write, p.Covers = append(p.Write, c.Host), append(p.Covers, c)
}

// withCovers gives the value of one of the plan's variables as it holds in the view.
func (g *Grant) withCovers(value string) string {
	c := g.in.Plan.Cache
	for _, cover := range g.covered {
		if value == filepath.Join(c.Dir, cover.Own) {
			return cover.Host
		}
		value = strings.ReplaceAll(value, cover.Host+"/", cache.Alias(c, cover)+"/")
	}
	return value
}

// pointAtCaches puts installed programs on PATH, and has go read through to the host's build cache.
func (g *Grant) pointAtCaches(env map[string]string) {
	c, p := g.in.Plan.Cache, &g.Policy
	if c == nil {
		return
	}
	for _, dir := range c.Programs {
		if env["PATH"] != "" {
			env["PATH"] += ":" + filepath.Join(c.Dir, dir)
		}
	}
	_, chosen := env["GOCACHEPROG"]
	if c.GoBuild == "" || chosen || env["GOCACHE"] == "" || paths.WithinAny(c.GoBuild, p.Write) || paths.WithinAny(c.GoBuild, p.Hidden) {
		return
	}
	self, err := os.Executable()
	if err != nil || paths.WithinAny(self, p.Hidden) || paths.Within(self, g.in.Plan.Workspace) {
		return // the build may be about to replace it
	}
	if command := gobuild.Command(self, c.GoBuild); command != "" {
		env["GOCACHEPROG"] = command
		p.Read, p.Lookup = append(p.Read, self), append(p.Lookup, c.GoBuild)
	}
}
