package change

import (
	"errors"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/crate/internal/git"
	"example.com/crate/internal/shell"
)

// maxTips is how many refs are searched for a text.
const maxTips = 200

// ErrNoRepository is the error for a file that no git work tree holds.
var ErrNoRepository = errors.New("not in a git repository")

// Commits reads what git knows of files. The zero value is ready, and starts git
// only when it is first asked.
type Commits struct{ repos map[string]*repo }

type repo struct {
	*git.Objects
	refs map[string]string
	head string
	// incoming lists the commits that are being merged or picked, and are not committed yet.
	incoming []string
	log      func() ([]git.LogEntry, time.Time)
}

// Close ends git.
func (c *Commits) Close() {
	for _, r := range c.repos {
		r.Close()
	}
}

func (c *Commits) open(path string) (r *repo, rel string, err error) {
	for root := filepath.Dir(path); root != filepath.Dir(root); root = filepath.Dir(root) {
		rel = path[len(root)+1:]
		r = c.repos[root]
		if r != nil {
			return r, rel, nil
		}
		at := git.At(root)
		if at == nil {
			continue
		}
		refs := at.Refs(math.MaxInt)
		r = &repo{refs: refs.Values(), head: refs.Head(), incoming: refs.Incoming(), log: sync.OnceValues(at.HeadLog)}
		if r.Objects, err = at.Objects(root); err != nil {
			return nil, "", err
		}
		if c.repos == nil {
			c.repos = map[string]*repo{}
		}
		c.repos[root] = r
		return r, rel, nil
	}
	return nil, "", ErrNoRepository
}

// Head returns the file's text in the current commit, or "" if it has none.
func (c *Commits) Head(path string) (string, error) {
	r, rel, err := c.open(Real(path))
	if err != nil {
		return "", err
	}
	return r.text(r.head, rel)
}

// Edit finds what the file held before it got the text that it has now. If git
// itself brought that text, by a checkout, pull or merge, that is the answer.
func (c *Commits) Edit(path, text string, written time.Time) (before string, err error) {
	r, rel, err := c.open(path)
	if err != nil {
		return "", err
	}
	if before, err = r.text(r.head, rel); err != nil {
		return "", err
	}
	if before == text { // unless it was written first, and then committed
		return r.text(r.headAt(written), rel)
	}
	tips := slices.Clone(r.incoming)
	merging := len(tips)
	for name, id := range r.refs {
		if strings.HasPrefix(name, "refs/") && name != "refs/stash" && len(tips) < maxTips && !slices.Contains(tips, id) {
			tips = append(tips, id)
		}
	}
	read := map[string]bool{"": true}
	for i, tip := range tips {
		id, _ := r.blobID(tip, rel) // a ref may name anything
		if read[id] {
			continue
		}
		read[id] = true
		other := r.blob(id)
		if other == text {
			return text, nil
		}
		if i < merging { // a merge under way has the lines of both sides
			before += Texts{Before: before, After: other}.Added()
		}
	}
	return before, nil
}

// mergedAway reports whether a commit that is being merged lacks the file.
func (c *Commits) mergedAway(path string) bool {
	r, rel, err := c.open(path)
	return err == nil && slices.ContainsFunc(r.incoming, func(commit string) bool {
		id, err := r.blobID(commit, rel)
		return err == nil && id == ""
	})
}

// wasTracked reports whether the commit before the latest move of HEAD had the file.
func (c *Commits) wasTracked(path string) bool {
	r, rel, err := c.open(path)
	if err != nil {
		return false
	}
	log, _ := r.log()
	if len(log) == 0 {
		return false
	}
	text, _ := r.text(log[len(log)-1].Old, rel)
	return text != ""
}

// headAt returns the commit before those that were made here since a time.
func (r *repo) headAt(since time.Time) string {
	head := r.head
	log, written := r.log()
	// An entry's own time is in whole seconds.
	if !written.After(since) {
		return head
	}
	for _, e := range slices.Backward(log) {
		if !strings.HasPrefix(e.Message, "commit") || strings.HasPrefix(e.Message, "commit (merge)") || e.Time < since.Unix() {
			break
		}
		head = e.Old
	}
	return head
}

// text returns "" if the commit, or the file in it, does not exist.
func (r *repo) text(commit, rel string) (string, error) {
	id, err := r.blobID(commit, rel)
	if id == "" {
		return "", err
	}
	return r.blob(id), nil
}

func (r *repo) blobID(commit, rel string) (string, error) {
	if strings.Trim(commit, "0") == "" {
		return "", nil
	}
	e, err := r.Lookup(commit, rel)
	return e.ID, err
}

func (r *repo) blob(id string) string {
	kind, data, err := r.Read(id, MaxText)
	if err != nil || kind != "blob" {
		return shell.Unknown // too large, or left out of a partial clone
	}
	return clean(string(data))
}
