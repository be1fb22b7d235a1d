package snapshot

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/crate/internal/document"
	"example.com/crate/internal/text"
	"example.com/crate/internal/tree"
)

// maxValue bounds one entry of a document, or one of its other members.
const maxValue = 16 << 20

// spell gives a path as JSON can carry it: itself if it is UTF-8, else a
// readable form and the exact bytes.
func spell(path string) (readable string, exact []byte) {
	if utf8.ValidString(path) {
		return path, nil
	}
	return text.Printable(path), []byte(path)
}

func unspell(readable string, exact []byte) string {
	if exact != nil {
		return string(exact)
	}
	return readable
}

type pathJSON struct {
	Path  string `json:"path"`
	Exact []byte `json:"path_base64,omitempty"`
}

func newPathJSON(path string) (p pathJSON) {
	p.Path, p.Exact = spell(path)
	return p
}

// decode refuses any path that could lead out of the root.
func (p pathJSON) decode() (string, error) {
	path := unspell(p.Path, p.Exact)
	if path == "." || !fs.ValidPath(strings.ToValidUTF8(path, "?")) || strings.Contains(path, "\x00") {
		return "", fmt.Errorf("%.200q is not a clean relative path", path)
	}
	if strings.Count(path, "/") > MaxDepth {
		return "", fmt.Errorf("a path is more than %d folders deep", MaxDepth)
	}
	return path, nil
}

// The large numbers are strings because jq and JavaScript would round them.
type statJSON struct {
	Type  string `json:"type"`
	Mode  string `json:"mode"`
	Size  int64  `json:"size"`
	Mtime int64  `json:"mtime_ns,string"`
	Ctime int64  `json:"ctime_ns,string"`
	Inode uint64 `json:"inode,string"`
}

var types = [...]struct {
	name string
	mode fs.FileMode
}{{"file", 0}, {"folder", fs.ModeDir}, {"symlink", fs.ModeSymlink}, {"special", fs.ModeIrregular}}

// Type is "file", "folder", "symlink" or "special".
func (s Stat) Type() string {
	for _, t := range types {
		if t.mode == s.Mode.Type() {
			return t.name
		}
	}
	return "special"
}

func newStatJSON(s Stat) statJSON {
	if !s.Exists {
		return statJSON{}
	}
	mode := strconv.FormatUint(uint64(tree.Perm(s.Mode))|0o10000, 8)[1:]
	return statJSON{s.Type(), mode, s.Size, s.Mtime, s.Ctime, s.Inode}
}

func (s statJSON) decode() (Stat, error) {
	perm, err := strconv.ParseUint(s.Mode, 8, 12)
	if err != nil {
		return Stat{}, fmt.Errorf("mode %.20q is not four octal digits", s.Mode)
	}
	for _, t := range types {
		if t.name == s.Type {
			return Stat{t.mode | tree.FromPerm(uint32(perm)), true, s.Size, s.Mtime, s.Ctime, s.Inode}, nil
		}
	}
	return Stat{}, fmt.Errorf("type %.20q is not file, folder, symlink or special", s.Type)
}

// head holds the members that come before a document's long list.
type head struct {
	Schema      string   `json:"schema"`
	Root        string   `json:"root"`
	ExactRoot   []byte   `json:"root_base64,omitempty"`
	SkipIgnored bool     `json:"skip_ignored,omitempty"`
	Unreadable  []string `json:"unreadable,omitempty"`
}

func newHead(schema, root string) head {
	h := head{Schema: schema}
	h.Root, h.ExactRoot = spell(root)
	return h
}

// writeDocument streams a document, one item of its list to a line.
func writeDocument[T any](w io.Writer, h head, list string, items iter.Seq[T]) error {
	out := bufio.NewWriter(w)
	var line bytes.Buffer
	enc := json.NewEncoder(&line)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(h); err != nil {
		return err
	}
	// A bufio.Writer keeps its first error for Flush.
	_, _ = fmt.Fprintf(out, `%s,"%s":[`, bytes.TrimSuffix(line.Bytes(), []byte("}\n")), list)
	separator := "\n"
	for item := range items {
		line.Reset()
		line.WriteString(separator)
		if err := enc.Encode(item); err != nil {
			return err
		}
		if _, err := out.Write(line.Bytes()[:line.Len()-1]); err != nil {
			return err
		}
		separator = ",\n"
	}
	_, _ = out.WriteString("\n]}\n")
	return out.Flush()
}

// readDocument streams a document, calling each for the items of its list.
// Members that it doesn't know are left for later versions to add. The schema may
// be missing, as it is after jq '{changes}': the list's name tells enough.
func readDocument[T any](r io.Reader, schema, list string, each func(T) error) (head, error) {
	in := bufio.NewReader(r)
	if mark, _ := in.Peek(3); string(mark) == "\ufeff" {
		_, _ = in.Discard(3)
	}
	doc := reader{limit: io.LimitedReader{R: in, N: maxValue}, schema: schema}
	doc.dec = json.NewDecoder(&doc.limit)
	err := doc.read(list, func() error {
		var item T
		if err := doc.dec.Decode(&item); err != nil {
			return err
		}
		return each(item)
	})
	switch {
	case err == nil:
	case doc.limit.N <= 0:
		err = fmt.Errorf("one value is larger than the limit of %d MiB", maxValue>>20)
	case doc.dec.InputOffset() == 0 && errors.Is(err, io.EOF):
		err = fmt.Errorf("it is empty, where a %s document should be", schema)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("it is cut off")
	case doc.head.Schema == "" && !doc.listed:
		err = fmt.Errorf("it is not a %s document: %w", schema, err)
	}
	return doc.head, err
}

type reader struct {
	dec    *json.Decoder
	limit  io.LimitedReader
	schema string
	head   head
	listed bool
}

func (d *reader) read(list string, item func() error) error {
	members := map[string]any{
		"schema": &d.head.Schema, "root": &d.head.Root, "root_base64": &d.head.ExactRoot,
		"skip_ignored": &d.head.SkipIgnored, "unreadable": &d.head.Unreadable,
	}
	err := d.within('{', func() error {
		token, err := d.dec.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string)
		if key == list {
			d.listed = true
			return d.within('[', item)
		}
		into, known := members[key]
		if !known {
			into = new(json.RawMessage)
		}
		if err := d.dec.Decode(into); err != nil || key != "schema" {
			return err
		}
		return document.CheckSchema(d.head.Schema, d.schema)
	})
	switch {
	case err != nil:
		return err
	case !d.listed:
		return fmt.Errorf("%q is missing", list)
	case d.dec.More():
		return errors.New("more text follows the document")
	}
	return nil
}

// within calls each for the members of an object or the items of an array.
func (d *reader) within(open json.Delim, each func() error) error {
	if token, err := d.dec.Token(); err != nil {
		return err
	} else if token != open {
		return fmt.Errorf("expected %q", open)
	}
	for d.dec.More() {
		if err := each(); err != nil {
			return err
		}
		d.limit.N = maxValue
	}
	_, err := d.dec.Token()
	return err
}
