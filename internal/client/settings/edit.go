package settings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A style is how a file lays out its entries. An empty one means a single line.
type style struct{ newline, indent string }

func styleOf(root *hujson.Value, data []byte) style {
	s := style{"\n", "  "}
	if bytes.Contains(data, []byte("\r\n")) {
		s.newline = "\r\n"
	}
	if starts := containerOf(root).starts; len(starts) > 0 {
		_, line := splitLastLine(starts[0].BeforeExtra)
		if len(line) == 0 {
			return style{}
		}
		s.indent = strings.TrimLeft(string(line), "\r\n")
	}
	return s
}

func (s style) line(depth int) string { return s.newline + strings.Repeat(s.indent, depth) }

// splitLastLine parts comments from the line break and indent that end extra.
func splitLastLine(extra hujson.Extra) (head, line hujson.Extra) {
	i := bytes.LastIndexByte(extra, '\n')
	if i < 0 || len(bytes.TrimSpace(extra[i:])) > 0 {
		return extra, nil
	}
	if i > 0 && extra[i-1] == '\r' {
		i--
	}
	return extra[:i], extra[i:]
}

// Append adds value to the array at keys, making what is missing on the way.
func (f *File) Append(value any, keys ...string) error {
	array, err := f.reach(keys, "[]")
	if err != nil {
		return err
	}
	return f.add(array, len(keys)+1, "", value)
}

// Set stores value under keys, making what is missing on the way.
func (f *File) Set(value string, keys ...string) error {
	last := len(keys) - 1
	object, err := f.reach(keys[:last], "{}")
	if err != nil {
		return err
	}
	if old := (Node{object}).Get(keys[last]); old.Exists() {
		old.v.Value = hujson.String(value)
		return nil
	}
	return f.add(object, len(keys), keys[last], value)
}

// Add stores value under a key at the top of the file, unless that has one.
func (f *File) Add(value any, key string) error {
	if f.Root.Get(key).Exists() {
		return nil
	}
	return f.add(f.Root.v, 1, key, value)
}

// reach returns the container at keys, which is of the same kind as empty.
func (f *File) reach(keys []string, empty string) (*hujson.Value, error) {
	node := f.Root
	for i, key := range keys {
		want := "{}"
		if i == len(keys)-1 {
			want = empty
		}
		if !node.Get(key).Exists() {
			if err := f.add(node.v, i+1, key, json.RawMessage(want)); err != nil {
				return nil, err
			}
		}
		node = node.Get(key)
		if byte(node.v.Value.Kind()) != want[0] {
			return nil, fmt.Errorf("%s: %q must be %c...%c; mend it and run this again",
				f.Path, strings.Join(keys[:i+1], "."), want[0], want[1])
		}
	}
	return node.v, nil
}

// add makes value the last entry of parent, laid out like its neighbours. A
// comment on the line of the entry before it stays on that line.
func (f *File) add(parent *hujson.Value, depth int, key string, value any) error {
	c, s := containerOf(parent), f.style
	line := s.line(depth)
	if len(c.starts) > 0 {
		_, neighbour := splitLastLine(c.starts[len(c.starts)-1].BeforeExtra)
		line = string(neighbour)
		if line == "" {
			s = style{}
		}
	}
	v, err := s.render(value, line)
	if err != nil {
		return err
	}
	if c.trailingComma() {
		v.AfterExtra = hujson.Extra{}
	}
	var before hujson.Extra
	if line != "" {
		before, *c.end = splitLastLine(*c.end)
		before = slices.Concat(before, []byte(line))
		if len(c.starts) == 0 && *c.end == nil {
			*c.end = hujson.Extra(s.line(depth - 1))
		}
	}
	switch t := parent.Value.(type) {
	case *hujson.Array:
		v.BeforeExtra = before
		t.Elements = append(t.Elements, v)
	case *hujson.Object:
		if line != "" {
			v.BeforeExtra = hujson.Extra(" ")
		}
		t.Members = append(t.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: before, Value: hujson.String(key)}, Value: v})
	}
	return nil
}

// render formats value for a place whose lines start with line.
func (s style) render(value any, line string) (hujson.Value, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", s.indent)
	if err := enc.Encode(value); err != nil {
		return hujson.Value{}, err
	}
	return hujson.Parse(bytes.ReplaceAll(bytes.TrimSpace(b.Bytes()), []byte("\n"), []byte(line)))
}

// Remove takes n out of the file, with each container that this leaves empty.
// Comments around it stay. Nodes obtained earlier are stale afterwards.
func (f *File) Remove(n Node) {
	for parent := range f.Root.v.All() {
		c := containerOf(parent)
		if c == nil || !slices.Contains(c.values, n.v) {
			continue
		}
		c.cut(slices.Index(c.values, n.v))
		if len(c.values) == 1 && c.end.IsStandard() {
			*c.end = nil
			f.Remove(Node{parent})
		}
		return
	}
}

// cut removes entry i and hands what preceded its line to whatever follows.
func (c *container) cut(i int) {
	head, line := splitLastLine(c.starts[i].BeforeExtra)
	if after := c.values[i].AfterExtra; !after.IsStandard() {
		head, line = slices.Concat(head, line, after), nil
	}
	next := c.end
	switch {
	case i+1 < len(c.starts):
		next = &c.starts[i+1].BeforeExtra
	case i > 0 && !c.trailingComma() && c.values[i-1].AfterExtra != nil:
		// Left on what is now the last entry, this would make a trailing comma.
		head = slices.Concat(c.values[i-1].AfterExtra, head)
		c.values[i-1].AfterExtra = nil
	case i > 0 && c.trailingComma() && c.values[i-1].AfterExtra == nil:
		c.values[i-1].AfterExtra = hujson.Extra{}
	}
	if !head.IsStandard() && !bytes.HasPrefix(bytes.TrimLeft(*next, "\r"), []byte("\n")) {
		head = slices.Concat(head, line) // a line comment needs its line end
	}
	*next = slices.Concat(head, *next)
	c.remove(i)
}
