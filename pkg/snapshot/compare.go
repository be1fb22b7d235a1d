package snapshot

import (
	"iter"
	"slices"
	"strings"
)

// Kind says what happened to an entry.
type Kind string

// The kinds of change. An entry that became another type of entry is modified.
const (
	Created  Kind = "created"
	Modified Kind = "modified"
	Deleted  Kind = "deleted"
)

// A Change is one entry that differs. Its path is relative to the root, and
// need not be UTF-8.
type Change struct {
	Path          string
	Kind          Kind
	Before, After Stat
}

// A Diff is what changed in a tree: the content of fs-diff.json.
type Diff struct {
	// Root is the absolute path of the tree in its later state.
	Root string
	// Changes are in order of name, a folder before what it holds.
	Changes []Change
	// Unreadable lists the folders in which changes may have gone unseen.
	Unreadable []string
}

// Compare tells what changed between two snapshots. A renamed entry is deleted
// and created. Nothing is said about a folder that either did not enter.
func Compare(before, after *Snapshot) *Diff {
	d := &Diff{Root: after.Root}
	// Counting first spares a long list the copies of growing.
	count := 0
	c := comparison{changed: func([]byte, string, Stat, Stat) bool { count++; return true }}
	c.compare(nil, before.top, after.top)
	d.Unreadable = c.unreadable
	if count > 0 {
		d.Changes = slices.AppendSeq(make([]Change, 0, count), Changes(before, after))
	}
	return d
}

// Changes yields what Compare lists, without holding it all.
func Changes(before, after *Snapshot) iter.Seq[Change] {
	return func(yield func(Change) bool) {
		c := comparison{changed: func(prefix []byte, name string, was, now Stat) bool {
			return yield(NewChange(string(prefix)+name, was, now))
		}}
		c.compare(nil, before.top, after.top)
	}
}

type comparison struct {
	changed    func(prefix []byte, name string, was, now Stat) (more bool)
	unreadable []string
}

func (d *comparison) compare(prefix []byte, before, after *folder) (more bool) {
	if before.state == unreadable || after.state == unreadable {
		path := "."
		if len(prefix) > 0 {
			path = string(prefix[:len(prefix)-1])
		}
		d.unreadable = append(d.unreadable, path)
	}
	if before.state != entered || after.state != entered {
		return true
	}
	// Again shares the entries of a folder in which nothing changed.
	if len(before.stats) > 0 && len(after.stats) > 0 && &before.stats[0] == &after.stats[0] && before.names == after.names && before.subs == nil {
		return true
	}
	for i, j := 0, 0; i < len(before.stats) || j < len(after.stats); {
		order := -1
		if i == len(before.stats) {
			order = 1
		} else if j < len(after.stats) {
			order = strings.Compare(before.name(i), after.name(j))
		}
		var (
			name     string
			was, now Stat
			from, to = &nothing, &nothing
		)
		if order <= 0 {
			name, was, from = before.entry(i)
			i++
		}
		if order >= 0 {
			name, now, to = after.entry(j)
			j++
		}
		if !was.Same(now) && !d.changed(prefix, name, was, now) {
			return false
		}
		if from != to && !d.compare(append(append(prefix, name...), '/'), from, to) {
			return false
		}
	}
	return true
}

// nothing is what an entry holds that is not a folder.
var nothing folder

func (f *folder) entry(i int) (name string, stat Stat, holds *folder) {
	if f.stats[i].Mode.IsDir() {
		return f.name(i), f.stats[i], f.subs[i]
	}
	return f.name(i), f.stats[i], &nothing
}

// NewChange describes the change between two states of an entry.
func NewChange(path string, before, after Stat) Change {
	kind := Modified
	if !before.Exists {
		kind = Created
	} else if !after.Exists {
		kind = Deleted
	}
	return Change{path, kind, before, after}
}
