package planner

import (
	"os"
	"path/filepath"
	"slices"

	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// cover lets the stacks in use go on from what the host has built.
func (b *builder) cover(files *survey) {
	cache := b.plan.Cache
	if cache == nil {
		return
	}
	for _, s := range stack.All() {
		if len(s.Covers) == 0 {
			continue
		}
		markers := files.find(s.Markers)
		if len(markers) == 0 {
			continue
		}
		if s.Programs != "" {
			cache.Programs = append(cache.Programs, s.Programs)
		}
		if s.BuildCache != "" {
			cache.GoBuild, _ = b.hostFolder(s.BuildCache)
		}
		for _, c := range s.Covers {
			b.addCover(c, markers, len(files.find(c.When)) > 0)
		}
	}
}

func (b *builder) addCover(c stack.Cover, markers []string, inUse bool) {
	host, ok := b.expand.Value(c.Host)
	if !ok || !filepath.IsAbs(host) {
		return
	}
	cache := b.plan.Cache
	planned := plan.Cover{Own: c.Own, Host: filepath.Clean(host), Keep: c.Keep}
	for _, marker := range markers {
		for _, name := range c.Records {
			record, _ := filepath.Rel(b.plan.Workspace, filepath.Dir(marker)+"/"+name)
			planned.Records = append(planned.Records, record)
		}
	}
	if inUse {
		for _, name := range c.Env {
			b.set(name, cache.Dir+"/"+c.Own)
		}
		resolved, ok := b.hostFolder(c.Host)
		planned.Mount = ok && !b.needs(resolved, c.Keep)
	}
	cache.Covers = append(cache.Covers, planned)
}

// hostFolder resolves a folder of the host's that exists, holds one tool's files
// and was not chosen by a confined command.
func (b *builder) hostFolder(template string) (string, bool) {
	for _, path := range b.expand.Paths(template) {
		to := b.paths.Resolve(path)
		if to.Exists && !to.Tainted && !b.paths.Untrusted(to.Path) && !b.tooWide(to.Path) && !paths.WithinAny(to.Path, b.credentials) {
			return to.Path, true
		}
	}
	return "", false
}

// needs reports whether covering dir would hide a program on PATH or a path that a person named.
func (b *builder) needs(dir string, kept []string) bool {
	if slices.ContainsFunc(b.named, func(path string) bool { return paths.Within(path, dir) }) {
		return true
	}
	return slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(entry string) bool {
		if !filepath.IsAbs(entry) {
			return false
		}
		to := b.paths.Resolve(entry)
		stays := to.Exists && filepath.Dir(to.Path) == dir && slices.Contains(kept, filepath.Base(to.Path))
		return paths.Within(to.Path, dir) && !stays
	})
}
