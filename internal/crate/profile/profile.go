// Package profile loads profiles: the four built in, a user's named ones, and
// files in TOML or in ClawCrate's YAML.
package profile

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/config"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
)

// The most profiles that one chain of extends may hold, and the most paths.
const (
	MaxChain = 16
	MaxPaths = 4096
)

//go:embed builtin/*.toml
var builtin embed.FS

// A Profile is a file merged with all that it extends. Its paths are as
// written: absolute, relative to the workspace, or starting with "~".
type Profile struct {
	Name string
	// File is empty for a built-in profile.
	File              string
	Mode              plan.Mode
	Read, Write, Deny []string
	WriteProtected    bool
	Debug             bool
	Network           plan.Network
	Environment       plan.Environment
	Credentials       []string
	Limits            plan.Limits
}

// A layer is one file.
type layer interface {
	// parent names the profile that it extends, or is "".
	parent() string
	// apply changes p, the parent, into the file's own profile.
	apply(p *Profile) error
}

// Dir returns the folder of the user's settings, or "" if there is none.
func Dir() string {
	if dir := paths.ConfigDir(); dir != "" {
		return filepath.Join(dir, "crate")
	}
	return ""
}

// Load returns the profile that ref names: a built-in one, one of the user's,
// or a file. A name never leads to a file in the workspace.
func Load(ref, workspace string) (*Profile, error) {
	l := loader{workspace: workspace}
	return l.load(ref, ".")
}

type loader struct {
	workspace string
	chain     []string
}

func (l *loader) load(ref, base string) (*Profile, error) {
	if data, err := builtin.ReadFile("builtin/" + strings.ToLower(ref) + ".toml"); err == nil {
		var f tomlFile
		p := &Profile{Name: strings.ToLower(ref), Mode: plan.Direct, Network: plan.Network{Mode: plan.None}}
		return p, cmp.Or(config.Decode(ref, data, &f), f.apply(p))
	}
	path, err := l.locate(ref, base)
	if err != nil {
		return nil, err
	}
	file, err := l.enter(path)
	if err != nil {
		return nil, err
	}
	own, err := parseFile(path)
	if err != nil {
		return nil, err
	}
	p := &Profile{Mode: plan.Direct}
	if parent := own.parent(); parent != "" {
		if p, err = l.load(parent, filepath.Dir(path)); errors.As(err, new(notFound)) {
			return nil, fmt.Errorf("%s: extends: %s", path, err.Error())
		} else if err != nil {
			return nil, err
		}
	}
	if err := own.apply(p); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	p.File, p.Name = file, cmp.Or(p.Name, stem(path))
	if err := cmp.Or(checkPaths(slices.Concat(p.Read, p.Write, p.Deny, p.Network.Sockets)), p.Network.Validate(), p.Environment.Validate()); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return p, nil
}

// enter adds path to the chain and returns its absolute form.
func (l *loader) enter(path string) (string, error) {
	file, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, _ := filepath.EvalSymlinks(file)
	resolved = cmp.Or(resolved, file)
	seen := slices.Contains(l.chain, resolved)
	l.chain = append(l.chain, resolved)
	if seen {
		return "", fmt.Errorf("extends forms a cycle: %s", strings.Join(l.chain, " -> "))
	}
	if len(l.chain) > MaxChain {
		return "", fmt.Errorf("%s: extends goes past the limit of %d profiles", l.chain[0], MaxChain)
	}
	return file, nil
}

type notFound string

func (e notFound) Error() string { return string(e) }

var extensions = []string{".toml", ".yaml", ".yml"}

func (l *loader) locate(ref, base string) (string, error) {
	switch {
	case filepath.IsAbs(ref):
		return ref, nil
	case strings.HasPrefix(ref, "~/") && paths.Home() != "":
		return filepath.Join(paths.Home(), ref[1:]), nil
	case strings.HasPrefix(ref, ".") || strings.Contains(ref, "/") || slices.Contains(extensions, strings.ToLower(filepath.Ext(ref))):
		return filepath.Join(base, ref), nil
	}
	names := []string{"safe", "build", "install", "open"}
	dir := filepath.Join(Dir(), "profiles")
	var entries []fs.DirEntry
	if filepath.IsAbs(dir) {
		entries, _ = os.ReadDir(dir)
	}
	for _, entry := range entries {
		if !slices.Contains(extensions, filepath.Ext(entry.Name())) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		names = append(names, stem(path))
		if stem(path) != ref {
			continue
		}
		if to := paths.NewResolver(l.workspace).Resolve(path); to.Tainted || paths.Within(to.Path, l.workspace) {
			return "", fmt.Errorf("the profile %s lies in the workspace, so it counts only when named by path: %s", ref, path)
		}
		return path, nil
	}
	return "", notFound(fmt.Sprintf("no profile %.80q; the nearest is %q (name a file by its path, as in ./profile.toml)",
		ref, text.Nearest(ref, names)))
}

func parseFile(path string) (layer, error) {
	data, err := read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notFound("the profile " + path + " does not exist")
	}
	if err != nil {
		return nil, err
	}
	return parse(path, data)
}

// read also takes a pipe that the caller opened, as a shell's <(...) is.
func read(path string) ([]byte, error) {
	if !strings.HasPrefix(path, "/dev/fd/") && path != "/dev/stdin" {
		return config.ReadFile(path)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return config.ReadAll(path, f)
}

func parse(path string, data []byte) (layer, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, fmt.Errorf("%s: the profile is empty", path)
	}
	if ext := strings.ToLower(filepath.Ext(path)); ext == ".yaml" || ext == ".yml" {
		return parseYAML(path, data)
	}
	return parseTOML(path, data)
}

func stem(path string) string {
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// word reads one of the allowed words, in any letter case.
func word[T ~string](text string, allowed ...T) (T, error) {
	w := T(strings.ToLower(strings.TrimSpace(text)))
	if slices.Contains(allowed, w) {
		return w, nil
	}
	return "", fmt.Errorf("unknown mode %.80q; use one of %v", text, allowed)
}

// checkPaths refuses what would quietly name another path than the one meant.
func checkPaths(paths []string) error {
	if len(paths) > MaxPaths {
		return fmt.Errorf("filesystem: more paths than the limit of %d; name their folders instead", MaxPaths)
	}
	for _, path := range paths {
		if path == "" {
			return errors.New(`filesystem: a path is empty; "." is the workspace`)
		}
		if strings.TrimSpace(path) != path {
			return fmt.Errorf("filesystem: %.200q starts or ends with a space; remove it", path)
		}
		if strings.HasPrefix(path, "$") || strings.HasPrefix(path, "~") && path != "~" && path[1] != '/' {
			return fmt.Errorf("filesystem: %.200q is not expanded; start a path with / or ~/, or give it relative to the workspace", path)
		}
	}
	return nil
}
