package match

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/config"
	"example.com/crate/internal/lex"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/quellis/pattern"
	"example.com/crate/internal/shell"
)

// addsDependency lists in s.Names the matching packages that are new to a package.json.
func addsDependency(globs []string, s *Subject) bool {
	if !isManifest(s.File) {
		return false
	}
	t := s.File.Texts()
	had := dependencies(t.Before)
	s.Names = nil
	for _, name := range slices.Concat(s.File.Dependencies, dependencies(t.After)) {
		if !slices.Contains(had, name) && !slices.Contains(s.Names, name) && anyGlob(globs, name) {
			s.Names = append(s.Names, name)
		}
	}
	return len(s.Names) > 0
}

func isManifest(f *change.File) bool { return f != nil && filepath.Base(f.Path) == "package.json" }

func dependencies(manifest string) (names []string) {
	var m struct{ Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]string }
	if json.Unmarshal([]byte(manifest), &m) == nil {
		for _, section := range []map[string]string{m.Dependencies, m.DevDependencies, m.PeerDependencies, m.OptionalDependencies} {
			names = append(names, slices.Sorted(maps.Keys(section))...)
		}
		return names
	}
	// Only a part of the text is known: take each "name": "version" in it.
	var last [2]lex.Token
	for t := range lex.Tokens(manifest, ".json") {
		isVersion := t.Kind == lex.String && t.Text != "" && (strings.ContainsAny(t.Text[:1], "^~*>0123456789") || t.Text == "latest")
		if isVersion && last[0].Kind == lex.String && last[1].Text == ":" {
			names = append(names, last[0].Text)
		}
		last = [2]lex.Token{last[1], t}
	}
	return names
}

// named reports whether documents name every new dependency, and drops those
// that they do name from s.Names.
func (x *Context) named(globs []string, s *Subject) bool {
	if len(s.Names) == 0 {
		return false
	}
	strike := func(document string) {
		document = strings.ToLower(document)
		s.Names = slices.DeleteFunc(s.Names, func(name string) bool { return mentions(document, name) })
	}
	for _, f := range x.Files {
		if slices.ContainsFunc(globs, PlaceOf(f.Path, x.Root).matches) {
			strike(f.Texts().After)
		}
	}
	// The usual places first: in a large tree the search of the whole may be cut short.
	for _, dir := range []string{x.Root + "/docs", x.Root + "/doc", filepath.Dir(s.File.Path), x.Root} {
		var finder change.Finder
		if len(s.Names) == 0 {
			break
		}
		for _, path := range finder.Glob(dir, "**", doublestar.WithFilesOnly()) {
			if slices.ContainsFunc(globs, PlaceOf(path, x.Root).matches) {
				strike(finder.Read(path))
			}
		}
	}
	return len(s.Names) == 0
}

// mentions finds a package as prose would name it: "NextAuth.js" for next-auth,
// "Clerk" for @clerk/nextjs.
func mentions(document, name string) bool {
	scope, _, _ := strings.Cut(strings.TrimPrefix(name, "@"), "/")
	spellings := []string{name, strings.ReplaceAll(name, "-", ""), strings.ReplaceAll(name, "-", " ")}
	if !strings.Contains(name[len(scope):], "auth") && !strings.Contains(name[len(scope):], "jwt") && scope != "auth" {
		spellings = append(spellings, scope)
	}
	for field := range strings.FieldsFuncSeq(document, func(r rune) bool { return strings.ContainsRune(" \t\n`'\"*_,.;:()[]", r) }) {
		if slices.Contains(spellings, field) || strings.HasPrefix(field, name+"@") {
			return true
		}
	}
	return strings.ContainsAny(name, "-./_") && (strings.Contains(document, name) || strings.Contains(document, spellings[2]))
}

// changesSetting reports whether a key of a JSON or TOML file gets another
// value. What can't be told counts as a change.
func changesSetting(keys []string, f *change.File) bool {
	t := f.Texts()
	before, _ := settings(t.Before, f.Ext())
	after, ok := settings(t.After, f.Ext())
	if !ok || f.Kind != change.Edited {
		return true
	}
	return slices.ContainsFunc(keys, func(key string) bool { return differs(strings.Split(key, "."), before, after) })
}

// settings reads a file whose shape is a client's, so no type describes it.
func settings(text, ext string) (tree map[string]any, ok bool) {
	switch {
	case strings.Contains(text, shell.Unknown) || strings.TrimSpace(text) == "":
		return nil, false
	case ext == ".toml":
		err := config.Peek("", []byte(text), &tree)
		return tree, err == nil
	}
	var bare strings.Builder // some clients' settings may hold comments
	for t := range lex.Tokens(text, ".c") {
		if t.Kind != lex.Comment {
			bare.WriteString(text[t.Start:t.End])
		}
	}
	err := json.Unmarshal([]byte(bare.String()), &tree)
	return tree, err == nil
}

func differs(key []string, before, after any) bool {
	if len(key) == 0 {
		return !reflect.DeepEqual(before, after)
	}
	a, _ := before.(map[string]any)
	b, _ := after.(map[string]any)
	for _, tree := range []map[string]any{a, b} {
		for name := range tree {
			if pattern.Word(key[0], name) && differs(key[1:], a[name], b[name]) {
				return true
			}
		}
	}
	return false
}
