package loss

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/quellis/pattern"
	"example.com/crate/internal/shell"
)

// A gitCall is one git command, in the work tree where it would run.
type gitCall struct {
	*look
	shell.Arguments
	dir  string
	tree *worktree
}

// A gitReader looks at one subcommand, whose options in valued take a value.
type gitReader struct {
	name, valued string
	read         func(gitCall)
}

// gitReaders has the subcommands that can destroy something. "git rm" and "git mv"
// are read as the programs of those names are.
var gitReaders = []gitReader{
	{"checkout", "-b -B --orphan --conflict", gitCall.checkout},
	{"switch", "-c -C --create --force-create --orphan", gitCall.switchBranch},
	{"restore", "-s --source", gitCall.restore},
	{"reset", "", gitCall.reset},
	{"apply", "", gitCall.apply},
	{"read-tree", "", gitCall.readTree},
	{"checkout-index", "", gitCall.checkoutIndex},
	{"clean", "-e --exclude", gitCall.clean},
	{"worktree", "", gitCall.worktree},
	{"submodule", "", gitCall.submodule},
	{"stash", "-m --message", gitCall.stash},
	{"branch", "", gitCall.branch},
	{"update-ref", "-m", gitCall.updateRef},
	{"reflog", "", gitCall.reflog},
}

func readerOf(g shell.Git) (gitReader, bool) {
	for _, reader := range gitReaders {
		if reader.name == g.Subcommand {
			return reader, true
		}
	}
	return gitReader{}, false
}

func (l *look) readGit(c *shell.Command) {
	g := c.Git()
	reader, ok := readerOf(g)
	if !ok {
		return
	}
	call := gitCall{look: l, Arguments: shell.Split(g.Args, reader.valued), dir: change.Real(g.Dir)}
	if call.Has("-h --help") || !paths.IsDir(call.dir) || l.temp.Holds(call.dir) {
		return
	}
	// Most uses of these subcommands destroy nothing, so not even the index is read yet.
	call.tree = l.worktreeAround(call.dir)
	if call.tree != nil {
		reader.read(call)
	}
}

func (g gitCall) checkout() {
	files := g.Operands
	switch {
	case g.Dashes >= 0:
		files = files[g.Dashes:]
	case len(files) > 0 && !paths.Exists(paths.From(g.dir, files[0])) && !strings.ContainsAny(files[0], "*:"+shell.Unknown),
		len(files) > 0 && g.tree.commitOf(files[0]) != "":
		files = files[1:]
	}
	if len(files) > 0 && !g.Has("-p --patch -b -B") {
		g.revert(files, len(files) < len(g.Operands))
		return
	}
	g.switchBranch()
}

func (g gitCall) switchBranch() {
	if g.Has("-f --force --discard-changes") {
		g.revert([]string{g.tree.root}, true)
	}
	for _, name := range g.Values("-B -C --force-create") {
		g.moveBranch(name, cmp.Or(g.Operand(0), "HEAD"))
	}
}

func (g gitCall) restore() {
	staged := g.Has("-S --staged")
	if !g.Has("-p --patch") && (!staged || g.Has("-W --worktree")) {
		g.revert(g.Operands, staged)
	}
}

func (g gitCall) reset() {
	if g.Has("--hard") {
		g.revert([]string{g.tree.root}, true)
	}
}

// apply looks at "git diff | git apply -R".
func (g gitCall) apply() {
	if g.index == 0 || !g.Has("-R --reverse") || g.Has("--cached --check") {
		return
	}
	if diff := &g.commands[g.index-1]; diff.Piped && diff.Git().Subcommand == "diff" {
		g.revert(orHere(shell.Split(diff.Git().Args, "").Operands), false)
	}
}

func (g gitCall) readTree() {
	if g.Has("-u") && g.Has("--reset") {
		g.revert([]string{g.tree.root}, true)
	}
}

func (g gitCall) checkoutIndex() {
	if !g.Has("-f --force") || g.Has("--prefix") {
		return
	}
	if g.Has("-a --all") {
		g.Operands = []string{"."}
	}
	g.revert(g.Operands, false)
}

