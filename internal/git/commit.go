package git

import (
	"encoding/hex"
	"strings"
)

// maxParsed bounds one commit or tree, and also the trees that are remembered.
const maxParsed = 32 << 20

// A Commit is what a walk through history needs of one.
type Commit struct {
	Tree    string
	Parents []string
}

// A TreeEntry is what a path names in a commit. The zero value means nothing.
type TreeEntry struct {
	// Mode is in octal, as a tree has it: 100644, 100755, 120000 for a link, 40000 for a folder.
	Mode string
	ID   string
}

const folderMode = "40000"

// Commit reads a commit. A tag counts as one with no tree, whose parent is what it names.
func (o *Objects) Commit(id string) (Commit, error) {
	c, known := o.commits[id]
	if known {
		return c, nil
	}
	kind, data, err := o.Read(id, maxParsed)
	if err != nil || kind != "commit" && kind != "tag" {
		return c, err
	}
	header, _, _ := strings.Cut(string(data), "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			c.Tree = strings.Clone(value)
		case "parent", "object":
			c.Parents = append(c.Parents, strings.Clone(value))
		}
	}
	o.commits[id] = c
	return c, nil
}

// Lookup finds a relative path in a commit. Only without an error does the zero
// entry mean that the commit lacks the path.
func (o *Objects) Lookup(commit, path string) (TreeEntry, error) {
	c, err := o.Commit(commit)
	if err != nil {
		return TreeEntry{}, err
	}
	e := TreeEntry{folderMode, c.Tree}
	for name := range strings.SplitSeq(path, "/") {
		if e.Mode != folderMode {
			return TreeEntry{}, nil
		}
		tree, err := o.tree(e.ID)
		if err != nil {
			return TreeEntry{}, err
		}
		e = findEntry(tree, name, o.Format.Size())
	}
	return e, nil
}

// tree remembers what it reads, since commits share most of their trees.
func (o *Objects) tree(id string) (string, error) {
	if tree, known := o.trees[id]; known {
		return tree, nil
	}
	kind, data, err := o.Read(id, maxParsed)
	if err != nil {
		return "", err
	} else if kind != "tree" {
		return "", ErrMissing
	}
	o.treeBytes += len(data)
	if o.treeBytes > maxParsed {
		clear(o.trees)
		o.treeBytes = len(data)
	}
	o.trees[id] = string(data)
	return o.trees[id], nil
}

// findEntry reads a tree: for each entry "MODE NAME", a NUL and the raw id.
func findEntry(tree, name string, idSize int) TreeEntry {
	for {
		head, rest, ok := strings.Cut(tree, "\x00")
		if !ok || len(rest) < idSize {
			return TreeEntry{}
		}
		if mode, found, _ := strings.Cut(head, " "); found == name {
			return TreeEntry{mode, hex.EncodeToString([]byte(rest[:idSize]))}
		}
		tree = rest[idSize:]
	}
}
