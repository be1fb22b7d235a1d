// Package summary folds a list of changes into a few lines, by folder.
package summary

import (
	"fmt"
	"slices"
	"strings"

	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/text"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

const (
	// A folder that would take more lines than this takes one.
	folderLines = 12
	topLines    = 40
	// bulkSize is more changes than a person reads through.
	bulkSize = 200
)

// A Group is one line: a single change, or those in one folder.
type Group struct {
	// Path is the entry's, or the folder's with a final slash. The loose files
	// of a folder are "folder/*".
	Path    string
	Changes []snapshot.Change
}

// Groups folds changes that are in the order of snapshot.Compare.
func Groups(changes []snapshot.Change) []Group { return fold("", changes, topLines) }

// fold groups the changes beneath prefix.
func fold(prefix string, changes []snapshot.Change, room int) []Group {
	var groups []Group
	// A huge flat folder needs no copy of its changes.
	nested := func(c snapshot.Change) bool { return strings.Contains(c.Path[len(prefix):], "/") }
	if len(changes) > room && !slices.ContainsFunc(changes, nested) {
		return []Group{{prefix + "*", changes}}
	}
	loose := Group{Path: prefix + "*"}
	for len(changes) > 0 {
		name, _, _ := strings.Cut(changes[0].Path[len(prefix):], "/")
		folder := changes[0].Path[:len(prefix)+len(name)] + "/"
		n := 1
		for n < len(changes) && strings.HasPrefix(changes[n].Path, folder) {
			n++
		}
		if n == 1 && len(changes[0].Path) < len(folder) {
			loose.Changes = append(loose.Changes, changes[0])
			groups = append(groups, single(changes[:1]))
		} else {
			groups = append(groups, foldFolder(folder, changes[:n])...)
		}
		changes = changes[n:]
	}
	if len(loose.Changes) <= room {
		return groups
	}
	isLoose := func(g Group) bool { return len(g.Changes) == 1 && !nested(g.Changes[0]) }
	return append(slices.DeleteFunc(groups, isLoose), loose)
}

func foldFolder(folder string, changes []snapshot.Change) []Group {
	whole := []Group{{folder, changes}}
	var groups []Group
	if own := changes[0]; len(own.Path) < len(folder) {
		// That a folder came or went with its files goes without saying.
		if own.Kind == snapshot.Modified {
			groups = append(groups, single(changes[:1]))
		} else if len(changes) > folderLines {
			return whole
		}
		changes = changes[1:]
	}
	if generated(folder) {
		return whole
	}
	groups = append(groups, fold(folder, changes, folderLines)...)
	if len(groups) > folderLines {
		return whole
	}
	return groups
}

func single(change []snapshot.Change) Group {
	if change[0].Last().Mode.IsDir() {
		return Group{change[0].Path + "/", change}
	}
	return Group{change[0].Path, change}
}

func generated(folder string) bool {
	_, name := tree.Split(strings.TrimSuffix(folder, "/"))
	return slices.Contains(stack.Folders.Generated, name)
}

// Bulk reports whether the group is installed or generated files, or too many
// to read through.
func (g Group) Bulk() bool {
	return len(g.Changes) > bulkSize || strings.HasSuffix(g.Path, "/") && generated(g.Path)
}

// Kind is that of all the group's changes, or Modified if they differ.
func (g Group) Kind() snapshot.Kind {
	kind := g.Changes[0].Kind
	if slices.ContainsFunc(g.Changes, func(c snapshot.Change) bool { return c.Kind != kind }) {
		return snapshot.Modified
	}
	return kind
}

// Detail says what the kind and the path leave out. It may be empty.
func (g Group) Detail() string {
	c := g.Changes[0]
	if strings.TrimSuffix(g.Path, "/") != c.Path || len(g.Changes) > 1 {
		return g.size()
	}
	before, after := tree.Perm(c.Before.Mode), tree.Perm(c.After.Mode)
	switch {
	case c.Kind == snapshot.Modified && c.Before.Type() != c.After.Type():
		return c.Before.Type() + " to " + c.After.Type()
	case c.Kind == snapshot.Modified && before != after:
		return fmt.Sprintf("mode %03o to %03o", before, after)
	case !c.Last().Mode.IsRegular() && !c.Last().Mode.IsDir():
		return c.Last().Type()
	}
	return ""
}

func (g Group) size() string {
	var n record.Counts
	for _, c := range g.Changes {
		if !c.Last().Mode.IsDir() {
			add(&n, c.Kind)
		}
	}
	files := n.Created + n.Modified + n.Deleted
	switch folders := len(g.Changes) - files; {
	case files == 0:
		return text.Count(folders, "folder")
	case max(n.Created, n.Modified, n.Deleted) < files:
		return Totals(n)
	case folders > 1:
		return text.Count(files, "file") + " in " + text.Count(folders, "folder")
	}
	return text.Count(files, "file")
}

// String gives the path, safe for a terminal, and the detail.
func (g Group) String() string {
	if detail := g.Detail(); detail != "" {
		return text.Printable(g.Path) + " (" + detail + ")"
	}
	return text.Printable(g.Path)
}

// Count sums changes up.
func Count(changes []snapshot.Change) (n record.Counts) {
	for _, c := range changes {
		add(&n, c.Kind)
	}
	return n
}

func add(n *record.Counts, kind snapshot.Kind) {
	switch kind {
	case snapshot.Created:
		n.Created++
	case snapshot.Modified:
		n.Modified++
	case snapshot.Deleted:
		n.Deleted++
	}
}

// Totals writes counts out: "2 created, 1 deleted".
func Totals(n record.Counts) string {
	var parts []string
	for i, count := range []int{n.Created, n.Modified, n.Deleted} {
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", []snapshot.Kind{snapshot.Created, snapshot.Modified, snapshot.Deleted}[i]))
		}
	}
	if parts == nil {
		return "no changes"
	}
	return strings.Join(parts, ", ")
}

// Line names the changes in a few words: "+build/ (3 files), ~main.c".
func Line(changes []snapshot.Change) string {
	var items []string
	signs := map[snapshot.Kind]string{snapshot.Created: "+", snapshot.Modified: "~", snapshot.Deleted: "-"}
	for _, g := range Groups(changes) {
		items = append(items, signs[g.Kind()]+g.String())
	}
	return text.Some(items)
}
