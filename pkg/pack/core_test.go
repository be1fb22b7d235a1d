package pack

import (
	"bytes"
	"flag"
	"fmt"
	"go/format"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite core.go from core/triggers.toml")

// TestCoreIsCurrent also generates core.go, under -update.
func TestCoreIsCurrent(t *testing.T) {
	data, err := os.ReadFile("core/triggers.toml")
	if err != nil {
		t.Fatal(err)
	}
	p, err := Parse("core/triggers.toml", data)
	if err != nil {
		t.Fatal(err)
	}
	if problems := p.verify(); problems != nil {
		t.Fatal(problems)
	}
	for _, trigger := range p.Triggers {
		trigger.Examples = nil
	}
	want, err := format.Source([]byte("// Code generated from core/triggers.toml by go generate. DO NOT EDIT.\n\npackage pack\n\n" +
		"var core = " + literal(reflect.ValueOf(p), true) + "\n"))
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile("core.go", want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if have, _ := os.ReadFile("core.go"); !bytes.Equal(have, want) {
		t.Error("core.go is out of date; run go generate ./pkg/pack")
	}
}

// literal spells v in Go. An element of a list goes without its type's name.
func literal(v reflect.Value, typed bool) string {
	name := ""
	if typed {
		name = strings.NewReplacer("*pack.Trigger", "*Trigger", "*pack.", "&", "pack.", "").Replace(v.Type().String())
	}
	var items []string
	switch v = reflect.Indirect(v); x := v.Interface().(type) {
	case Pattern:
		return fmt.Sprintf("Pattern{source: %#q}", x.source)
	case []string:
		return fmt.Sprintf("%#v", x)
	case map[string][]string:
		for _, key := range slices.Sorted(maps.Keys(x)) {
			items = append(items, fmt.Sprintf("%q: %s", key, strings.TrimPrefix(fmt.Sprintf("%#v", x[key]), "[]string")))
		}
	case string, Type, bool:
		return fmt.Sprintf("%#v", x)
	}
	if v.Kind() == reflect.Slice {
		for i := range v.Len() {
			items = append(items, literal(v.Index(i), false))
		}
	}
	if v.Kind() == reflect.Struct {
		for field, value := range v.Fields() {
			if !value.IsZero() {
				items = append(items, field.Name+": "+literal(value, true))
			}
		}
	}
	return name + "{\n" + strings.Join(items, ",\n") + ",\n}"
}
