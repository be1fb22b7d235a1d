// Package document reads and writes the JSON documents that the tools
// exchange. Reading is strict, so that a typo never widens a sandbox.
// A file is replaced in one step, so that a reader sees the old content or the
// new, never a part.
package document

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strconv"
	"strings"
)

// ErrEmpty means that the input ended before a document began.
var ErrEmpty = errors.New("the input is empty")

const byteOrderMark = "\ufeff"

// Read decodes one document of the given schema, such as "plan.v1", and of at
// most limit bytes into v. It returns as soon as the document ends; rest
// yields the bytes that follow.
func Read(r io.Reader, schema string, limit int64, v any) (rest io.Reader, err error) {
	buffered := bufio.NewReader(r)
	if mark, _ := buffered.Peek(len(byteOrderMark)); string(mark) == byteOrderMark {
		_, _ = buffered.Discard(len(mark))
	}
	limited := &io.LimitedReader{R: buffered, N: limit}
	dec := json.NewDecoder(limited)
	var raw json.RawMessage
	err = dec.Decode(&raw)
	var syntax *json.SyntaxError
	switch {
	case err == nil:
		return io.MultiReader(dec.Buffered(), buffered), decode(raw, schema, v)
	case errors.As(err, &syntax):
		seen, _ := io.ReadAll(dec.Buffered())
		return nil, fmt.Errorf("line %d: not a %s document in JSON: %w", lineAt(seen, syntax.Offset), schema, err)
	case limited.N == 0:
		return nil, fmt.Errorf("the document is larger than the limit of %d bytes", limit)
	case errors.Is(err, io.EOF):
		return nil, ErrEmpty
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the document is cut off")
	}
	return nil, err
}

// ReadFile decodes the file at path as Read does, and names it in errors.
func ReadFile(path, schema string, limit int64, v any) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if _, err := Read(f, schema, limit, v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// Write prints v as indented JSON and a line end.
func Write(w io.Writer, v any) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

func decode(raw []byte, schema string, v any) error {
	var head struct {
		Schema string `json:"schema"`
	}
	_ = json.Unmarshal(raw, &head) // any other shape has no schema
	if err := CheckSchema(head.Schema, schema); err != nil {
		return err
	}
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.DisallowUnknownFields()
	err := dec.Decode(v)
	if err == nil {
		return nil
	}
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &mismatch) {
		return fmt.Errorf("line %d: %q cannot be this %s; it takes %s",
			lineAt(raw, mismatch.Offset), mismatch.Field, mismatch.Value, kindOf(mismatch.Type))
	}
	// The decoder names neither the place of an unknown key nor its neighbours.
	dec = json.NewDecoder(bytes.NewReader(raw))
	if unknown := findUnknownKey(dec, reflect.TypeOf(v)); unknown != nil {
		return fmt.Errorf("line %d: %w", lineAt(raw, dec.InputOffset()), unknown)
	}
	return err
}

// CheckSchema refuses, by name, any schema but the one wanted.
func CheckSchema(got, want string) error {
	if got == want {
		return nil
	}
	if got == "" {
		return fmt.Errorf(`not a %s document: it has no "schema"`, want)
	}
	gotName, gotMajor := splitSchema(got)
	if name, major := splitSchema(want); gotName == name && gotMajor > major {
		return fmt.Errorf("%s is newer than this program, which reads %s; upgrade it", got, want)
	}
	return fmt.Errorf("not a %s document: its schema is %.80q", want, got)
}

func splitSchema(schema string) (name string, major int) {
	name, version, _ := strings.Cut(schema, ".v")
	major, _ = strconv.Atoi(version)
	return name, major
}

func lineAt(data []byte, offset int64) int {
	return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n"))
}
