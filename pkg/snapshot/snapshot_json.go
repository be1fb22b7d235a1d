package snapshot

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/tree"
)

// Schema names this version of a stored snapshot.
const Schema = "snapshot.v1"

type entryJSON struct {
	pathJSON
	statJSON
	Skipped    bool `json:"skipped,omitempty"`
	Unreadable bool `json:"unreadable,omitempty"`
}

// Write stores s as JSON. Of its options, only SkipIgnored is kept.
func (s *Snapshot) Write(w io.Writer) error {
	h := newHead(Schema, s.Root)
	h.SkipIgnored = s.options.SkipIgnored
	if s.top.state == unreadable {
		h.Unreadable = []string{"."}
	}
	return writeDocument(w, h, "entries", func(yield func(*entryJSON) bool) {
		var item entryJSON
		s.top.visit(nil, func(prefix []byte, in *folder, i int) bool {
			name, stat, holds := in.entry(i)
			item = entryJSON{newPathJSON(string(prefix) + name), newStatJSON(stat), holds.state == skipped, holds.state == unreadable}
			return yield(&item)
		})
	})
}

// Read reads what Write stored.
func Read(r io.Reader) (*Snapshot, error) {
	s := &Snapshot{top: &folder{}}
	b := builder{{folder: s.top}}
	h, err := readDocument(r, Schema, "entries", b.add)
	s.Root = unspell(h.Root, h.ExactRoot)
	if err == nil && !filepath.IsAbs(s.Root) {
		err = errors.New(`"root" is not an absolute path`)
	}
	if err != nil {
		return nil, fmt.Errorf("read the snapshot: %w", err)
	}
	for len(b) > 0 {
		b.pop()
	}
	s.options.SkipIgnored = h.SkipIgnored
	if len(h.Unreadable) > 0 {
		s.top.state = unreadable
	}
	return s, nil
}

// A builder holds the folders from the root down to the latest entry.
type builder []openFolder

type openFolder struct {
	*folder
	path  string
	names []string
}

func (b *builder) add(item entryJSON) error {
	path, err := item.pathJSON.decode()
	if err != nil {
		return err
	}
	stat, err := item.statJSON.decode()
	if err != nil {
		return fmt.Errorf("%.200s: %w", path, err)
	}
	dir, name := tree.Split(path)
	for len(*b) > strings.Count(path, "/")+1 {
		b.pop()
	}
	in := &(*b)[len(*b)-1]
	if in.path != dir || len(in.names) > 0 && in.names[len(in.names)-1] >= name {
		return fmt.Errorf("%.200s is out of order: entries go by name, each after its folder", path)
	}
	in.names, in.stats = append(in.names, name), append(in.stats, stat)
	if !stat.Mode.IsDir() {
		return nil
	}
	sub := &folder{}
	if item.Skipped {
		sub.state = skipped
	} else if item.Unreadable {
		sub.state = unreadable
	}
	if in.subs == nil {
		in.subs = map[int]*folder{}
	}
	in.subs[len(in.stats)-1] = sub
	*b = append(*b, openFolder{folder: sub, path: path})
	return nil
}

func (b *builder) pop() {
	last := (*b)[len(*b)-1]
	last.setNames(last.names)
	last.stats = slices.Clone(last.stats)
	*b = (*b)[:len(*b)-1]
}
