package learn

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"example.com/crate/internal/client"
	"example.com/crate/internal/crate/protect"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/record"
)

// siblings is how many grants in one folder become a grant of that folder.
const siblings = 3

const hostRuns = "the host may later run what is written there"

// grants maps each path to propose to the refused paths that it covers.
type grants map[string][]string

func (g grants) sorted() []string { return slices.Sorted(maps.Keys(g)) }

func (g grants) describe(path string) string {
	refused := slices.Compact(slices.Sorted(slices.Values(g[path])))
	example := strings.TrimPrefix(strings.TrimPrefix(refused[len(refused)-1], path), "/")
	if len(refused) > 1 {
		return fmt.Sprintf("%s and %d more", example, len(refused)-1)
	}
	return example
}

func (p *proposal) addFile(d record.Denial) {
	root := p.in.Plan.Workspace
	if strings.HasPrefix(d.Flag, "--direct") {
		p.direct = true
	}
	switch {
	case d.Flag == "--direct":
	case d.Access == record.Read && paths.IsDir(d.Target) && (paths.Within(root, d.Target) && d.Target != root || paths.TooWide(d.Target, p.home)):
		// Tools list the folders above a project on their way to its root.
	case d.Access == record.Write && !d.Credential && !paths.Within(d.Target, root) && protect.RunsOnHost(d.Target):
		p.note(d, hostRuns)
	case d.Flag == "":
		p.note(d, d.Reason)
	case !utf8.ValidString(d.Target):
		p.note(d, "TOML cannot hold its name")
	case d.Access == record.Read:
		dir := p.readGroup(d.Target)
		p.read[dir] = append(p.read[dir], d.Target)
	case p.runsLater(d):
		p.note(d, hostRuns)
	default:
		p.addWrite(d)
	}
}

// readGroup returns the toolchain or project around a path, else its folder, else itself.
// A confined run often stops at its first refusal, so one file stands for more.
func (p *proposal) readGroup(path string) string {
	root := p.in.Plan.Workspace
	if paths.Within(path, root) {
		return root
	}
	if dir := p.judge.ToolchainOf(path); dir != "" && p.grantable(dir) {
		return dir
	}
	group := path
	if dir := filepath.Dir(path); !paths.IsDir(path) && p.grantable(dir) {
		group = dir
	}
	for dir := group; p.grantable(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir + "/.git"); err == nil || filepath.Dir(dir) == filepath.Dir(root) {
			return dir
		}
	}
	return group
}

// addWrite proposes a file that exists, or the folder in which one is to be made.
func (p *proposal) addWrite(d record.Denial) {
	path := d.Target
	for path != "/" && !paths.Exists(path) {
		path = filepath.Dir(path)
	}
	if root := p.in.Plan.Workspace; paths.Within(path, root) && !paths.WithinAny(root, p.in.Plan.Filesystem.Write) {
		path = root
	} else if paths.IsDir(path) && !p.grantable(path) {
		p.note(d, "that takes all of "+p.short(path)+"; create it, and learn again")
		return
	}
	p.write[path] = append(p.write[path], d.Target)
}

// runsLater reports whether a write would reach a toolchain, a host's cache, a
// settings file or a protected file. A refusal offers those, and a profile should not.
func (p *proposal) runsLater(d record.Denial) bool {
	root, path := p.in.Plan.Workspace, d.Target
	if paths.Within(path, root) {
		return paths.WithinAny(root, p.in.Plan.Filesystem.Write)
	}
	rel := paths.Shorten(path, p.home)
	return paths.WithinAny(path, []string{"/usr", "/etc", "/bin", "/lib"}) ||
		strings.HasPrefix(rel, "~/.") && (strings.Count(rel, "/") == 1 && !paths.IsDir(path) || slices.ContainsFunc(p.in.Plan.Filesystem.Read, func(read string) bool {
			return paths.Within(path, read) && paths.Within(read, p.home) && read != p.home
		})) ||
		paths.WithinAny(rel, []string{"~/.cache/go-build", "~/go", "~/.cargo", "~/.npm", "~/.m2", "~/.gradle", "~/.config/crate"}) ||
		slices.ContainsFunc(client.Guarded(), func(c *client.Client) bool { return paths.WithinAny(rel, c.UserFolders) }) ||
		strings.Contains(path, "/.git/")
}

// grantable reports whether a folder is narrow enough to propose whole.
func (p *proposal) grantable(dir string) bool {
	ok, known := p.wholes[dir]
	if !known {
		ok = !paths.TooWide(dir, p.home) && !paths.Within(p.in.Plan.Workspace, dir) && !p.judge.HoldsCredential(dir)
		p.wholes[dir] = ok
	}
	return ok
}

// merge joins grants that crowd one folder, and drops those that another covers.
func (p *proposal) merge() {
	for _, g := range []grants{p.write, p.read} {
		for again := true; again; {
			again = false
			count := map[string]int{}
			for path := range g {
				count[filepath.Dir(path)]++
			}
			for dir, n := range count {
				if _, ok := g[dir]; !ok && n >= siblings && p.grantable(dir) {
					g[dir], again = nil, true
				}
			}
			for _, path := range g.sorted() {
				for dir := filepath.Dir(path); dir != "/"; dir = filepath.Dir(dir) {
					if _, ok := g[dir]; ok {
						g[dir] = append(g[dir], g[path]...)
						delete(g, path)
						break
					}
				}
			}
		}
	}
	writable := p.write.sorted()
	maps.DeleteFunc(p.read, func(path string, _ []string) bool { return paths.WithinAny(path, writable) })
}
