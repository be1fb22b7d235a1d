package snapshot

import (
	"cmp"
	"fmt"
	"io"
)

// DiffSchema names this version of fs-diff.json.
const DiffSchema = "fs-diff.v1"

type changeJSON struct {
	pathJSON
	Kind   Kind     `json:"kind"`
	Type   string   `json:"type"`
	Before statJSON `json:"before,omitzero"`
	After  statJSON `json:"after,omitzero"`
}

// Write writes d as fs-diff.json.
func (d *Diff) Write(w io.Writer) error {
	h := newHead(DiffSchema, d.Root)
	for _, path := range d.Unreadable {
		readable, _ := spell(path)
		h.Unreadable = append(h.Unreadable, readable)
	}
	return writeDocument(w, h, "changes", func(yield func(*changeJSON) bool) {
		var item changeJSON
		for _, c := range d.Changes {
			item = changeJSON{newPathJSON(c.Path), c.Kind, c.Last().Type(), newStatJSON(c.Before), newStatJSON(c.After)}
			if !yield(&item) {
				return
			}
		}
	})
}

// Last is the entry's latest state: After, unless it was deleted.
func (c Change) Last() Stat { return cmp.Or(c.After, c.Before) }

// ReadDiff reads fs-diff.json. A change needs only its path and kind; without
// more, it is taken to be a file's.
func ReadDiff(r io.Reader) (*Diff, error) {
	d := &Diff{}
	h, err := readDocument(r, DiffSchema, "changes", func(item changeJSON) error {
		c, err := item.change()
		d.Changes = append(d.Changes, c)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the diff: %w", err)
	}
	d.Root, d.Unreadable = unspell(h.Root, h.ExactRoot), h.Unreadable
	return d, nil
}

func (item changeJSON) change() (c Change, err error) {
	c.Path = item.Path
	if c.Path != "." || item.Kind != Modified || item.Type != "folder" {
		c.Path, err = item.decode()
	}
	if err != nil {
		return c, err
	}
	c.Kind = item.Kind
	if c.Kind != Created && c.Kind != Modified && c.Kind != Deleted {
		return c, fmt.Errorf("%.200s: kind %.20q is not created, modified or deleted", c.Path, c.Kind)
	}
	bare := statJSON{Type: cmp.Or(item.Type, "file"), Mode: "0644"}
	if c.Kind != Created {
		c.Before, err = cmp.Or(item.Before, bare).decode()
	}
	if c.Kind != Deleted && err == nil {
		c.After, err = cmp.Or(item.After, bare).decode()
	}
	if err != nil {
		return c, fmt.Errorf("%.200s: %w", c.Path, err)
	}
	return c, nil
}
