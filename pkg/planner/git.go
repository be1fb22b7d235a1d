package planner

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/pkg/plan"
)

// maxIncludeDepth is git's own bound.
const maxIncludeDepth = 10

// A gitFile is one of the user's config files.
type gitFile struct {
	path   string
	secret bool
	// includes maps each line that includes a file to that file's resolved path.
	includes map[string]string
}

// grantGitConfig makes git's user and system config readable, with the files
// that they name. Git dies on a config that it cannot read, so if one file
// holds a credential, git is pointed at copies of them all.
func (b *builder) grantGitConfig() {
	user := b.expand.Paths("$XDG_CONFIG_HOME/git/config", "~/.gitconfig")
	if path := os.Getenv("GIT_CONFIG_GLOBAL"); path != "" {
		user = b.absolute(b.cwd, []string{path})
	}
	b.grantGitScope("GIT_CONFIG_GLOBAL", user)
	b.grantGitScope("GIT_CONFIG_SYSTEM", b.absolute(b.cwd, []string{cmp.Or(os.Getenv("GIT_CONFIG_SYSTEM"), "/etc/gitconfig")}))
}

func (b *builder) grantGitScope(variable string, tops []string) {
	var files []*gitFile
	top := plan.Copy{Replace: map[string]string{}}
	for _, path := range tops {
		if resolved := b.readGitFile(path, 0, &files); resolved != "" {
			top.From = append(top.From, resolved)
		}
	}
	if !slices.ContainsFunc(files, func(f *gitFile) bool { return f.secret }) {
		for _, f := range files {
			b.grantFound(f.path)
		}
		return
	}
	for _, f := range files {
		c := plan.Copy{From: []string{f.path}, Replace: map[string]string{}}
		if slices.Contains(top.From, f.path) {
			c = top
		}
		for line, target := range f.includes {
			if slices.ContainsFunc(files, func(f *gitFile) bool { return f.path == target }) {
				target = copyPath(b.own, target)
			} else if !b.paths.Untrusted(target) {
				target = os.DevNull // missing, or a credential through and through
			}
			c.Replace[line] = lineWithPath(line, target)
		}
		if f.secret {
			b.credentials = append(b.credentials, f.path)
		}
		if !slices.Contains(top.From, f.path) {
			b.addGitCopy(c)
		}
	}
	b.set(variable, cmp.Or(b.addGitCopy(top), os.DevNull))
}

// addGitCopy plans a copy and returns its path, or "" if there is no place for it.
func (b *builder) addGitCopy(c plan.Copy) string {
	if b.own == "" {
		return ""
	}
	c.To = copyPath(b.own, c.From[0])
	b.addCopy(c)
	return c.To
}

// lineWithPath rewrites an include, which may share its line with the section's header.
func lineWithPath(line, path string) string {
	header := ""
	if strings.HasPrefix(line, "[") {
		header = line[:strings.LastIndexByte(line, ']')+1]
	}
	return header + "path = " + gitconfig.Quote(path)
}

// readGitFile adds a file and those that it includes to files, and grants the
// other files that they name. It returns the resolved path, or "".
func (b *builder) readGitFile(path string, depth int, files *[]*gitFile) string {
	text, resolved, ok := b.hostFile(path)
	if !ok || depth > maxIncludeDepth {
		return ""
	}
	if slices.ContainsFunc(*files, func(f *gitFile) bool { return f.path == resolved }) {
		return resolved
	}
	f := &gitFile{path: resolved, includes: map[string]string{}}
	f.secret = credential.Held(text) && !slices.Contains(b.named, resolved)
	*files = append(*files, f)
	entries, _ := gitconfig.Parse([]byte(text)) // git reports a broken file better
	for _, e := range entries {
		switch {
		case e.Path() == "":
		case e.IsInclude():
			target := b.absolute(filepath.Dir(path), []string{e.Path()})[0]
			to := b.paths.Resolve(target)
			line := text[strings.LastIndexByte(text[:e.Start], '\n')+1 : e.End]
			f.includes[strings.TrimSpace(line)] = to.Path
			if b.readGitFile(target, depth+1, files) == "" && to.Exists && !b.paths.Untrusted(to.Path) {
				f.secret = true // it includes what git must not read
			}
		case slices.Contains([]string{"core.excludesfile", "core.attributesfile", "core.hookspath", "init.templatedir", "commit.template", "mailmap.file"}, e.Key):
			if filepath.IsAbs(e.Path()) {
				b.grantFound(filepath.Clean(e.Path()))
			}
		}
	}
	return resolved
}
