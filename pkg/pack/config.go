package pack

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/config"
	"example.com/crate/internal/text"
)

// ConfigSchema names the format of config.toml, which need not state it.
const ConfigSchema = "config.v1"

// An Intensity says how many rules are on.
type Intensity string

// The intensities.
const (
	Chill    Intensity = "chill" // only the non-negotiables
	Standard Intensity = "standard"
	Strict   Intensity = "strict" // more wordings count as claims
)

// Config is a project's config.toml.
type Config struct {
	Intensity Intensity
	// Disable lists the triggers and gates that are off. An id may hold "*".
	Disable []string
	// Narrow limits triggers, by id.
	Narrow map[string]Narrowing
}

// A Narrowing limits where a trigger applies.
type Narrowing struct {
	// Paths, if given, are the only files that it applies to.
	Paths          []string `toml:"paths"`
	ExceptPaths    []string `toml:"except_paths"`
	ExceptCommands []string `toml:"except_commands"`
}

// On reports whether the trigger or gate with this id and type is switched on.
func (c Config) On(id string, t Type) bool {
	if c.Intensity == Chill && t != NonNegotiable {
		return false
	}
	return !slices.ContainsFunc(c.Disable, func(glob string) bool { return idMatches(glob, id) })
}

func idMatches(glob, id string) bool {
	return glob == id || doublestar.MatchUnvalidated(glob, id)
}

// parseConfig gives the defaults along with any error: a typo switches nothing off.
func parseConfig(name string, data []byte) (Config, error) {
	// The first Quellis documented these, and acted on the intensity alone.
	type architect struct {
		Intensity      string `toml:"intensity"`
		Version        string `toml:"schema_version"`
		Checkpoint     any    `toml:"checkpoint_minutes"`
		Stack          any    `toml:"primary_stack"`
		NonNegotiables any    `toml:"non_negotiables"`
	}
	var file struct {
		Schema    string               `toml:"schema"`
		Intensity string               `toml:"intensity"`
		Disable   []string             `toml:"disable"`
		Narrow    map[string]Narrowing `toml:"narrow"`
		Version   string               `toml:"schema_version"`
		Architect architect            `toml:"architect"`
	}
	c := Config{Intensity: Standard}
	err := config.Decode(name, data, &file)
	if file.Schema != "" && file.Schema != ConfigSchema {
		return c, fmt.Errorf("%s: schema %q is not %s; upgrade Quellis or mend the name", name, file.Schema, ConfigSchema)
	}
	if err != nil {
		return c, err
	}
	for id, n := range file.Narrow {
		if err := verifyGlobs(slices.Concat(n.Paths, n.ExceptPaths, n.ExceptCommands)); err != nil {
			return c, fmt.Errorf("%s: narrow.%q: %w", name, id, err)
		}
	}
	c.Disable, c.Narrow = file.Disable, file.Narrow
	word, old := strings.ToLower(strings.TrimSpace(file.Intensity)), strings.ToLower(strings.TrimSpace(file.Architect.Intensity))
	if word != "" && old != "" && word != old {
		return c, fmt.Errorf("%s: intensity is set twice, to %q and %q; keep one", name, word, old)
	}
	switch level := Intensity(max(word, old)); level {
	case Chill, Standard, Strict:
		c.Intensity = level
	case "":
	default:
		return c, fmt.Errorf("%s: intensity %q is not chill, standard or strict, so standard applies", config.Place(name, data, "intensity"), level)
	}
	return c, nil
}

// unknownIDs reports the ids that name nothing, and so do nothing.
func (c Config) unknownIDs(name string, ids []string) (problems []error) {
	for _, glob := range slices.Concat(c.Disable, slices.Sorted(maps.Keys(c.Narrow))) {
		if !slices.ContainsFunc(ids, func(id string) bool { return idMatches(glob, id) }) {
			problems = append(problems, fmt.Errorf("%s: no trigger has the id %q; did you mean %q?", name, glob, text.Nearest(glob, ids)))
		}
	}
	return problems
}

// narrow returns t with the project's limits as further exceptions.
func (c Config) narrow(t *Trigger) *Trigger {
	for glob, n := range c.Narrow {
		if !idMatches(glob, t.ID) {
			continue
		}
		narrowed := *t
		narrowed.Except = slices.Clone(t.Except)
		if len(n.Paths) > 0 {
			narrowed.Except = append(narrowed.Except, Condition{Not: &Condition{Paths: n.Paths}})
		}
		if len(n.ExceptPaths) > 0 {
			narrowed.Except = append(narrowed.Except, Condition{Paths: n.ExceptPaths})
		}
		if len(n.ExceptCommands) > 0 {
			narrowed.Except = append(narrowed.Except, Condition{Commands: n.ExceptCommands})
		}
		t = &narrowed
	}
	return t
}