// revert looks at tracked files that get git's version back.
func (g gitCall) revert(pathspecs []string, staged bool) {
	g.walkPathspecs(pathspecs, reach{tracked: true, staged: staged || g.saved.unstaged})
}

func (g gitCall) clean() {
	if g.Has("-n --dry-run -i --interactive") || !g.Has("-f --force") && !strings.Contains(g.command().Typed, "requireForce") {
		return
	}
	r := reach{untracked: !g.Has("-X"), ignored: g.Has("-x -X"), nested: len(g.Values("-f --force")) > 1}
	excluded, withFolders := g.Values("-e --exclude"), g.Has("-d") || len(g.Operands) > 0
	r.spares = func(path string, isDir bool) bool {
		if path == g.tree.root+"/.git" || !g.Has("-X") && matchesPattern(excluded, g.tree.rel(path)) {
			return true
		}
		return isDir && !withFolders && !g.tree.index().TracksUnder(g.tree.rel(path))
	}
	g.walkPathspecs(orHere(g.Operands), r)
}

// orHere gives the pathspecs of a command that takes the current folder if it has none.
func orHere(pathspecs []string) []string {
	if len(pathspecs) == 0 {
		return []string{"."}
	}
	return pathspecs
}

// walkPathspecs walks what git's pathspecs select. In them, * also matches a slash.
func (g gitCall) walkPathspecs(pathspecs []string, r reach) {
	var included, excluded []string
	for _, spec := range pathspecs {
		dir := g.dir
		if rest, ok := cutAny(spec, ":!", ":^", ":(exclude)"); ok {
			excluded = append(excluded, paths.From(dir, rest))
			continue
		}
		if rest, ok := cutAny(spec, ":/", ":(top)"); ok {
			dir, spec = g.tree.root, rest
		}
		included = append(included, paths.From(dir, spec))
	}
	if len(included) == 0 && len(pathspecs) > 0 {
		included = []string{g.dir}
	}
	for _, spec := range included {
		files, listed := g.listed(spec)
		each, glob := r, ""
		each.aim = gathered
		switch wild := strings.IndexAny(spec, "*?["); {
		case listed:
		case wild >= 0 && !paths.Exists(spec):
			files, glob = []string{filepath.Dir(spec[:wild] + "x")}, spec
		default:
			files, each.aim = []string{spec}, named
		}
		each.spares = func(path string, isDir bool) bool {
			isExcluded := slices.ContainsFunc(excluded, func(spec string) bool { return pattern.Word(spec, path) })
			return isExcluded || glob != "" && !isDir && !pattern.Word(glob, path) || r.spares != nil && r.spares(path, isDir)
		}
		for _, path := range files {
			if paths.Within(change.Real(path), g.tree.root) { // git refuses any other
				g.walk(path, each)
			}
		}
	}
}

func cutAny(s string, prefixes ...string) (rest string, ok bool) {
	for _, prefix := range prefixes {
		if rest, ok = strings.CutPrefix(s, prefix); ok {
			return rest, true
		}
	}
	return s, false
}

func (g gitCall) worktree() {
	name := g.Operand(1)
	if g.Operand(0) != "remove" || name == "" || !g.Has("-f --force") {
		return
	}
	path := paths.From(g.dir, name)
	switch {
	case paths.Exists(path):
		r := removal(swept)
		// Its ignored secrets are copies of the main work tree's.
		r.staged, r.ignored = true, false
		g.walk(path, r)
	case !g.temp.Holds(path) && g.Past().Refused(name, "contains modified or untracked"):
		// Git also finds a work tree by the end of its path.
		g.add(Loss{Kind: Edits, Path: path, tree: g.tree})
	}
}

func (g gitCall) submodule() {
	action := g.Operand(0)
	if action != "deinit" && action != "update" || !g.Has("-f --force") {
		return
	}
	const gitlink = 0o160000
	wanted := operandPaths(g.command(), g.dir, g.Operands[1:])
	for entry := range g.tree.index().All() {
		path := filepath.Join(g.tree.root, entry.Path)
		if entry.Mode == gitlink && (len(wanted) == 0 || paths.WithinAny(path, wanted)) {
			g.walk(path, reach{tracked: true, staged: true, untracked: action == "deinit"})
		}
	}
}
