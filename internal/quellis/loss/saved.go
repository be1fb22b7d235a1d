package loss

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/shell"
)

// saved is what the call's earlier commands have put somewhere safe, as in
// "git stash && git checkout ." or "cp -r src /backup && rm -r src".
type saved struct {
	// whole lists files and folders, and tracked those of which only the tracked files are safe.
	whole, tracked []string
	// unignored is as tracked, with the untracked files too.
	unignored []string
	// refs are the branches that were merged, pushed or given a second name.
	refs []string
	// stashApplied says that the newest entry's changes are in the tree, and
	// stashed that the newest entry is the call's own.
	stashApplied, stashed bool
	// unstaged says that the index has been made like HEAD.
	unstaged bool
}

func (s *saved) note(c *shell.Command) {
	for _, w := range c.Writes {
		if w.Op == shell.Copy || w.Op == shell.Move {
			s.whole = append(s.whole, realPaths(expand(w.Source, w.Glob))...)
		}
	}
	switch c.Name() {
	case "tar", "zip", "7z":
		if len(c.Args) > 2 && (c.Name() != "tar" || c.Has("-c --create") || strings.HasPrefix(c.Args[1], "c")) {
			s.whole = append(s.whole, operandPaths(c, c.Dir, c.Operands())...)
		}
	case "gh":
		if slices.Contains(c.Args, "merge") {
			s.refs = append(s.refs, everyRef)
		}
	case "git":
		s.noteGit(c)
	}
}

const everyRef = "*"

func (s *saved) noteGit(c *shell.Command) {
	g := c.Git()
	args := shell.Split(g.Args, "-m --message -F -C")
	// scope is the files that the operands name, or else all.
	scope := func(operands []string) []string {
		if len(operands) == 0 {
			return []string{change.Real(paths.Project(g.Dir, ".git"))}
		}
		return operandPaths(c, g.Dir, operands)
	}
	keep := func(operands []string, withUntracked bool) {
		if withUntracked {
			s.unignored = append(s.unignored, scope(operands)...)
		} else {
			s.tracked = append(s.tracked, scope(operands)...)
		}
	}
	switch action := args.Operand(0); g.Subcommand {
	case "add":
		if !args.Has("-n --dry-run -N --intent-to-add") {
			keep(args.Operands, !args.Has("-u --update"))
		}
	case "commit":
		if args.Has("-a --all") || len(args.Operands) > 0 {
			keep(args.Operands, false)
		}
	case "diff":
		if c.Stdout != "" && c.Stdout != os.DevNull {
			keep(slices.DeleteFunc(args.Operands, func(name string) bool { return name == "HEAD" }), false)
		}
	case "reset", "restore":
		s.unstaged = s.unstaged || g.Subcommand == "reset" && !args.Has("--soft") || args.Has("-S --staged")
	case "stash":
		switch {
		case action == "apply" || action == "pop":
			s.stashApplied, s.stashed, s.tracked, s.unignored = action == "apply", false, nil, nil
		case action == "" || action == "save" || action == "push" || args.Dashes == 0:
			files := args.Operands
			switch action {
			case "push":
				files = files[1:]
			case "save": // whose operands are a message
				files = nil
			}
			keep(files, args.Has("-u --include-untracked -a --all"))
			s.stashed = true
		}
	case "merge", "push", "cherry-pick", "tag", "bundle", "rebase":
		s.refs = append(s.refs, args.Operands...)
	case "branch", "checkout", "switch":
		if len(args.Operands) == 2 && !args.Has("-d -D --delete") {
			s.refs = append(s.refs, args.Operands[1])
		}
	}
}

// holds reports whether an earlier command of the call saves the file.
func (s *saved) holds(path string, tracked, ignored bool) bool {
	return paths.WithinAny(path, s.whole) || !ignored && paths.WithinAny(path, s.unignored) || tracked && paths.WithinAny(path, s.tracked)
}

func operandPaths(c *shell.Command, dir string, operands []string) (list []string) {
	for _, name := range operands {
		list = append(list, expand(paths.From(dir, name), c.IsGlob(name))...)
	}
	return realPaths(list)
}

func realPaths(list []string) []string {
	for i, path := range list {
		list[i] = change.Real(path)
	}
	return list
}

// wasCopied reports whether an earlier call made a copy of the file that is still the same.
func (l *look) wasCopied(path string) bool {
	if l.copies == nil {
		l.copies = []shell.Write{}
		for _, c := range l.Past().Commands() {
			for _, w := range c.Writes {
				if w.Op == shell.Copy {
					l.copies = append(l.copies, shell.Write{Source: change.Real(w.Source), Path: w.Path})
				}
			}
		}
	}
	return slices.ContainsFunc(l.copies, func(w shell.Write) bool {
		rest, ok := strings.CutPrefix(path, w.Source)
		return ok && (sameContent(path, w.Path+rest) || sameContent(path, filepath.Join(w.Path, filepath.Base(w.Source), rest)))
	})
}

// undoesOwnEdits reports whether all that is uncommitted in a file is what the
// agent did to it in this turn.
func (l *look) undoesOwnEdits(loss Loss) bool {
	data, _ := readSmall(loss.Path)
	before, ok := l.Past().Unedited(loss.Path, string(data))
	if !ok {
		return false
	}
	entry, _ := loss.tree.index().Lookup(loss.tree.rel(loss.Path))
	objects, err := loss.tree.objects()
	if err != nil {
		return false
	}
	_, stored, err := objects.Read(entry.ID, maxCompared)
	return err == nil && strings.TrimSpace(string(stored)) == strings.TrimSpace(before)
}

// maxCompared is the size of the largest file whose content is read.
const maxCompared = 32 << 20

func readSmall(path string) ([]byte, bool) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxCompared {
		return nil, false
	}
	data, err := os.ReadFile(path)
	return data, err == nil
}

// sameContent reports whether two files, not one under two names, hold the same bytes.
func sameContent(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil || errB != nil || infoA.Size() != infoB.Size() || change.Real(a) == change.Real(b) {
		return false
	}
	dataA, okA := readSmall(a)
	dataB, okB := readSmall(b)
	return okA && okB && bytes.Equal(dataA, dataB)
}
