package ledger

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/shell"
	"example.com/crate/pkg/pack"
)

// A history numbers the states of the source, or of the schema. Evidence is
// fresh while the state that it saw is the present one.
type history struct {
	version, issued int
	// cause is the latest change: a file, or a command.
	cause string
	// inTurn and inSession say that the agent changed code, or a migration.
	inTurn, inSession bool
	// covered says that, in this turn, it changed code which tests could cover.
	covered bool
}

func (h *history) change(cause string, agents bool) {
	h.issued++
	h.version, h.cause = h.issued, strings.Clone(cause)
	h.inTurn, h.inSession = h.inTurn || agents, h.inSession || agents
}

func (l *Ledger) historyOf(kind string) *history {
	if kind == pack.VerificationQuery {
		return &l.schema
	}
	return &l.source
}

// write notes a change to a file. What git restores is not the agent's edit.
func (l *Ledger) write(file string, agents bool) {
	rel, inside := strings.CutPrefix(file, strings.TrimSuffix(cmp.Or(l.root, l.rules.root), "/")+"/")
	switch {
	case file == cmp.Or(l.root, l.rules.root):
		rel = "the source"
	case !inside && isScratch(file), strings.HasPrefix(rel, shell.Unknown) && !strings.Contains(rel, "."):
		return
	}
	if tree, ok := strings.CutPrefix(rel, ".claude/worktrees/"); ok {
		_, rel, _ = strings.Cut(tree, "/")
	}
	rel = strings.TrimPrefix(strings.ReplaceAll(rel, shell.Unknown, "*"), "/")
	if rel == "" {
		return
	}
	kind := l.rules.kindOf(rel)
	if kind.source && !kind.scratch {
		l.source.change(rel, agents && (kind.code || rel == "the source"))
		l.source.covered = l.source.covered || agents && (kind.covered || rel == "the source")
		l.edited = true
	}
	if kind.migration {
		l.schema.change(rel, agents)
	}
}

// isScratch reports whether a file outside the project is plainly no one's source.
func isScratch(file string) bool {
	return strings.Contains(file, "/.") || slices.ContainsFunc([]string{"/tmp", "/var", "/private", "/dev", "/run"},
		func(dir string) bool { return paths.Within(file, dir) })
}

// writtenPath settles whether a copy's target is a folder, as far as names tell.
func writtenPath(w shell.Write) string {
	// A file of unknown name may be a log, but not one that is edited in place.
	if w.Op == shell.Modify && path.Base(w.Path) == shell.Unknown {
		return path.Join(path.Dir(w.Path), "*.*")
	}
	if w.Source != "" && w.Op != shell.Patch && (strings.HasSuffix(w.Path, "/") || path.Ext(w.Path) == "" && path.Ext(w.Source) != "") {
		return path.Join(w.Path, path.Base(w.Source))
	}
	return w.Path
}

func (l *Ledger) changed(a *action, outcome Outcome, output func() string) {
	switch what := a.change.Changes; {
	case what == pack.ChangesSchema:
		l.schema.change(a.command, true)
		l.failedMigration = outcome == Failed
	case outcome == Empty:
	case what == pack.ChangesCommit:
		l.remote.commit(l.source.version, output())
	case what == pack.ChangesRemote:
		l.remote.push(output())
	default:
		before := l.source.version
		l.source.change(a.command, false)
		l.remote.follow(before, l.source.version)
		l.edited = true
	}
}

// isOwnProgram reports whether a program is named as the project is, or a folder of the last change.
func (l *Ledger) isOwnProgram(name string) bool {
	folders := strings.Split(path.Dir(l.source.cause), "/")
	return name == path.Base(l.root) || slices.Contains(folders, name) || slices.Contains(folders, strings.ReplaceAll(name, "-", "_"))
}

// stash lets a pop restore the state from before the stash, and with it the
// evidence, unless something was changed in between.
func (l *Ledger) stash(direction int) {
	n := len(l.stashes)
	switch before := l.source.version; {
	case direction > 0:
		l.source.change("git stash", false)
		l.stashes = append(l.stashes, [2]int{before, l.source.version})
	case direction < 0 && n > 0 && l.stashes[n-1][1] == before:
		l.source.version, l.stashes = l.stashes[n-1][0], l.stashes[:n-1]
	case direction < 0:
		l.source.change("git stash pop", false)
		l.strayPop, l.stashes = l.strayPop || n == 0, l.stashes[:max(0, n-1)]
	}
}
