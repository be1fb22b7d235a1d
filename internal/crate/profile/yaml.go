package profile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
)

// A yamlFile is ClawCrate's format. A list replaces the parent's, [] clears
// it, and a key that is left out inherits.
type yamlFile struct {
	Name        string  `yaml:"name"`
	Extends     string  `yaml:"extends"`
	DefaultMode runMode `yaml:"default_mode"`
	Filesystem  struct {
		Read  []string `yaml:"read"`
		Write []string `yaml:"write"`
		Deny  []string `yaml:"deny"`
	} `yaml:"filesystem"`
	Network     *yamlNetwork `yaml:"network"`
	Environment struct {
		Scrub       []string `yaml:"scrub"`
		Passthrough []string `yaml:"passthrough"`
	} `yaml:"environment"`
	Resources struct {
		CPUSeconds  limit `yaml:"max_cpu_seconds"`
		MemoryMB    limit `yaml:"max_memory_mb"`
		OpenFiles   limit `yaml:"max_open_files"`
		Processes   limit `yaml:"max_processes"`
		OutputBytes limit `yaml:"max_output_bytes"`
	} `yaml:"resources"`
}

type yamlNetwork struct {
	Mode           networkMode `yaml:"mode"`
	AllowedDomains []string    `yaml:"allowed_domains"`
}

// UnmarshalText reads the short form, a mode alone.
func (n *yamlNetwork) UnmarshalText(text []byte) error { return n.Mode.UnmarshalText(text) }

func (l *limit) UnmarshalYAML(node *yaml.Node) error {
	var n int64
	if node.ShortTag() == "!!int" {
		_ = node.Decode(&n) // what doesn't fit stays 0
	}
	if err := l.UnmarshalTOML(n); err != nil {
		return fmt.Errorf("line %d: %w", node.Line, err)
	}
	return nil
}

func parseYAML(path string, data []byte) (layer, error) {
	var root yaml.Node
	dec := yaml.NewDecoder(bytes.NewReader(data))
	err := dec.Decode(&root)
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: the profile is empty", path)
	}
	for err == nil {
		var next yaml.Node
		if err = dec.Decode(&next); err == nil && next.Content[0].ShortTag() != "!!null" {
			err = fmt.Errorf("line %d: a second document; keep one profile in a file", next.Line)
		}
	}
	f := new(yamlFile)
	if errors.Is(err, io.EOF) {
		if err = checkYAML(root.Content[0], reflect.TypeFor[yamlFile](), "a profile"); err == nil {
			err = root.Decode(f)
		}
	}
	if err == nil {
		return f, nil
	}
	text := strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " ")
	if strings.Contains(text, "cannot start any token") || strings.Contains(text, "expected alphabetic") {
		text += "; indent with spaces, and put a value that starts with * in quotes"
	}
	if rest, ok := strings.CutPrefix(text, "line "); ok {
		return nil, fmt.Errorf("%s:%s", path, rest)
	}
	return nil, fmt.Errorf("%s: %s", path, text)
}

// checkYAML refuses, by line, whatever the decoder would drop, misread or
// report in Go's terms. It lowers the case of keys. t bounds its depth, so no
// alias can make it loop.
func checkYAML(node *yaml.Node, t reflect.Type, name string) error {
	line := node.Line
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
		if node.Kind == yaml.ScalarNode {
			t = reflect.TypeFor[string]()
		}
	}
	switch {
	case node.ShortTag() == "!!null":
		return nil
	case t.Kind() == reflect.Struct:
		if node.Kind != yaml.MappingNode {
			return fmt.Errorf("line %d: %s takes keys, as in \"key: value\"", line, name)
		}
		return checkYAMLKeys(node, t)
	case t.Kind() == reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			return fmt.Errorf("line %d: %s takes a list, as in [a, b]", line, name)
		}
		for _, item := range node.Content {
			if item.ShortTag() == "!!null" || cmp.Or(item.Alias, item).Kind != yaml.ScalarNode {
				return fmt.Errorf("line %d: an entry of %s is not text; put it in quotes, as in \"~\"", item.Line, name)
			}
		}
	case node.Kind != yaml.ScalarNode:
		return fmt.Errorf("line %d: %s takes a single value", line, name)
	}
	return nil
}

func checkYAMLKeys(node *yaml.Node, t reflect.Type) error {
	seen := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		field, err := text.Field(t, "yaml", key.Value)
		if err != nil {
			return fmt.Errorf("line %d: %w", key.Line, err)
		}
		key.Value = strings.ToLower(key.Value)
		if seen[key.Value] || key.ShortTag() != "!!str" || key.Alias != nil {
			return fmt.Errorf("line %d: give %q once, as a plain key", key.Line, key.Value)
		}
		seen[key.Value] = true
		if err := checkYAML(node.Content[i+1], field, key.Value); err != nil {
			return err
		}
	}
	return nil
}

func (f *yamlFile) parent() string { return strings.TrimSpace(f.Extends) }

func (f *yamlFile) apply(p *Profile) error {
	p.Name = cmp.Or(f.Name, p.Name)
	p.Mode = cmp.Or(plan.Mode(f.DefaultMode), p.Mode)

	replaceList(&p.Read, f.Filesystem.Read)
	replaceList(&p.Write, f.Filesystem.Write)
	replaceList(&p.Deny, f.Filesystem.Deny)

	if n := f.Network; n != nil {
		p.Network = plan.Network{Mode: plan.NetworkMode(n.Mode), Hosts: n.AllowedDomains}
		if (p.Network.Mode == plan.Filtered) != (len(n.AllowedDomains) > 0) {
			return errors.New("network: the mode filtered and allowed_domains go together, as in {mode: filtered, allowed_domains: [example.com]}")
		}
	}

	replaceList(&p.Environment.Remove, f.Environment.Scrub)
	replaceList(&p.Environment.Keep, f.Environment.Passthrough)
	if f.Environment.Scrub != nil {
		p.Environment.KeepSecrets = len(f.Environment.Scrub) == 0
	}

	r := f.Resources
	r.CPUSeconds.replace(&p.Limits.CPUSeconds)
	r.CPUSeconds.replace(&p.Limits.WallSeconds)
	r.MemoryMB.replace(&p.Limits.MemoryMB)
	r.OpenFiles.replace(&p.Limits.OpenFiles)
	r.Processes.replace(&p.Limits.Processes)
	r.OutputBytes.replace(&p.Limits.LogBytes)
	return nil
}

func replaceList(list *[]string, with []string) {
	if with != nil {
		*list = with
	}
}
