package git

import (
	"errors"
	"iter"
	"slices"
)

// maxCommits is how far back from the tips a commit is looked for.
const maxCommits = 20000

// A History is the commits that a repository had at an earlier moment. A command
// could have rewritten any object since, but not the ids that were read then,
// and each object on the way from them is checked against its id.
type History struct {
	*Objects
	// Err is the first failure of git. It is asked nothing more after one, so
	// that a FIFO among the objects costs a single wait.
	Err error

	// found holds the commits found so far, nearest to a tip first.
	found []string
	known map[string]bool
	// walked counts the commits of found whose parents are in it too.
	walked int
}

// History gives the commits that can be reached from tips.
func (o *Objects) History(tips []string) *History {
	h := &History{Objects: o, known: map[string]bool{}}
	h.add(tips)
	return h
}

func (h *History) add(ids []string) {
	for _, id := range ids {
		if !h.known[id] {
			h.known[id] = true
			h.found = append(h.found, id)
		}
	}
}

// succeeded notes a failure of git, which a missing object is not.
func (h *History) succeeded(err error) bool {
	if h.Err == nil && !errors.Is(err, ErrMissing) {
		h.Err = err
	}
	return err == nil
}

func (h *History) parents(id string) []string {
	if h.Err != nil {
		return nil
	}
	c, err := h.Commit(id)
	h.succeeded(err)
	return c.Parents
}

// has reports whether the commit surely has one of the entries at path.
func (h *History) has(commit, path string, entries ...TreeEntry) bool {
	if h.Err != nil {
		return false
	}
	e, err := h.Lookup(commit, path)
	return h.succeeded(err) && slices.Contains(entries, e)
}

// all yields the commits, reading no more than are taken.
func (h *History) all() iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < min(len(h.found), maxCommits) && yield(h.found[i]); i++ {
			if i == h.walked {
				h.add(h.parents(h.found[i]))
				h.walked++
			}
		}
	}
}

func (h *History) contains(id string) bool {
	for range h.all() {
		if h.known[id] {
			break
		}
	}
	return h.known[id]
}

// Holds reports whether some commit has one of the entries at path. It tries
// the commit likely first, which spares the walk in the usual case.
func (h *History) Holds(path string, entries []TreeEntry, likely string) bool {
	stored := slices.ContainsFunc(entries, func(e TreeEntry) bool {
		_, _, err := h.Read(e.ID, maxParsed)
		return h.succeeded(err)
	})
	if !stored {
		return false
	}
	if h.known[likely] && h.has(likely, path, entries...) {
		return true
	}
	for id := range h.all() {
		if h.has(id, path, entries...) {
			return true
		}
	}
	return false
}

// Drops reports whether moving from one commit to another removes one of the
// entries from path, with no commit outside the history being the one that
// removes it. That some commit lacks a file says nothing: the first lacks nearly all.
func (h *History) Drops(path string, entries []TreeEntry, from, to string) bool {
	if !h.has(from, path, entries...) {
		return false
	}
	seen := map[string]bool{}
	for queue := []string{to}; len(queue) > 0 && len(seen) < maxCommits; queue = queue[1:] {
		id := queue[0]
		if seen[id] || !h.has(id, path, TreeEntry{}) {
			continue
		}
		seen[id] = true
		if h.contains(id) {
			return true
		}
		queue = append(queue, h.parents(id)...)
	}
	return false
}
