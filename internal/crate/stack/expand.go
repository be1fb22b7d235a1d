package stack

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"example.com/crate/internal/tree"
)

// An Expander fills in templates. A template may start with "~" and hold
// $VARIABLES; a template for paths also {a,b} choices and a * in its last name.
// $OS_CACHE, $OS_CONFIG and $OS_DATA are the system's places for such files,
// and $BIN_name is where PATH has that program.
type Expander struct {
	home      string
	fromFiles map[string]string
	listings  map[string][]string
}

// NewExpander returns an Expander for a user's home folder, which may be "".
func NewExpander(home string) *Expander {
	return &Expander{home: home, fromFiles: map[string]string{}, listings: map[string][]string{}}
}

// AddDefaults makes variables of the lines "name=value" and "name: value" in one of a
// stack's DefaultsFiles. "store-dir = ~/x" gives $store_dir, with the home folder filled in.
func (e *Expander) AddDefaults(text string) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		i := strings.IndexAny(line, "=:")
		if i < 0 {
			continue
		}
		name := strings.ReplaceAll(strings.TrimSpace(line[:i]), "-", "_")
		value := strings.Trim(strings.TrimSpace(line[i+1:]), `"'`)
		for _, home := range []string{"~/", "${HOME}/"} {
			if rest, ok := strings.CutPrefix(value, home); ok && e.home != "" {
				value = e.home + "/" + rest
			}
		}
		e.fromFiles[name] = value
	}
}

// Value expands a template. It reports false if a variable has no value.
func (e *Expander) Value(template string) (string, bool) {
	ok := true
	prefix := ""
	if strings.HasPrefix(template, "~/") {
		prefix, template, ok = e.home, template[1:], e.home != ""
	}
	value := os.Expand(template, func(name string) string {
		value, found := e.variable(name)
		ok = ok && found
		return value
	})
	return prefix + value, ok
}

func (e *Expander) variable(name string) (string, bool) {
	if place, ok := strings.CutPrefix(name, "OS_"); ok {
		if runtime.GOOS != "darwin" {
			return e.variable("XDG_" + place + "_HOME")
		}
		switch place {
		case "CACHE":
			return e.Value("~/Library/Caches")
		case "CONFIG":
			return e.Value("~/Library/Application Support")
		}
		return e.Value("~/Library")
	}
	if program, ok := strings.CutPrefix(name, "BIN_"); ok {
		path, err := exec.LookPath(program)
		return path, err == nil
	}
	value := os.Getenv(name)
	if value == "" && strings.HasPrefix(name, "npm_") { // npm reads its variables in either case
		value = os.Getenv(strings.ToUpper(name))
	}
	if value == "" {
		value = e.fromFiles[name]
	}
	if name == "GOPATH" { // only the first of its folders is written to
		value, _, _ = strings.Cut(value, ":")
	}
	if value != "" {
		return value, true
	}
	for i := range stacks {
		for _, v := range stacks[i].Defaults {
			if v.Name == name {
				return e.Value(v.Template)
			}
		}
	}
	return "", false
}

// Paths expands templates into absolute paths, which need not exist. A
// template that is one variable may hold a list, as PATH does.
func (e *Expander) Paths(templates ...string) []string {
	var paths []string
	for _, template := range templates {
		paths = e.appendPaths(paths, template)
	}
	return paths
}

func (e *Expander) appendPaths(paths []string, template string) []string {
	if before, rest, ok := strings.Cut(template, "{"); ok {
		choices, after, _ := strings.Cut(rest, "}")
		for choice := range strings.SplitSeq(choices, ",") {
			paths = e.appendPaths(paths, before+choice+after)
		}
		return paths
	}
	value, ok := e.Value(template)
	switch {
	case !ok:
	case !strings.Contains(template, "/"):
		for path := range strings.SplitSeq(value, ":") {
			if filepath.IsAbs(path) {
				paths = append(paths, path)
			}
		}
	case !filepath.IsAbs(value):
	case strings.Contains(template, "*"):
		dir, pattern := filepath.Split(value)
		prefix, suffix, _ := strings.Cut(pattern, "*")
		for _, name := range e.List(dir) {
			if strings.HasPrefix(name, prefix) && strings.HasSuffix(name, suffix) {
				paths = append(paths, dir+name)
			}
		}
	default:
		paths = append(paths, value)
	}
	return paths
}

// List returns the names in a folder, reading it at most once.
func (e *Expander) List(dir string) []string {
	names, ok := e.listings[dir]
	if !ok {
		if d, err := tree.Open(dir); err == nil {
			_ = d.List(func(name []byte, _ bool) { names = append(names, string(name)) })
			d.Close()
		}
		e.listings[dir] = names
	}
	return names
}
