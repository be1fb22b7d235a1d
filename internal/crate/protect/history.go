package protect

import (
	"bytes"
	"encoding/hex"
	"errors"
	"iter"
	"slices"
	"strings"

	"example.com/crate/internal/git/safegit"
)

const (
	// maxCommits is how far back from the refs a commit is looked for.
	maxCommits = 20000
	maxObject  = 32 << 20
)

// A history is the commits that a repository had before the run. The command
// could rewrite any object since, so git only fetches them: each is checked
// against its id, and the walk starts from ids that were read before the run.
type history struct {
	repo *safegit.Repo
	// old holds the commits found so far, nearest to a ref first.
	old   []string
	known map[string]bool
	// walked counts the commits of old whose parents are in it too.
	walked  int
	commits map[string]commit
	entries map[[2]string]entry // by tree and name
	err     error
}

type commit struct {
	tree    string
	parents []string
}

// An entry is a name in a tree. The zero entry means that there is none.
type entry struct{ mode, id string }

func newHistory(repo *safegit.Repo, tips []string) *history {
	h := &history{repo: repo, known: map[string]bool{}, commits: map[string]commit{}, entries: map[[2]string]entry{}}
	h.add(tips)
	return h
}

func (h *history) add(ids []string) {
	for _, id := range ids {
		if !h.known[id] {
			h.known[id], h.old = true, append(h.old, id)
		}
	}
}

// object gives up for good once git has failed, so that a FIFO costs one wait.
func (h *history) object(id string) (kind string, data []byte) {
	if h.err != nil {
		return "", nil
	}
	kind, data, err := h.repo.Read(id, maxObject)
	if !errors.Is(err, safegit.ErrMissing) {
		h.err = err
	}
	return kind, data
}

// commit reads a commit. A tag counts as one with no tree, whose parent is what it names.
func (h *history) commit(id string) commit {
	c, ok := h.commits[id]
	if ok {
		return c
	}
	if kind, data := h.object(id); kind == "commit" || kind == "tag" {
		header, _, _ := strings.Cut(string(data), "\n\n")
		for line := range strings.SplitSeq(header, "\n") {
			switch key, value, _ := strings.Cut(line, " "); key {
			case "tree":
				c.tree = strings.Clone(value)
			case "parent", "object":
				c.parents = append(c.parents, strings.Clone(value))
			}
		}
	}
	h.commits[id] = c
	return c
}

// all yields the old commits, reading no more than are taken.
func (h *history) all() iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 0; i < min(len(h.old), maxCommits) && yield(h.old[i]); i++ {
			if i == h.walked {
				h.add(h.commit(h.old[i]).parents)
				h.walked++
			}
		}
	}
}

func (h *history) existed(id string) bool {
	for range h.all() {
		if h.known[id] {
			return true
		}
	}
	return h.known[id]
}

// lookup finds a path in a commit, and reports whether the answer is sure.
func (h *history) lookup(id, path string) (e entry, sure bool) {
	e = entry{"40000", h.commit(id).tree}
	for name := range strings.SplitSeq(path, "/") {
		if e.mode != "40000" {
			return entry{}, true
		}
		key := [2]string{e.id, name}
		e, sure = h.entries[key]
		if sure {
			continue
		}
		kind, tree := h.object(key[0])
		if kind != "tree" {
			return entry{}, false
		}
		e = findEntry(tree, name, h.repo.Format.Size())
		h.entries[key] = e
	}
	return e, true
}

// findEntry reads a tree: for each entry "MODE NAME", a NUL and the raw id.
func findEntry(tree []byte, name string, idSize int) entry {
	for {
		head, rest, ok := bytes.Cut(tree, []byte{0})
		if !ok || len(rest) < idSize {
			return entry{}
		}
		if mode, found, _ := bytes.Cut(head, []byte(" ")); string(found) == name {
			return entry{string(mode), hex.EncodeToString(rest[:idSize])}
		}
		tree = rest[idSize:]
	}
}

// stored gives the entries that git could have made v from.
func (h *history) stored(v version) []entry {
	mode := "100644"
	if v.isLink() {
		mode = "120000"
	} else if v.mode&0o100 != 0 {
		mode = "100755"
	}
	id := func(text string) entry { return entry{mode, h.repo.Format.ID("blob", []byte(text))} }
	// core.autocrlf and eol=crlf add the carriage returns on checkout.
	return slices.Compact([]entry{id(v.data), id(strings.ReplaceAll(v.data, "\r\n", "\n"))})
}

// holds reports whether some old commit has v at path. It tries first the
// commit that is checked out, which is the usual answer.
func (h *history) holds(path string, v version, head string) bool {
	want := slices.DeleteFunc(h.stored(v), func(e entry) bool {
		kind, _ := h.object(e.id)
		return kind == ""
	})
	has := func(id string) bool {
		e, _ := h.lookup(id, path)
		return slices.Contains(want, e)
	}
	if len(want) == 0 {
		return false
	} else if h.known[head] && has(head) {
		return true
	}
	for id := range h.all() {
		if has(id) {
			return true
		}
	}
	return false
}

// dropped reports whether moving from one commit to another removes v from
// path, with no commit of the run's own being the one that removes it. That
// some old commit lacks a file says nothing: the first lacks nearly all.
func (h *history) dropped(path string, v version, from, to string) bool {
	if e, _ := h.lookup(from, path); !slices.Contains(h.stored(v), e) {
		return false
	}
	seen := map[string]bool{}
	for queue := []string{to}; len(queue) > 0 && len(seen) < maxCommits; queue = queue[1:] {
		id := queue[0]
		if e, sure := h.lookup(id, path); seen[id] || !sure || e != (entry{}) {
			continue
		}
		seen[id] = true
		if h.existed(id) {
			return true
		}
		queue = append(queue, h.commit(id).parents...)
	}
	return false
}
