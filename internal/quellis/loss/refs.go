package loss

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/crate/internal/git"
	"example.com/crate/internal/git/gitconfig"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/shell"
)

const branches = "refs/heads/"

// commitOf returns what a branch, a tag or HEAD names, or "".
func (t *worktree) commitOf(name string) string {
	if name == "HEAD" {
		return t.refs().Head()
	}
	values := t.refs().Values()
	return cmp.Or(values[branches+name], values["refs/tags/"+name], values["refs/remotes/"+name])
}

// tips lists the commits that refs name, as rev-list takes those to leave out.
func (t *worktree) tips(keep func(ref string) bool) string {
	var list strings.Builder
	for ref, id := range t.refs().Values() {
		if !strings.HasPrefix(id, "ref: ") && id != "" && (strings.HasPrefix(ref, "refs/") || ref == "HEAD") && keep(ref) {
			list.WriteString("^" + id + "\n")
		}
	}
	return list.String()
}

// hasOwn reports whether some of the commits are not reached from the tips.
func (t *worktree) hasOwn(commits []string, tips string) bool {
	out, _ := t.git(strings.Join(commits, "\n")+"\n"+tips, "rev-list", "--ignore-missing", "--max-count=1", "--stdin")
	return out != ""
}

func (g gitCall) branch() {
	force := g.Has("-f --force")
	switch {
	case g.Has("-r --remotes") || len(g.Operands) == 0:
	case g.Has("-D") || force && g.Has("-d --delete"):
		names := g.Operands
		if slices.Contains(names, shell.Unknown) {
			names = g.listedBranches()
		}
		for _, name := range names {
			g.dropBranch(name, names)
		}
	case g.Has("-M -C") || force && g.Has("-m --move -c --copy"):
		from := "HEAD"
		if len(g.Operands) > 1 {
			from = g.Operands[0]
		}
		g.moveBranch(g.Operands[len(g.Operands)-1], from)
	case force:
		g.moveBranch(g.Operand(0), cmp.Or(g.Operand(1), "HEAD"))
	}
}

func (g gitCall) updateRef() {
	name, isBranch := strings.CutPrefix(g.Operand(0), branches)
	switch {
	case g.Has("-d") && isBranch:
		g.dropBranch(name, []string{name})
	case g.Has("-d") && name == "refs/stash":
		g.dropStash(g.tree.refs().Stash(), 0)
	}
}

// moveBranch looks at a branch that is made to name another commit. A target that
// can't be told, such as HEAD~2, is a choice about that branch's history.
func (g gitCall) moveBranch(name, target string) {
	if id := g.tree.commitOf(target); id != "" && id != g.tree.commitOf(name) {
		g.dropBranch(name, []string{name})
	}
}

// dropBranch looks at one of the branches that go.
func (g gitCall) dropBranch(name string, going []string) {
	tip := g.tree.refs().Values()[branches+name]
	if tip == "" || slices.Contains(g.saved.refs, name) || slices.Contains(g.saved.refs, everyRef) || g.over() {
		return
	}
	others := g.tree.tips(func(ref string) bool { return !slices.Contains(going, strings.TrimPrefix(ref, branches)) })
	if g.tree.hasOwn([]string{tip}, others) && !g.tree.upstreamIsGone(name) && !g.tree.isSquashed(tip, others) {
		g.add(Loss{Kind: Commits, Name: name, tree: g.tree})
	}
}

// upstreamIsGone reports whether the branch was pushed and the remote has deleted
// it since, which is what merging a pull request leaves behind.
func (t *worktree) upstreamIsGone(name string) bool {
	settings, _ := t.repo.Config()
	remote, upstream := gitconfig.Last(settings, "branch."+name+".remote"), gitconfig.Last(settings, "branch."+name+".merge")
	return upstream == branches+name && remote != "." && t.commitOf(remote+"/"+name) == ""
}

// isSquashed reports whether every file that a branch wrote has reached another
// ref with the same content, as after a squash, a rebase or a cherry-pick.
func (t *worktree) isSquashed(tip, others string) bool {
	log := func(revisions string) (string, bool) {
		return t.git(revisions, "log", "--ignore-missing", "--max-count=500", "--format=", "--raw", "--no-abbrev", "--no-renames", "--stdin")
	}
	own, ok := log(tip + "\n" + others)
	theirs, _ := log(strings.ReplaceAll(others, "^", "") + "^" + tip + "\n")
	latest := versions(own)
	return !ok || !slices.ContainsFunc(slices.Collect(maps.Keys(latest)), func(path string) bool {
		return !strings.Contains(theirs, latest[path])
	})
}

