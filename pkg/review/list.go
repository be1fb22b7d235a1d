package review

import (
	"fmt"
	"io"
	"path/filepath"

	"example.com/crate/pkg/internal/changeset"
	"example.com/crate/pkg/internal/summary"
	"example.com/crate/pkg/internal/text"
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
type wording struct{ created, modified, deleted string }

var (
	done     = wording{"created", "modified", "deleted"}
	toApply  = wording{"create", "change", "delete"}
	toUndo   = wording{"restore", "revert", "delete"}
	heldBack = map[string]string{
		"protected": "protected files are never applied",
		"excluded":  "secret and excluded files are never applied",
		"git":       "git folders are never applied",
		"special":   "sockets and FIFOs are never applied",
	}
)

// list prints one line for each group. The indent keeps git apply from taking
// any of them for a part of the patch.
func (c Console) list(w io.Writer, groups []summary.Group, words wording) {
	for _, g := range groups {
		word, style := words.modified, yellow
		switch g.Kind() {
		case snapshot.Created:
			word, style = words.created, green
		case snapshot.Deleted:
			word, style = words.deleted, red
		}
		fmt.Fprintf(w, "  %s  %s\n", c.paint(style, fmt.Sprintf("%-8s", word)), g)
	}
}

// sayLeftBehind tells what stays in the replica whatever is applied.
func (r *Review) sayLeftBehind(set *changeset.Set, picked selection) {
	for _, reason := range []string{"protected", "excluded", "git", "special"} {
		var paths []string
		for _, held := range set.Journal.Held {
			if held.Reason == reason && picked.has(held.Path) {
				paths = append(paths, held.Path)
			}
		}
		if paths != nil {
			r.say("left in %s, since %s: %s", set.AfterRoot(), heldBack[reason], text.Some(paths))
		}
	}
	for _, tree := range set.Journal.Commits {
		r.say("commits are left behind, since .git is never applied; to get them: git -C %s fetch %s HEAD",
			text.ShellWord(filepath.Join(set.Workspace, tree)), text.ShellWord(filepath.Join(set.AfterRoot(), tree)))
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
