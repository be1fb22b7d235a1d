// Package config reads the TOML files that people write: profiles, packs and
// settings. An unknown key is an error, so that a typo never widens a sandbox
// or switches off a trigger.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"strings"

	"github.com/BurntSushi/toml"
	"golang.org/x/sys/unix"

	"example.com/crate/internal/text"
)

// The limits of one file.
const (
	MaxSize  = 1 << 20
	MaxDepth = 32
)

// ReadFile returns the content of a file of at most MaxSize bytes, less a byte
// order mark. It refuses anything but a regular file, so a FIFO cannot stall it.
func ReadFile(path string) ([]byte, error) {
	// An os.File would start the runtime's poller, which shows in start-up time.
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		return nil, fmt.Errorf("%s: not a regular file", path)
	}
	return ReadAll(path, descriptor(fd))
}

type descriptor int

func (d descriptor) Read(b []byte) (int, error) {
	n, err := unix.Read(int(d), b)
	if n == 0 && err == nil {
		err = io.EOF
	}
	return max(n, 0), err
}

// ReadAll is ReadFile for a stream, which errors call name.
func ReadAll(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(data) > MaxSize {
		return nil, fmt.Errorf("%s: larger than the limit of 1 MiB", name)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

// DecodeFile reads the file at path into v as Decode does.
func DecodeFile(path string, v any) error {
	data, err := ReadFile(path)
	if err != nil {
		return err
	}
	return Decode(path, data, v)
}

// Decode fills v, a pointer to a struct with toml tags, from data. An error is
// one line that starts with name and, where there is one, the line number.
func Decode(name string, data []byte, v any) error {
	meta, err := decode(name, data, v)
	if err != nil {
		return err
	}
	for _, key := range meta.Undecoded() {
		t := reflect.TypeOf(v)
		for i, part := range key {
			if t, err = text.Field(t, "toml", part); err != nil {
				return fmt.Errorf("%s: %w", Place(name, data, key[:i+1]...), err)
			}
		}
	}
	return checkCase(name, data, meta, reflect.TypeOf(v))
}

// Peek is Decode for a v that holds only some keys, such as a schema's name.
func Peek(name string, data []byte, v any) error {
	_, err := decode(name, data, v)
	return err
}

func decode(name string, data []byte, v any) (toml.MetaData, error) {
	if bytes.IndexByte(data, 0) >= 0 {
		return toml.MetaData{}, fmt.Errorf("%s: not UTF-8 text; save it as UTF-8", name)
	}
	if line := tooDeep(data); line > 0 {
		return toml.MetaData{}, fmt.Errorf("%s:%d: nested deeper than the limit of %d", name, line, MaxDepth)
	}
	meta, err := toml.Decode(string(data), v)
	var syntax toml.ParseError
	if errors.As(err, &syntax) {
		return meta, fmt.Errorf("%s:%d: %s", name, syntax.Position.Line, syntax.Message)
	}
	if err != nil {
		return meta, mismatch(name, err)
	}
	return meta, nil
}

// mismatch rewords the decoder's error for a value of the wrong type, which it
// gives as text alone and in Go's terms.
func mismatch(name string, err error) error {
	var line int
	var key string
	if _, scan := fmt.Sscanf(err.Error(), "toml: line %d (last key %q)", &line, &key); scan != nil {
		return fmt.Errorf("%s: %s", name, strings.TrimPrefix(err.Error(), "toml: "))
	}
	_, goType, _ := strings.Cut(err.Error(), "destination has type ")
	takes := map[string]string{
		"slice": `a list, as in ["a", "b"]`, "string": "a string in quotes", "boolean": "true or false", "integer": "a whole number", "": "a table",
	}[goType]
	return fmt.Errorf("%s:%d: %s takes %s", name, line, key, cmp.Or(takes, "a "+goType))
}

// checkCase refuses two spellings of one field: the decoder ignores letter
// case, and would keep either value at random.
func checkCase(name string, data []byte, meta toml.MetaData, root reflect.Type) error {
	for _, key := range meta.Keys() {
		if last := key[len(key)-1]; strings.ToLower(last) != last {
			return findTwins(name, data, meta, root)
		}
	}
	return nil
}

func findTwins(name string, data []byte, meta toml.MetaData, root reflect.Type) error {
	spelling := map[string]string{}
	for _, key := range meta.Keys() {
		t, last := root, key[len(key)-1]
		for _, part := range key[:len(key)-1] {
			if inner, err := text.Field(t, "toml", part); err == nil {
				t = inner
			}
		}
		if t.Kind() == reflect.Map {
			continue
		}
		folded := key[:len(key)-1].String() + "." + strings.ToLower(last)
		if other, ok := spelling[folded]; ok && other != last {
			return fmt.Errorf("%s: %q repeats %q; keep one", Place(name, data, key...), last, other)
		}
		spelling[folded] = last
	}
	return nil
}
