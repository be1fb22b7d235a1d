package rewind

import (
	"io/fs"
	"slices"
	"strings"

	"example.com/crate/internal/client"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/protect"
	"example.com/crate/internal/text"
	"example.com/crate/internal/tree"
)

// keepTamperingOut guards the files that the host acts on unasked. A checkpoint
// taken during a run may hold a version that the run's end put back, or that the
// command removed itself. So such a file moves only to a version that was in
// place when no run was unfinished: the wanted one, or else the last before it.
func (p *Plan) keepTamperingOut(seq int64) {
	linked := protect.Linked(p.timeline.Workspace, p.timeline.Git)
	histories := map[string]*history{}
	for path, wanted := range p.moves {
		if !wanted.Mode.IsDir() && (wanted.Exists || !p.now(path).Mode.IsDir()) && p.isProtected(path, linked) {
			histories[path] = &history{}
		}
	}
	if len(histories) == 0 {
		return
	}
	lastSettled := int64(0)
	for _, s := range p.timeline.All() {
		for _, c := range s.Changes {
			if h := histories[c.Path]; h != nil {
				h.leave(c.Before, lastSettled, seq)
				h.since = s.Seq
			}
		}
		if s.Settled {
			lastSettled = s.Seq
		}
	}
	var withheld []string
	for path, h := range histories {
		h.leave(p.now(path), lastSettled, seq)
		if slices.ContainsFunc(h.trusted, p.moves[path].Same) {
			continue
		}
		withheld = append(withheld, checkpoint.Display(path))
		delete(p.moves, path)
		if h.fallback != nil && !h.fallback.Same(p.now(path)) {
			p.moves[path] = *h.fallback
		}
	}
	if withheld != nil {
		slices.Sort(withheld)
		p.note("protected files do not get the versions that they had only while a command ran: %s", text.Some(withheld))
	}
}

// A history follows one protected file through the timeline.
type history struct {
	// since is the checkpoint from which it has had its version.
	since   int64
	trusted []checkpoint.Version
	// fallback is the last trusted version that it had by the wanted checkpoint.
	fallback *checkpoint.Version
}

// leave ends the time of a version.
func (h *history) leave(v checkpoint.Version, lastSettled, wanted int64) {
	if lastSettled == 0 || lastSettled < h.since {
		return
	}
	h.trusted = append(h.trusted, v)
	if h.since <= wanted {
		h.fallback = &v
	}
}

func (p *Plan) isProtected(path string, linked func(string) bool) bool {
	folder := checkpoint.GitFolder(path)
	_, name := tree.Split(path)
	// A link named .claude would decide what .claude/settings.json is.
	isLink := p.moves[path].Mode&fs.ModeSymlink != 0
	if folder == "" {
		return protect.Covers(path) || linked(path) || isLink && protect.MayBe(name) || p.isMoreThanProse(path)
	}
	inner := p.repository(p.repositoryOf(path)).inner(path)
	return folder == path || isLink || !isInert(inner) || strings.Contains(name, "todo") && isSequence(inner) && runsCommands(p.text(p.moves[path]))
}

// isSequence reports whether a file in a git folder belongs to a rebase or a cherry-pick that is under way.
func isSequence(inner string) bool {
	dir, _ := tree.Split(inner)
	_, name := tree.Split(dir)
	return name == "rebase-merge" || name == "sequencer"
}

// runsCommands reports whether the list of what a rebase has left to do has an exec line.
func runsCommands(todo string) bool {
	for line := range strings.Lines(todo) {
		if words := strings.Fields(line); len(words) > 0 && (words[0] == "exec" || words[0] == "x") {
			return true
		}
	}
	return false
}

// isMoreThanProse reports whether a move in a client's folder of instructions changes something that the client runs.
func (p *Plan) isMoreThanProse(path string) bool {
	if !client.InProse(path) {
		return false
	}
	var texts [2][]byte
	for i, v := range []checkpoint.Version{p.now(path), p.moves[path]} {
		if v.Exists && !v.Mode.IsRegular() {
			return true
		} else if v.Exists {
			texts[i] = append([]byte{}, p.text(v)...)
		}
	}
	return !client.OnlyProse(path, texts[0], texts[1])
}

// isInert reports whether git runs nothing, and looks nowhere else, because of a file in its folder.
func isInert(inner string) bool {
	if rest, ok := strings.CutPrefix(inner, "worktrees/"); ok {
		_, inner, _ = strings.Cut(rest, "/")
	}
	top, _, _ := strings.Cut(inner, "/")
	switch top {
	case "objects":
		return !strings.HasSuffix(inner, "alternates")
	case "rebase-merge", "rebase-apply", "sequencer":
		return !strings.Contains(inner, "strategy") // a list of things to do is judged by its content
	case "index", "refs", "logs", "packed-refs", "reftable", "shallow", "description", "rr-cache", "lfs":
		return true
	}
	return strings.HasSuffix(top, "HEAD") || strings.HasSuffix(top, "MSG") || strings.HasPrefix(top, "MERGE_") || top == "AUTO_MERGE" ||
		strings.HasPrefix(top, "BISECT_") || strings.HasPrefix(top, "sharedindex.") ||
		inner == "info/exclude" || inner == "info/refs" || strings.HasSuffix(inner, ".sample")
}
