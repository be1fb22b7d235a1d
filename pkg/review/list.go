package review

import (
	"fmt"
	"io"
	"path/filepath"

	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/crate/changeset/summary"
	"example.com/crate/internal/git"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/snapshot"
)

// Terminal styles.
const (
	bold   = "1"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

func (c Console) paint(style, s string) string {
	if !c.Colour || style == "" {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[0m"
}

// A wording names the kinds of change: as done, or as about to be done.
type wording map[snapshot.Kind]string

var (
	done     = wording{snapshot.Created: "created", snapshot.Modified: "modified", snapshot.Deleted: "deleted"}
	toApply  = wording{snapshot.Created: "create", snapshot.Modified: "change", snapshot.Deleted: "delete"}
	toUndo   = wording{snapshot.Created: "restore", snapshot.Modified: "revert", snapshot.Deleted: "delete"}
	styles   = wording{snapshot.Created: green, snapshot.Modified: yellow, snapshot.Deleted: red}
	heldBack = map[string]string{
		changeset.Protected: "protected files are never applied",
		changeset.Excluded:  "secret and excluded files are never applied",
		changeset.InGit:     "git folders are never applied",
		changeset.Special:   "sockets and FIFOs are never applied",
	}
)

// list prints one line for each group. The indent keeps git apply from taking
// any of them for a part of the patch.
func (c Console) list(w io.Writer, groups []summary.Group, words wording) {
	for _, g := range groups {
		kind := g.Kind()
		fmt.Fprintf(w, "  %s  %s\n", c.paint(styles[kind], fmt.Sprintf("%-8s", words[kind])), g)
	}
}

// sayLeftBehind tells what stays in the replica whatever is applied.
func (r *Review) sayLeftBehind(set *changeset.Set, picked selection) {
	for _, reason := range []string{changeset.Protected, changeset.Excluded, changeset.InGit, changeset.Special, changeset.Moved} {
		var paths []string
		for _, held := range set.Journal.Held {
			if held.Reason == reason && picked.has(held.Path) {
				paths = append(paths, held.Path)
			}
		}
		if paths != nil && reason == changeset.Moved {
			r.say("not deleted, since they were moved to what is left there: %s", text.Some(paths))
		} else if paths != nil {
			r.say("left in %s, since %s: %s", set.AfterRoot(), heldBack[reason], text.Some(paths))
		}
	}
	for _, tree := range set.Journal.Commits {
		dir, create := filepath.Join(set.Workspace, tree), ""
		if git.At(dir) == nil {
			create = "git init " + text.ShellWord(dir) + " && "
		}
		r.say("commits are left behind, since .git is never applied; to get them: %sgit -C %s fetch -n %s HEAD:%s/HEAD 'refs/*:%[4]s/*'",
			create, text.ShellWord(dir), text.ShellWord(filepath.Join(set.AfterRoot(), tree)), "refs/crate/"+r.run.ID)
	}
}

func pathsOf(changes []snapshot.Change, held []changeset.Held) []string {
	paths := make([]string, 0, len(changes)+len(held))
	for _, c := range changes {
		paths = append(paths, c.Path)
	}
	for _, h := range held {
		paths = append(paths, h.Path)
	}
	return paths
}
