package text

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Field returns the type of the value under key in a document that decodes
// into t, whose struct fields are named by the given tag. For a key that t
// lacks it returns an error that names the nearest valid one. Anything but a
// struct takes every key.
func Field(t reflect.Type, tag, key string) (reflect.Type, error) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Array {
		t = t.Elem()
	}
	if t.Kind() == reflect.Map {
		return t.Elem(), nil
	}
	if t.Kind() != reflect.Struct {
		return t, nil
	}
	fields := fieldsOf(t, tag)
	for name, field := range fields {
		if strings.EqualFold(name, key) { // as the decoders match
			return field, nil
		}
	}
	names := slices.Sorted(maps.Keys(fields))
	for _, name := range names {
		if _, ok := fieldsOf(fields[name], tag)[key]; ok {
			return nil, fmt.Errorf("unknown key %q; it belongs under %q", key, name)
		}
	}
	return nil, fmt.Errorf("unknown key %.80q; the nearest valid key is %q", key, Nearest(key, names))
}

func fieldsOf(t reflect.Type, tag string) map[string]reflect.Type {
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := map[string]reflect.Type{}
	for _, f := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(f.Tag.Get(tag), ",")
		switch {
		case !f.IsExported() || name == "-" || f.Anonymous && name == "":
		case name == "":
			fields[strings.ToLower(f.Name)] = f.Type
		default:
			fields[name] = f.Type
		}
	}
	return fields
}
