package rewind

import (
	"maps"
	"slices"
	"strings"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/tree"
)

// A repository is a git folder, as the worktree that is being rewound sees it.
type repository struct {
	*Plan
	root string
	// own is the folder in it with the worktree's HEAD and index: "" or "worktrees/NAME/".
	own string
	// others lists such folders of the other worktrees.
	others []string
}

// repositoryOf gives the git folder to which a path in one belongs. A submodule's lies within another.
func (p *Plan) repositoryOf(path string) string {
	folder := checkpoint.GitFolder(path)
	if len(path) == len(folder) || !strings.Contains(path[len(folder):], "/modules/") {
		return folder
	}
	root, known := p.repositories[path]
	if known {
		return root
	}
	had := func(name string) bool { return p.now(path+name).Exists || p.earlier[path+name].Exists }
	if root = path; !had("/HEAD") || !had("/objects") {
		dir, _ := tree.Split(path)
		root = p.repositoryOf(dir)
	}
	p.repositories[path] = root
	return root
}

func (p *Plan) repository(root string) *repository {
	r := &repository{Plan: p, root: root}
	if outside := p.timeline.Outside(); root == outside.Name && outside.Dir != outside.CommonDir {
		r.own = strings.TrimPrefix(outside.Dir, outside.CommonDir+"/") + "/"
	}
	return r
}

func (r *repository) inner(path string) string { return strings.TrimPrefix(path[len(r.root):], "/") }
func (r *repository) path(inner string) string { return r.root + "/" + inner }

func within(inner, dir string) bool { return inner == dir || strings.HasPrefix(inner, dir+"/") }

func isObject(inner string) bool {
	inner = strings.TrimPrefix(inner, "/")
	return within(inner, "objects") || within(inner, "lfs")
}

func isRemote(inner string) bool { return within(strings.TrimPrefix(inner, "logs/"), "refs/remotes") }

// holdsSharedRefs reports whether a path holds refs that all worktrees see, or their logs.
func holdsSharedRefs(inner string) bool {
	name := strings.TrimPrefix(inner, "logs/")
	private := within(name, "refs/bisect") || within(name, "refs/worktree") || within(name, "refs/rewritten")
	return within(name, "refs") && !private || inner == "packed-refs" || within(inner, "reftable")
}

// foreign reports whether a path is another worktree's own.
func (r *repository) foreign(inner string) bool {
	if r.own == "" {
		return within(inner, "worktrees")
	}
	return !strings.HasPrefix(inner+"/", r.own) && !holdsSharedRefs(inner) && !isObject(inner)
}

// outer gives the repository in whose git folder a submodule's lies.
func (r *repository) outer() *repository { return r.repository(checkpoint.GitFolder(r.root)) }

// isAnothersSubmodule reports whether this is a submodule's repository as another worktree has it.
func (r *repository) isAnothersSubmodule() bool {
	outer := r.outer()
	return outer.root != r.root && outer.foreign(outer.inner(r.root))
}

// isSetting reports whether a path applies to every worktree, and is neither an object nor a ref.
func isSetting(inner string) bool {
	top, _, _ := strings.Cut(inner, "/")
	return slices.Contains([]string{"config", "hooks", "info", "shallow", "description", "rr-cache"}, top)
}

// planRepositories drops the moves in git folders that are not this worktree's to make.
func (p *Plan) planRepositories() {
	byRoot := map[string][]string{}
	for _, path := range p.paths() {
		if checkpoint.GitFolder(path) != "" {
			root := p.repositoryOf(path)
			// All of it is then one more thing that is not this worktree's.
			if repo := p.repository(root); repo.isAnothersSubmodule() {
				root = repo.outer().root
			}
			byRoot[root] = append(byRoot[root], path)
		}
	}
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		p.repository(root).plan(byRoot[root])
	}
}

func (r *repository) plan(paths []string) {
	outside := checkpoint.Display(r.root) != r.root
	if outside && checkpoint.GitFolder(r.root) != r.timeline.Outside().Name || outside && !r.now(r.root).Exists {
		r.drop(paths...)
		r.note("the repository is not rewound, since it is no longer where it was")
		return
	}
	r.findOthers()
	if !r.wanted(r.root).Mode.IsDir() {
		// The repository came later. It goes whole, unless others rest on it.
		if outside || len(r.others) > 0 {
			r.drop(paths...)
			r.note("%s stays, since other worktrees use it", checkpoint.Display(r.root))
		}
		return
	}
	wrecked := !r.now(r.path("HEAD")).Exists || !r.now(r.path("objects")).Exists || !r.now(r.path("refs")).Exists
	var refs bool
	for _, path := range paths {
		inner, missing := r.inner(path), !r.now(path).Exists
		switch {
		case holdsSharedRefs(inner):
			refs = true
		case isObject(inner):
			// Another worktree, or a ref that stays, may rest on any object.
			if !r.moves[path].Exists && isInert(inner) {
				r.drop(path)
			}
		case isSetting(inner) && len(r.others) > 0:
			// A missing hook may be one that another worktree's run has had put back.
			if !missing || !wrecked {
				r.drop(path)
			}
		case r.foreign(inner):
			if !missing || !wrecked && !r.lostWorktree(inner) {
				r.drop(path)
			}
		}
	}
	if refs {
		r.planRefs(wrecked)
	}
	r.keepBranchesApart()
}

func (r *repository) drop(paths ...string) {
	for _, path := range paths {
		delete(r.moves, path)
	}
}

func (r *repository) findOthers() {
	if r.own != "" {
		r.others = append(r.others, "")
	}
	for path := range r.timeline.Beneath(r.path("worktrees")) {
		dir, ok := strings.CutSuffix(r.inner(path), "HEAD")
		if ok && strings.Count(dir, "/") == 2 && strings.HasSuffix(dir, "/") && dir != r.own {
			r.others = append(r.others, dir)
		}
	}
}

// lostWorktree reports whether a command here deleted all that git knew of the worktree to which a path belongs.
func (r *repository) lostWorktree(inner string) bool {
	names := strings.SplitN(inner, "/", 3)
	folder := r.path(strings.Join(names[:min(2, len(names))], "/"))
	return names[0] == "worktrees" && !r.now(folder).Exists && r.byCommand[folder]
}

// branchOf gives the ref that a version of a HEAD names, or "".
func (r *repository) branchOf(head checkpoint.Version) string {
	if branch, ok := strings.CutPrefix(r.text(head), "ref: "); ok && !strings.Contains(branch, ".invalid") {
		return strings.TrimSpace(branch)
	}
	return ""
}

func (r *repository) checkedOutElsewhere(branch string) bool {
	return branch != "" && slices.ContainsFunc(r.others, func(dir string) bool { return r.branchOf(r.now(r.path(dir+"HEAD"))) == branch })
}

// keepBranchesApart leaves HEAD where it is if another worktree has taken its earlier branch.
func (r *repository) keepBranchesApart() {
	head := r.path(r.own + "HEAD")
	if branch := r.branchOf(r.moves[head]); r.now(head).Exists && r.checkedOutElsewhere(branch) {
		r.drop(head, r.path(r.own+"logs/HEAD"))
		r.note("HEAD stays, since another worktree now has %s checked out", shortName(branch))
	}
}
