package stack

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/compiled"
	"example.com/crate/internal/config"
)

func TestCompiledMatchesData(t *testing.T) {
	files, _ := filepath.Glob("data/*.toml")
	read := make([]Stack, len(files))
	for i, file := range files {
		read[i].Name = strings.TrimSuffix(filepath.Base(file), ".toml")
		if err := config.DecodeFile(file, &read[i]); err != nil {
			t.Fatal(err)
		}
	}
	compiled.Check(t, "compiled.go", "data/*.toml", "stacks", read)

	var all FolderNames
	for _, s := range read {
		for field, names := range reflect.ValueOf(s.Folders).Fields() {
			joined := reflect.ValueOf(&all).Elem().FieldByIndex(field.Index)
			joined.Set(reflect.AppendSlice(joined, names))
		}
	}
	compiled.Check(t, "folders.go", "data/*.toml", "Folders", all)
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

// UnmarshalTOML reads the table. Only the generator parses the data.
func (v *Vars) UnmarshalTOML(value any) error {
	table, _ := value.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(table)) {
		template, ok := table[name].(string)
		if !ok {
			return fmt.Errorf("%s takes a string", name)
		}
		*v = append(*v, Var{name, template})
	}
	return nil
}
