// Package loss works out what a tool call would destroy for good. It asks the
// disk and the repository, not the command's spelling: "rm -rf src" loses nothing
// while git holds every file in src.
//
// It only reads, and it starts git only to ask about commits and what is staged.
package loss

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/internal/git"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/quellis/past"
	"example.com/crate/internal/shell"
	"example.com/crate/pkg/hook"
)

// A Kind is a sort of thing that can be lost. Packs use these words.
type Kind = string

// The kinds.
const (
	Edits      Kind = "edits"      // uncommitted changes to a tracked file
	Untracked  Kind = "untracked"  // a project's file that git does not have
	Secret     Kind = "secret"     // such a file with a key or a password, even if ignored
	Outside    Kind = "outside"    // a file outside the project and any repository
	Stash      Kind = "stash"      // an entry of the stash
	Commits    Kind = "commits"    // commits that no other ref holds
	Repository Kind = "repository" // a .git folder
)

// Kinds lists them all.
var Kinds = []Kind{Edits, Untracked, Secret, Outside, Stash, Commits, Repository}

// A Loss is one thing that would be gone.
type Loss struct {
	Kind Kind
	// Path is absolute, with links followed. A stash or a branch has a Name instead.
	Path, Name string
	// Command is nil for a tool that deletes a file.
	Command *shell.Command

	aim  aim
	tree *worktree
}

// An aim says how directly a command picked a file.
type aim int

const (
	swept     aim = iota // among everything that git would reset, or in a folder that git tracks
	gathered             // by a wildcard, or in a folder that git does not track
	named                // by its own name
	rewritten            // by its own name, to be given new content
)

// A Scene is what Find needs beside the call.
type Scene struct {
	// Root is the project's.
	Root string
	// Rebuilt and Scratch are globs of names, or of paths that start with "/" or
	// "~/": what tools make again, and what agents call their throwaway files.
	Rebuilt, Scratch []string
	// Past is called only once something is at stake.
	Past func() *past.Session
	// Checkpointed says that the project is saved before the call runs.
	Checkpointed bool
	// Limit bounds the time that the look may take.
	Limit time.Duration
}

// maxLosses ends the look: no answer changes past it.
const maxLosses = 2000

// A look is the state of one search.
type look struct {
	Scene
	ctx        context.Context
	home       string
	temp       change.Temp
	commands   []shell.Command
	index      int // of the command being read
	folders    map[string]*folder
	saved      saved
	copies     []shell.Write // that earlier calls made
	checkpoint *cover.Judge

	mu     sync.Mutex // guards what follows, during a walk
	trees  map[string]*worktree
	losses []Loss
	err    error
}

// Find lists what the edits and commands would destroy. After an error the list
// has what was found until then. A call that deletes nothing does not look at the tree.
func Find(scene Scene, edits []hook.Edit, commands []shell.Command) ([]Loss, error) {
	if !slices.ContainsFunc(commands, mayDestroy) && !slices.ContainsFunc(edits, func(e hook.Edit) bool { return e.Delete }) {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), scene.Limit)
	defer cancel()
	l := &look{Scene: scene, ctx: ctx, commands: commands, index: -1, folders: map[string]*folder{}, trees: map[string]*worktree{}}
	l.Root, l.home, l.temp = change.Real(scene.Root), paths.Home(), change.NewTemp(scene.Root)
	defer l.close()
	for _, e := range edits {
		if e.Delete {
			l.walk(e.Path, removal(named))
		}
	}
	for l.index = range commands {
		if c := l.command(); !c.Remote {
			l.readFiles(c)
			l.readGit(c)
			l.saved.note(c)
		}
	}
	if ctx.Err() != nil {
		l.err = fmt.Errorf("it took over %v", scene.Limit)
	}
	if scene.Checkpointed && len(l.losses) > 0 {
		l.checkpoint = cover.New(l.Root, git.At(l.Root))
		defer l.checkpoint.Close()
	}
	l.losses = slices.DeleteFunc(l.losses, l.isSpared)
	slices.SortStableFunc(l.losses, func(a, b Loss) int { return strings.Compare(a.Path, b.Path) })
	if l.err != nil {
		return l.losses, fmt.Errorf("%w: %w", ErrUnchecked, l.err)
	}
	return l.losses, nil
}

// ErrUnchecked is wrapped by every error of Find.
var ErrUnchecked = errors.New("what the command would delete was not fully checked")

func mayDestroy(c shell.Command) bool {
	_, isRead := readerOf(c.Git())
	return isRead || slices.ContainsFunc(c.Writes, func(w shell.Write) bool {
		if w.Op == shell.Replace || w.Truncates {
			return w.Glob || paths.Exists(w.Path)
		}
		return w.Op != shell.Append && w.Op != shell.Modify && w.Op != shell.Patch
	})
}

func (l *look) command() *shell.Command {
	if l.index < 0 {
		return nil
	}
	return &l.commands[l.index]
}

func (l *look) add(loss Loss) {
	l.mu.Lock()
	defer l.mu.Unlock()
	loss.Command = l.command()
	again := len(l.losses) > 0 && l.losses[len(l.losses)-1] == loss // as with each file of a .git folder
	if len(l.losses) < maxLosses && !again {
		l.losses = append(l.losses, loss)
	}
}

func (l *look) fail(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.err == nil {
		l.err = err
	}
}

// over reports whether the look should end.
func (l *look) over() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.losses) >= maxLosses || l.ctx.Err() != nil
}

func (l *look) close() {
	for _, t := range l.trees {
		t.close()
	}
}

// isSpared reports whether a checkpoint holds the thing, or it is the agent's to drop.
func (l *look) isSpared(loss Loss) bool {
	path := loss.Path
	if path == "" {
		path = loss.tree.repo.CommonDir
	}
	if l.checkpoint != nil && paths.Within(path, l.Root) && l.checkpoint.Holds(strings.TrimPrefix(path, l.Root+"/")) {
		return true
	}
	if loss.Path == "" || loss.Kind == Repository && filepath.Dir(path) == l.Root {
		return false
	}
	session := l.Past()
	switch {
	case loss.aim == rewritten && session.Saw(path), l.wasCopied(path):
		return true
	case loss.Kind == Edits:
		return loss.aim >= named && l.undoesOwnEdits(loss)
	}
	age := session.Made(path)
	return age != past.NotMade && (loss.aim >= named || l.isScratch(path) || loss.Kind == Repository) ||
		age == past.ThisTurn && loss.aim == gathered
}
