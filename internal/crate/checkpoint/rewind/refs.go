package rewind

import (
	"maps"
	"slices"
	"strings"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/git"
	"example.com/crate/internal/text"
)

// planRefs moves the refs that are this worktree's. The others stay: what
// mirrors a remote, and what another worktree may have made.
func (r *repository) planRefs(wrecked bool) {
	now, wanted := r.refs(r.now), r.refs(r.wanted)
	_, configMoves := r.moves[r.path("config")]
	visited := r.visitedBranches()
	var moving, staying, shared []string
	for _, name := range differing(now, wanted) {
		gone := now[name] == ""
		var moves bool
		switch {
		case isRemote(name):
			moves = gone && (wrecked || configMoves)
		case len(r.others) == 0, gone && wrecked:
			moves = true
		case r.checkedOutElsewhere(name):
		default:
			moves = visited[name] || gone && (r.byCommand[r.path(name)] || r.byCommand[r.path("packed-refs")])
			if !moves {
				shared = append(shared, shortName(name))
			}
		}
		if moves {
			moving = append(moving, name)
		} else {
			staying = append(staying, name)
		}
	}
	r.notePushes(staying, now)
	if staying != nil {
		r.keepShallowEnds()
	}
	if shared != nil {
		r.note("these refs stay, since other worktrees share them: %s", text.Some(shared))
	}
	if staying != nil && r.now(r.path("reftable")).Exists {
		r.leaveReftable(moving, wanted)
		return
	}
	for _, name := range moving {
		if !isRemote(name) {
			r.Refs = append(r.Refs, shortName(name))
		}
	}
	if staying != nil {
		r.moveSomeRefs(staying, now, wanted)
	}
}

// keepShallowEnds goes on telling git which commits have no parents here, since a ref that stays may lead to one.
func (r *repository) keepShallowEnds() {
	path := r.path("shallow")
	wanted, moves := r.moves[path]
	now := strings.Fields(r.text(r.now(path)))
	if !moves || len(now) == 0 {
		return
	}
	ends := slices.Compact(slices.Sorted(slices.Values(append(now, strings.Fields(r.text(wanted))...))))
	if len(ends) == len(now) {
		r.drop(path)
	} else {
		r.write(path, strings.Join(ends, "\n")+"\n")
	}
}

// refs reads the shared refs, from the versions that at gives.
func (r *repository) refs(at func(path string) checkpoint.Version) map[string]string {
	files := map[string]string{}
	add := func(path string) {
		inner := r.inner(path)
		if v := at(path); v.Exists && v.Mode.IsRegular() && holdsSharedRefs(inner) && !within(inner, "logs") {
			files[inner] = r.text(v)
		}
	}
	add(r.path("packed-refs"))
	for _, dir := range []string{"refs", "reftable"} {
		for path := range r.timeline.Beneath(r.path(dir)) {
			add(path)
		}
	}
	for path := range r.moves {
		if within(path, r.root) {
			add(path)
		}
	}
	return git.ParseRefs(files)
}

func differing(a, b map[string]string) []string {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return a[name] == b[name] })
}

// visitedBranches gives the branches that the worktree had checked out at some step.
func (r *repository) visitedBranches() map[string]bool {
	head := r.path(r.own + "HEAD")
	visited := map[string]bool{r.branchOf(r.now(head)): true}
	for _, s := range r.steps {
		for _, c := range s.Changes {
			if c.Path == head {
				visited[r.branchOf(c.Before)], visited[r.branchOf(c.After)] = true, true
			}
		}
	}
	return visited
}

func (r *repository) notePushes(staying []string, now map[string]string) {
	const entry = "\tupdate by push\n"
	var pushed []string
	for _, name := range staying {
		log := r.path("logs/" + name)
		switch {
		case !isRemote(name) || now[name] == "":
		case !r.now(log).Exists:
			// With no log to ask, a branch at the same commit is the sign.
			if _, branch, _ := strings.Cut(shortName(name), "/"); now["refs/heads/"+branch] == now[name] {
				pushed = append(pushed, shortName(name))
			}
		case strings.Count(r.text(r.now(log)), entry) > strings.Count(r.text(r.wanted(log)), entry):
			pushed = append(pushed, shortName(name))
		}
	}
	if pushed != nil {
		r.note("what was pushed since stays pushed, and git pull would bring it back: %s", text.Some(pushed))
	}
}

// leaveReftable says how to move refs by hand, since a reftable can only be put back whole.
func (r *repository) leaveReftable(moving []string, wanted map[string]string) {
	maps.DeleteFunc(r.moves, func(path string, _ checkpoint.Version) bool { return within(path, r.path("reftable")) })
	var commands []string
	for _, name := range moving {
		value, word := wanted[name], text.ShellWord(name)
		if branch, ok := strings.CutPrefix(value, "ref: "); ok {
			commands = append(commands, "git symbolic-ref "+word+" "+text.ShellWord(branch))
		} else if value == "" {
			commands = append(commands, "git update-ref -d "+word)
		} else {
			commands = append(commands, "git update-ref "+word+" "+text.ShellWord(value))
		}
	}
	if commands != nil {
		r.note("no ref moves, since one reftable also holds those that must stay; to move yours: %s", strings.Join(commands, "; "))
	}
}

// moveSomeRefs keeps packed-refs, which holds refs of both kinds, and moves the others by their own files.
func (r *repository) moveSomeRefs(staying []string, now, wanted map[string]string) {
	packedPath := r.path("packed-refs")
	if r.now(packedPath).Exists {
		r.drop(packedPath)
	}
	packedText := r.text(r.wanted(packedPath))
	packed := git.ParseRefs(map[string]string{"packed-refs": packedText})
	for _, name := range staying {
		r.drop(r.path(name), r.path("logs/"+name))
		wanted[name] = now[name]
	}
	for name, value := range wanted {
		if value != "" && value != packed[name] && !r.wanted(r.path(name)).Exists {
			r.write(r.path(name), value+"\n")
		}
	}
	var kept strings.Builder
	keep := true
	for line := range strings.Lines(packedText) {
		// A line that starts with ^ belongs to the tag above it.
		if id, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
			keep = id == "#" || wanted[name] != ""
		}
		if keep {
			kept.WriteString(line)
		}
	}
	if kept.Len() != len(packedText) {
		r.write(packedPath, kept.String())
	}
}

func shortName(ref string) string {
	for _, prefix := range []string{"refs/heads/", "refs/remotes/", "refs/"} {
		if name, ok := strings.CutPrefix(ref, prefix); ok {
			return name
		}
	}
	return ref
}
