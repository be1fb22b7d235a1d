package settings

import (
	"iter"

	"github.com/tailscale/hujson"
)

// A Node is a value in a file. The zero Node stands for one that is missing, and
// has no members.
type Node struct{ v *hujson.Value }

// Exists reports whether the value is there.
func (n Node) Exists() bool { return n.v != nil }

// Get follows keys through objects. Of two equal keys it takes the last, as the
// clients do.
func (n Node) Get(keys ...string) Node {
	for _, key := range keys {
		var found Node
		for name, member := range n.Members() {
			if name == key {
				found = member
			}
		}
		n = found
	}
	return n
}

// Members yields an object's keys and values.
func (n Node) Members() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		object, ok := n.value().(*hujson.Object)
		for i := 0; ok && i < len(object.Members); i++ {
			ok = yield(Node{&object.Members[i].Name}.String(), Node{&object.Members[i].Value})
		}
	}
}

// Items returns an array's values.
func (n Node) Items() (items []Node) {
	if array, ok := n.value().(*hujson.Array); ok {
		for i := range array.Elements {
			items = append(items, Node{&array.Elements[i]})
		}
	}
	return items
}

// String returns a string's text or another literal's JSON, and otherwise "".
func (n Node) String() string {
	literal, _ := n.value().(hujson.Literal)
	return literal.String()
}

func (n Node) value() hujson.ValueTrimmed {
	if n.v == nil {
		return nil
	}
	return n.v.Value
}

// A container is what objects and arrays have in common.
type container struct {
	starts []*hujson.Value // each entry's key, or an array's item
	values []*hujson.Value
	end    *hujson.Extra // what precedes the closing bracket
	remove func(i int)
}

func containerOf(v *hujson.Value) *container {
	var c container
	switch t := v.Value.(type) {
	case *hujson.Object:
		c.end, c.remove = &t.AfterExtra, func(i int) { t.Members = append(t.Members[:i], t.Members[i+1:]...) }
		for i := range t.Members {
			c.starts, c.values = append(c.starts, &t.Members[i].Name), append(c.values, &t.Members[i].Value)
		}
	case *hujson.Array:
		c.end, c.remove = &t.AfterExtra, func(i int) { t.Elements = append(t.Elements[:i], t.Elements[i+1:]...) }
		for i := range t.Elements {
			c.values = append(c.values, &t.Elements[i])
		}
		c.starts = c.values
	default:
		return nil
	}
	return &c
}

func (c *container) trailingComma() bool {
	return len(c.values) > 0 && c.values[len(c.values)-1].AfterExtra != nil
}
