package stack

import (
	"flag"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/config"
)

var update = flag.Bool("update", false, "write compiled.go from data/")

func TestCompiledMatchesData(t *testing.T) {
	files, _ := filepath.Glob("data/*.toml")
	stacks := make([]Stack, len(files))
	for i, file := range files {
		stacks[i].Name = strings.TrimSuffix(filepath.Base(file), ".toml")
		if err := config.DecodeFile(file, &stacks[i]); err != nil {
			t.Fatal(err)
		}
	}
	if !*update {
		if !reflect.DeepEqual(stacks, All()) {
			t.Fatal("compiled.go is out of date; run go generate ./internal/crate/stack")
		}
		return
	}
	const head = "// Code generated from data/*.toml by go generate. DO NOT EDIT.\n\npackage stack\n\nvar compiled = "
	source, err := format.Source([]byte(head + literal(reflect.ValueOf(stacks))))
	if err == nil {
		err = os.WriteFile("compiled.go", source, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// literal writes v as Go source, without its empty fields.
func literal(v reflect.Value) string {
	var parts []string
	switch {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if !v.Field(i).IsZero() {
				parts = append(parts, v.Type().Field(i).Name+": "+literal(v.Field(i)))
			}
		}
		if v.Type() == reflect.TypeFor[Stack]() {
			return "{\n" + strings.Join(parts, ",\n") + ",\n}"
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		for i := range v.Len() {
			parts = append(parts, literal(v.Index(i))+",\n")
		}
		return strings.Replace(v.Type().String(), "stack.", "", 1) + "{\n" + strings.Join(parts, "") + "}"
	}
	return fmt.Sprintf("%#v", v)
}

func TestSeedsAreWellFormed(t *testing.T) {
	for _, s := range All() {
		for _, seed := range s.Seeds {
			invalid := slices.ContainsFunc(seed.Match, func(glob string) bool { return !doublestar.ValidatePattern(glob) })
			if invalid || len(seed.When) == 0 || !filepath.IsLocal(seed.To) || seed.Locked == (len(seed.Match) > 0) {
				t.Errorf("%s: bad seed %+v", s.Name, seed)
			}
		}
	}
}

func TestPaths(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"jdk-17", "jdk-21", "other"} {
		if err := os.Mkdir(home+"/"+name, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for name, value := range map[string]string{
		"CARGO_HOME": "", "GOPATH": "/one:/two", "GOMODCACHE": "", "LIST": "/a::relative:/b", "UNSET": "", "ODD": "/x/{a,b}/$HOME",
		"npm_config_cache": "", "NPM_CONFIG_CACHE": "/upper",
	} {
		t.Setenv(name, value)
	}
	for template, want := range map[string][]string{
		"$CARGO_HOME/{bin,env}": {home + "/.cargo/bin", home + "/.cargo/env"},
		"$GOMODCACHE":           {"/one/pkg/mod"},
		"$LIST":                 {"/a", "/b"},
		"$UNSET/bin":            nil,
		"$ODD/bin":              {"/x/{a,b}/$HOME/bin"},
		"$npm_config_cache/x":   {"/upper/x"},
		"~/jdk-*":               {home + "/jdk-17", home + "/jdk-21"},
	} {
		if got := slices.Sorted(slices.Values(NewExpander(home).Paths(template))); !slices.Equal(got, want) {
			t.Errorf("%s = %q, want %q", template, got, want)
		}
	}
	if got := NewExpander("").Paths("~/.ssh", "$CARGO_HOME/bin"); got != nil {
		t.Errorf("with no home: %q", got)
	}
}
