package change

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/crate/internal/git/gitdir"
	"example.com/crate/internal/git/safegit"
	"example.com/crate/internal/shell"
	"example.com/crate/pkg/plan"
)

// The limits of what is read from a repository.
const (
	maxMetadata = 32 << 20
	maxTips     = 200
)

// ErrNoRepository is the error for a file that no git work tree holds.
var ErrNoRepository = errors.New("not in a git repository")

// Commits reads what git knows of files. The zero value is ready, and starts git
// only when it is first asked.
type Commits struct{ repos map[string]*repo }

type repo struct {
	*safegit.Repo
	git   *plan.Git
	refs  map[string]string
	head  string
	trees map[string]map[string]string // by id: the ids of a tree's entries, or a commit's tree under ""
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
		git := gitdir.Of(root)
		if git == nil {
			continue
		}
		r = &repo{git: git, refs: readRefs(git.CommonDir), trees: map[string]map[string]string{}}
		r.head = line(git.Dir, "HEAD")
		if r.head == "ref: refs/heads/.invalid" {
			return nil, "", fmt.Errorf("%s keeps its refs in a reftable, which is not read", root)
		}
		if name, ok := strings.CutPrefix(r.head, "ref: "); ok {
			r.head = r.refs[name]
		}
		if r.Repo, err = safegit.Open(git, root); err != nil {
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

func line(dir, name string) string {
	data, _ := gitdir.ReadFile(dir, name, maxMetadata) // a missing ref names nothing
	first, _, _ := strings.Cut(string(data), "\n")
	return first
}

func readRefs(dir string) map[string]string {
	refs := map[string]string{}
	packed, _ := gitdir.ReadFile(dir, "packed-refs", maxMetadata)
	for entry := range strings.Lines(string(packed)) {
		if id, name, ok := strings.Cut(strings.TrimSpace(entry), " "); ok && id != "#" {
			refs[name] = id
		}
	}
	_ = fs.WalkDir(os.DirFS(dir), "refs", func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			refs[name] = line(dir, name)
		}
		return nil
	})
	return refs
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
	tips := r.incoming()
	merging := len(tips)
	for name, id := range r.refs {
		if name != "refs/stash" && len(tips) < maxTips && !slices.Contains(tips, id) {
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

// incoming lists the commits that are being merged or picked, and are not committed yet.
func (r *repo) incoming() []string {
	ids := []string{line(r.git.Dir, "MERGE_HEAD"), line(r.git.Dir, "CHERRY_PICK_HEAD"), line(r.git.Dir, "REBASE_HEAD")}
	// A squash names its commits only in the message that it drafts, the newest first.
	message, _ := gitdir.ReadFile(r.git.Dir, "SQUASH_MSG", maxMetadata)
	if _, rest, ok := strings.Cut(string(message), "\ncommit "); ok {
		ids = append(ids, rest[:min(len(rest), 2*r.Format.Size())])
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" })
}

// mergedAway reports whether a commit that is being merged lacks the file.
func (c *Commits) mergedAway(path string) bool {
	r, rel, err := c.open(path)
	return err == nil && slices.ContainsFunc(r.incoming(), func(commit string) bool {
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
	log := r.log()
	previous, _, _ := strings.Cut(log[len(log)-1], " ")
	text, _ := r.text(previous, rel)
	return text != ""
}

func (r *repo) log() []string {
	log, _ := gitdir.ReadFile(r.git.Dir, "logs/HEAD", maxMetadata) // git may keep none
	return strings.Split(strings.TrimSpace(string(log)), "\n")
}

// headAt returns the commit before those that were made here since a time.
func (r *repo) headAt(since time.Time) string {
	head := r.head
	if info, err := os.Lstat(r.git.Dir + "/logs/HEAD"); err != nil || !info.ModTime().After(since) {
		return head
	}
	for _, entry := range slices.Backward(r.log()) {
		who, what, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(who) // old id, new id, ..., seconds, zone
		if len(fields) < 4 || !strings.HasPrefix(what, "commit") || strings.HasPrefix(what, "commit (merge)") {
			break
		}
		if seconds, _ := strconv.ParseInt(fields[len(fields)-2], 10, 64); seconds < since.Unix() {
			break
		}
		head = fields[0]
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
	id := commit
	for name := range strings.SplitSeq("/"+rel, "/") {
		if strings.Trim(id, "0") == "" {
			return "", nil
		}
		entries, err := r.entries(id)
		if err != nil {
			return "", err
		}
		id = entries[name]
	}
	return id, nil
}

func (r *repo) blob(id string) string {
	kind, data, err := r.Read(id, MaxText)
	if err != nil || kind != "blob" {
		return shell.Unknown // too large, or left out of a partial clone
	}
	return clean(string(data))
}

func (r *repo) entries(id string) (map[string]string, error) {
	if entries, ok := r.trees[id]; ok {
		return entries, nil
	}
	kind, data, err := r.Read(id, maxMetadata)
	if err != nil {
		return nil, err
	}
	entries, rest := map[string]string{}, string(data)
	if kind == "commit" {
		first, _, _ := strings.Cut(rest, "\n")
		entries[""] = strings.TrimPrefix(first, "tree ")
	}
	for size := r.Format.Size(); kind == "tree"; {
		header, tail, _ := strings.Cut(rest, "\x00")
		if len(tail) < size {
			break
		}
		_, name, _ := strings.Cut(header, " ")
		entries[cmp.Or(name, "/")], rest = hex.EncodeToString([]byte(tail[:size])), tail[size:]
	}
	r.trees[id] = entries
	return entries, nil
}