// versions reads git's raw listing of changes, the newest first, and gives the id
// of each file's latest content. A file that ends up deleted has none.
func versions(raw string) map[string]string {
	ids := map[string]string{}
	for line := range strings.Lines(raw) {
		head, path, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if fields := strings.Fields(head); len(fields) == 5 && ids[path] == "" { // two modes, two ids, a letter
			ids[path] = fields[3]
		}
	}
	maps.DeleteFunc(ids, func(_, id string) bool { return strings.Trim(id, "0") == "" })
	return ids
}

func (g gitCall) stash() {
	action := g.Operand(0)
	if action != "clear" && action != "drop" {
		return
	}
	entries := g.tree.refs().Stash()
	n, err := strconv.Atoi(strings.Trim(cmp.Or(g.Operand(1), "0"), "stah@{}"))
	switch {
	case g.saved.stashed && !g.saved.stashApplied && n == 0 && err == nil:
		// Stashing and dropping is one more way to discard.
		r := reach{tracked: true, staged: true, untracked: len(g.saved.unignored) > 0}
		files := slices.Concat(g.saved.tracked, g.saved.unignored)
		g.saved.tracked, g.saved.unignored = nil, nil
		g.walkPathspecs(files, r)
		if action == "clear" {
			g.dropStash(entries, 0)
		}
	case action == "clear":
		g.dropStash(entries, 0)
	case err == nil && n >= 0 && n < len(entries) && !g.saved.stashApplied && !g.wasApplied():
		g.dropStash(entries[n:n+1], n)
	}
}

// wasApplied reports whether the session's latest change to the stash put an entry
// into the tree and kept it: an apply, or a pop that met a conflict.
func (l *look) wasApplied() bool {
	for _, c := range slices.Backward(l.Past().Commands()) {
		g := c.Git()
		if action := shell.Split(g.Args, "").Operand(0); g.Subcommand == "stash" && action != "list" && action != "show" {
			return action == "apply" || action == "pop" && c.Failed
		}
	}
	return false
}

// dropStash looks at entries, of which the first has the number given.
func (g gitCall) dropStash(entries []git.LogEntry, first int) {
	for i, e := range entries {
		if !g.over() && !g.tree.holdsStash(e.New) {
			g.add(Loss{Kind: Stash, Name: "stash@{" + strconv.Itoa(first+i) + "}", tree: g.tree})
		}
	}
}

// holdsStash reports whether every file of a stash's entry is in the work tree as it is there.
func (t *worktree) holdsStash(id string) bool {
	objects, err := t.objects()
	if err != nil {
		t.look.fail(err)
		return true
	}
	commit, err := objects.Commit(id)
	if err != nil || len(commit.Parents) == 0 {
		t.look.fail(err)
		return true
	}
	raw, _ := t.git("", "diff-tree", "-r", commit.Parents[0], id)
	if len(commit.Parents) > 2 { // the third has the untracked files
		untracked, _ := t.git("", "diff-tree", "-r", "--root", commit.Parents[2])
		raw += untracked
	}
	for path, blob := range versions(raw) {
		if data, ok := readSmall(t.root + "/" + path); !ok || objects.Format.ID("blob", data) != blob {
			return false
		}
	}
	return true
}

// reflog looks at an expiry of the logs, which are the way back to commits that no
// ref holds, and are also where the stash keeps its entries.
func (g gitCall) reflog() {
	limits := g.Values("--expire --expire-unreachable")
	if g.Operand(0) != "expire" || g.Has("-n --dry-run") || !slices.Contains(limits, "now") && !slices.Contains(limits, "all") {
		return
	}
	if g.Has("--all") {
		g.dropStash(g.tree.refs().Stash(), 0)
	}
	log, _ := g.tree.repo.HeadLog()
	var commits []string
	for _, e := range log {
		commits = append(commits, e.New)
	}
	if len(commits) > 0 && g.tree.hasOwn(commits, g.tree.tips(func(string) bool { return true })) {
		g.add(Loss{Kind: Commits, Name: "the reflog", tree: g.tree})
	}
}

// removeRepository looks at the .git folder in root. The project's own counts as
// soon as it has a commit; another, if it has one that no remote does.
func (l *look) removeRepository(root string) {
	t := l.worktreeAt(root)
	if t == nil || t.repo.CommonDir != root+"/.git" || paths.WithinAny(t.repo.CommonDir, l.saved.whole) {
		return
	}
	if t.isIrreplaceable() {
		l.add(Loss{Kind: Repository, Path: t.repo.CommonDir, tree: t})
	}
}

func (t *worktree) findIrreplaceable() bool {
	var commits []string
	for ref, id := range t.refs().Values() {
		if strings.HasPrefix(ref, branches) || ref == "refs/stash" {
			commits = append(commits, id)
		}
	}
	remotes := t.tips(func(ref string) bool { return strings.HasPrefix(ref, "refs/remotes/") })
	return len(commits) > 0 && (paths.Within(t.look.Root, t.root) || t.hasOwn(commits, remotes))
}
