package transcript

import (
	"iter"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A value is JSON as it was written. Nearly all of a transcript is strings that
// no one looks at, and the libraries step through them a byte at a time, which
// takes three times as long. So a value skips from
// quote to quote, checks nothing, and decodes a string only when asked.
type value string

func (v value) is(first byte) bool { return len(v) > 0 && v[0] == first }

// str is "" for anything but a string.
func (v value) str() string {
	if len(v) < 2 || v[0] != '"' {
		return ""
	}
	if strings.IndexByte(string(v), '\\') < 0 {
		return string(v[1 : len(v)-1])
	}
	return gjson.Parse(string(v)).Str
}

func (v value) int() int {
	n, _ := strconv.Atoi(string(v)) // null is as good as zero
	return n
}

func (v value) bool() bool { return v == "true" }

// get follows keys into nested objects.
func (v value) get(keys ...string) value {
	for _, want := range keys {
		var found value
		for key, field := range v.fields() {
			if key == want {
				found = field
				break
			}
		}
		v = found
	}
	return v
}

// walk reads the object or array that v begins with, and returns its length.
// visit gets each key and the text from its value on. It returns the value's
// length if it found that out, else zero; so nothing nested is read twice.
func (v value) walk(visit func(key string, rest value) int) int {
	i := v.skip(1)
	for i < len(v) && v[i] != '}' && v[i] != ']' {
		key := ""
		if v[0] == '{' {
			keyEnd := v.stringEnd(i)
			key, i = string(v[i+1:max(i+1, keyEnd-1)]), v.skip(keyEnd)
		}
		if n := visit(key, v[i:]); n > 0 {
			i = v.skip(i + n)
		} else {
			i = v.skip(v.end(i))
		}
	}
	return min(i+1, len(v))
}

// first cuts v after the value that it begins with.
func (v value) first() value { return v[:v.end(0)] }

// fields yields an object's keys, as written, and values.
func (v value) fields() iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		for i := v.skip(1); v.is('{') && i < len(v) && v[i] == '"'; {
			keyEnd := v.stringEnd(i)
			start := v.skip(keyEnd)
			end := v.end(start)
			key := string(v[i+1 : max(i+1, keyEnd-1)])
			if !yield(key, v[start:end]) {
				return
			}
			i = v.skip(end)
		}
	}
}

// items yields an array's values.
func (v value) items() iter.Seq[value] {
	return func(yield func(value) bool) {
		for i := v.skip(1); v.is('[') && i < len(v) && v[i] != ']' && v[i] != '}'; {
			end := v.end(i)
			if !yield(v[i:end]) {
				return
			}
			i = v.skip(end)
		}
	}
}

// skip passes over spaces and separators.
func (v value) skip(i int) int {
	for i < len(v) && (v[i] == ',' || v[i] == ':' || v[i] <= ' ') {
		i++
	}
	return i
}

// end finds the end of the value that starts at i.
func (v value) end(i int) int {
	for depth := 0; i < len(v); {
		switch c := v[i]; {
		case c == '"':
			i = v.stringEnd(i)
		case c == '{' || c == '[':
			i, depth = i+1, depth+1
			continue
		case c == '}' || c == ']':
			if depth == 0 {
				return i
			}
			i, depth = i+1, depth-1
		case depth == 0 && (c == ',' || c <= ' '):
			return i
		default:
			i++
			continue
		}
		if depth == 0 {
			break
		}
	}
	return i
}

// stringEnd finds the end of the string whose opening quote is at i.
func (v value) stringEnd(i int) int {
	for i++; ; i++ {
		n := strings.IndexByte(string(v[i:]), '"')
		if n < 0 {
			return len(v)
		}
		i += n
		escapes := 0
		for v[i-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return i + 1
		}
	}
}

// text flattens content, which is a string or a list of blocks.
func (v value) text() string {
	if !v.is('[') {
		return v.str()
	}
	var parts []string
	for block := range v.items() {
		if text := block.get("text"); text != "" {
			parts = append(parts, text.str())
		}
	}
	return strings.Join(parts, "\n")
}
