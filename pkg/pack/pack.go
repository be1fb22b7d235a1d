// Package pack loads the guard's rules: the built-in core pack, and the packs
// and settings in a project's .quellis folder.
//
// Most callers need [Root] and [Load]. Loading never fails: a broken file is
// listed in [Set.Problems], and everything else stays on.
package pack

import (
	"errors"
	"fmt"
	"strings"

	"example.com/crate/internal/config"
	"example.com/crate/internal/shell"
)

// Reading the core's TOML would take a third of a hook's time, so it is read
// ahead into core.go, which the linker lays out as plain data.
//go:generate go test -run TestCoreIsCurrent -update

// Schema names our own format of pack.
const Schema = "pack.v1"

// A Pack is one file of rules.
type Pack struct {
	// Path is the file's name, for messages.
	Path        string `toml:"-"`
	Schema      string `toml:"schema"`
	Description string `toml:"description"`
	// Lists are named lists, which a trigger's own lists take in as "@name".
	Lists    map[string][]string `toml:"lists"`
	Triggers []*Trigger          `toml:"trigger"`
	// Terms are pieces of pattern for all of the pack's gates.
	Terms    map[string]string `toml:"terms"`
	Gates    []Gate            `toml:"gate"`
	Runners  []Runner          `toml:"runner"`
	Source   Source            `toml:"source"`
	Programs []Program         `toml:"program"`
}

// A Program says how to read a command line: which options take a value, and
// what it runs or writes. docs/pack-format.md describes each key.
type Program = shell.Program

// errStopV1 is Parse's answer for a file that the stop hook reads by itself.
var errStopV1 = errors.New("a stop.v1 pack")

var errContract = errors.New("a contract belongs in " + Folder + "/contracts")

// Parse reads a pack.v1 or pretool.v1 pack from the file called name. It may
// return a pack along with an error: a pretool.v1 pack keeps its sound triggers,
// as it did in the tool that it was written for.
func Parse(name string, data []byte) (*Pack, error) {
	p := &Pack{Path: name}
	var err error
	if !strings.Contains(string(data), "schema_version") { // spares most files a second reading
		if err = config.Decode(name, data, p); err == nil && p.Schema == Schema {
			return p.finish()
		}
	}
	var head struct {
		Schema  string `toml:"schema"`
		Version string `toml:"schema_version"`
	}
	if err := config.Peek(name, data, &head); err != nil {
		return nil, err
	}
	switch schema := head.Schema + head.Version; {
	case schema == Schema:
		if err = config.Decode(name, data, p); err != nil {
			return nil, err
		}
		return p.finish()
	case schema == pretoolV1, schema == "" && strings.HasSuffix(name, "pretool-triggers.toml"):
		return parsePretoolV1(name, data)
	case schema == "stop.v1", schema == "" && strings.HasSuffix(name, "stop-triggers.toml"):
		return nil, errStopV1
	case schema == contractV1:
		return nil, fmt.Errorf("%s: %w", name, errContract)
	case schema == "" && err != nil && !strings.Contains(string(data), "match_regex"):
		return nil, err
	case schema == "":
		return nil, fmt.Errorf("%s: no schema; start the file with schema = %q", name, Schema)
	default:
		return nil, fmt.Errorf("%s: schema %q is not one that this version reads (%s, %s, stop.v1); upgrade Quellis or mend the name",
			name, schema, Schema, pretoolV1)
	}
}

// finish fills in lists and makes the checks that cost next to nothing.
// Patterns are compiled when they are needed, and by verify.
func (p *Pack) finish() (*Pack, error) {
	seen := map[string]bool{}
	for i, t := range p.Triggers {
		err := t.finish(p)
		if err == nil && seen[t.ID] {
			err = errors.New("its id is used twice")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: trigger %s: %w", p.Path, t.label(i), err)
		}
		seen[t.ID] = true
	}
	for i := range p.Programs {
		if err := p.Programs[i].Check(); err != nil {
			return nil, fmt.Errorf("%s: program %d: %w", p.Path, i+1, err)
		}
	}
	return p, nil
}

// verify makes the checks that finish leaves out.
func (p *Pack) verify() (problems []error) {
	for i, t := range p.Triggers {
		if err := t.verify(); err != nil {
			problems = append(problems, fmt.Errorf("%s: trigger %s: %w", p.Path, t.label(i), err))
		}
	}
	return problems
}
