package shell

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"example.com/crate/internal/paths"
)

// state is what a subshell can't change for its parent.
type state struct {
	dir      string
	pushed   []string
	vars     map[string]string
	exported []string
}

// A scope is the state, and what a statement inherits from those around it.
type scope struct {
	*state
	args []string // $0, $1, ...
	base Command
	// source is the text of the script that the statement is in.
	source string
}

func home() string { return cmp.Or(os.Getenv("HOME"), "/"+Unknown) }

func newScope(dir string) scope {
	vars := map[string]string{"HOME": home(), "TMPDIR": "/tmp"}
	return scope{state: &state{dir: dir, vars: vars}}
}

func (w *walker) subshell(s scope) scope {
	w.spend(64 * len(s.vars))
	s.state = &state{s.dir, slices.Clip(s.pushed), maps.Clone(s.vars), slices.Clip(s.exported)}
	return s
}

func (s scope) abs(name string) string { return paths.From(s.dir, name) }

func (s scope) set(setting string) {
	name, value, _ := strings.Cut(setting, "=")
	s.vars[name] = value
}

func (s scope) lookup(name string) (string, bool) {
	if n, err := strconv.Atoi(name); err == nil && n >= 0 && n < len(s.args) {
		return s.args[n], true
	}
	switch {
	case name == "PWD":
		return s.dir, true
	case (name == "@" || name == "*") && len(s.args) > 0:
		return strings.Join(s.args[1:], " "), true
	}
	value, ok := s.vars[name]
	return value, ok
}
