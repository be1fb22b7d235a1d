package prefix

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/config"
	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/shell"
)

// rulesSchema names this version of the rules file.
const rulesSchema = "agent.v1"

// unconfined stands in for a profile's name to let a command out of the sandbox.
const unconfined = "unconfined"

// rules is the user's agent.toml.
type rules struct {
	Schema string `toml:"schema"`
	// Profile is for whatever no rule names.
	Profile string `toml:"profile"`
	// Rules are for the agent's commands, Helpers for hooks and MCP servers.
	Rules   []rule `toml:"rule"`
	Helpers []rule `toml:"helper"`
}

type rule struct {
	// Commands each give the words that a command starts with.
	Commands []string `toml:"commands"`
	Profile  string   `toml:"profile"`
	// Options are the only ones that an unconfined command may add.
	Options []string `toml:"options"`
	// Env names variables that the command keeps.
	Env []string `toml:"env"`
	// Credentials are the kinds that the command may use, where the user has such a login.
	Credentials []string `toml:"credentials"`
}

func loadRules(path string) (*rules, error) {
	data, err := config.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parseRules(path, data)
}

func parseRules(path string, data []byte) (*rules, error) {
	r := rules{Profile: "build"}
	if err := config.Decode(path, data, &r); err != nil {
		return nil, err
	}
	if r.Schema != "" && r.Schema != rulesSchema {
		return nil, fmt.Errorf("%s: this version reads %s, not %q", config.Place(path, data, "schema"), rulesSchema, r.Schema)
	}
	if r.Profile == "" || r.Profile == unconfined {
		return nil, fmt.Errorf("%s: the default profile cannot be %q; name one such as build", config.Place(path, data, "profile"), r.Profile)
	}
	for _, each := range r.all() {
		if each.Profile == "" || len(each.Commands) == 0 || slices.ContainsFunc(each.Commands, func(c string) bool { return strings.TrimSpace(c) == "" }) {
			return nil, fmt.Errorf("%s: each rule needs a profile and commands that are not empty", path)
		}
		for _, kind := range each.Credentials {
			if err := credential.Check(kind); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
		// A file would be looked for in the agent's own folder.
		if strings.ContainsAny(each.Profile, "/.") {
			return nil, fmt.Errorf("%s: %q is not a profile's name; put the file in %s and name it without its ending",
				path, each.Profile, filepath.Join(filepath.Dir(path), "profiles"))
		}
	}
	return &r, nil
}

func (r *rules) all() []rule {
	return slices.Concat([]rule{{Commands: []string{"*"}, Profile: r.Profile}}, r.Rules, r.Helpers)
}

// A match is the rule for one command, and the words that follow the rule's own.
type match struct {
	*rule
	named string
	rest  []string
}

// find returns the rule that names most of args; of equals, the first.
func find(list []rule, args []string) (best match) {
	longest := 0
	for i, r := range list {
		for _, command := range r.Commands {
			if words := strings.Fields(command); len(words) > longest && len(words) <= len(args) && slices.Equal(words, args[:len(words)]) {
				longest, best = len(words), match{&list[i], command, args[len(words):]}
			}
		}
	}
	return best
}

// A choice is what the rules say about a command line.
type choice struct {
	// rules all apply: the line gets what every one of them allows.
	rules []*rule
	// steps is nil unless the line is plain.
	steps []step
	// missed is a rule's command whose profile the rest of the line takes away.
	missed string
}

// choose is strict about what earns a rule and lax about what is held to one:
// "env X=1 ./curl" never gains by a rule for curl, but is bound by it.
func (r *rules) choose(command string) choice {
	c := choice{steps: plainSteps(command)}
	fallback := &rule{Profile: r.Profile}
	add := func(found *rule) {
		if !slices.Contains(c.rules, found) {
			c.rules = append(c.rules, found)
		}
	}
	for _, s := range c.steps {
		if m := find(r.Rules, s.args); m.rule != nil {
			add(m.rule)
		} else if !s.neutral() {
			add(fallback)
		}
	}
	if len(c.rules) == 0 {
		add(fallback)
	}
	commands, _ := shell.Parse(command, "/")
	for _, cmd := range commands {
		name := []string{cmd.Name()}
		for _, args := range [][]string{cmd.Args, slices.Concat(name, cmd.Args[1:]), slices.Concat(name, cmd.Operands())} {
			if m := find(r.Rules, args); m.rule != nil {
				add(m.rule)
				c.missed = m.named
				break
			}
		}
	}
	if len(c.profiles()) == 1 {
		c.missed = ""
	}
	return c
}

func (c choice) profiles() (names []string) {
	for _, r := range c.rules {
		names = append(names, r.Profile)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
