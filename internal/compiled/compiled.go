// Package compiled turns built-in data into Go source. Parsing TOML would double
// a tool's start-up, while a Go literal is laid out by the linker.
//
// Only tests import it. A package has one test that reads its data and calls
// [Check], and a line that runs that test as its generator:
//
//	//go:generate go test -run TestCompiled -update
package compiled

import (
	"bytes"
	"flag"
	"fmt"
	"go/format"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the generated Go files")

// Check fails unless file declares the variable name with the given value. Under
// -update it writes the file. The source names the data, for the file's header.
func Check(t *testing.T, file, source, name string, value any) {
	t.Helper()
	// The package is the one that declares the value's type, as in []*pack.Trigger.
	pkg, _, _ := strings.Cut(strings.TrimLeft(reflect.TypeOf(value).String(), "[]*"), ".")
	const layout = "// Code generated from %s by go generate. DO NOT EDIT.\n\npackage %s\n\nvar %s = %s\n"
	want, err := format.Source(fmt.Appendf(nil, layout, source, pkg, name, literal(reflect.ValueOf(value), pkg, true)))
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(file, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, _ := os.ReadFile(file); !bytes.Equal(have, want) {
		t.Errorf("%s is out of date; run go generate ./...", file)
	}
}

// literal spells v as Go source in package pkg, without its empty fields. An
// element of a list or a map needs no type, and is not typed.
func literal(v reflect.Value, pkg string, typed bool) string {
	prefix := ""
	if typed {
		prefix = strings.ReplaceAll(v.Type().String(), pkg+".", "")
	}
	if v.Kind() == reflect.Pointer {
		prefix, v = strings.Replace(prefix, "*", "&", 1), v.Elem()
	}
	var items []string
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if !value.IsZero() {
				items = append(items, field.Name+": "+literal(value, pkg, true))
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			items = append(items, literal(v.Index(i), pkg, false))
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			items = append(items, literal(key, pkg, false)+": "+literal(value, pkg, false))
		}
		slices.Sort(items)
	default:
		return fmt.Sprintf("%#v", v)
	}
	const short = 100
	line := strings.Join(items, ", ")
	if len(line) < short || v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.String {
		return prefix + "{" + line + "}"
	}
	return prefix + "{\n" + strings.Join(items, ",\n") + ",\n}"
}
