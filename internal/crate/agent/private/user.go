// Package private gives a coding client a folder of its own for one workspace.
// The user's settings are carried in at each start, with a stand-in for the
// model's key; transcripts last, and all else that the agent left there is dropped.
// The user's own folder is only ever read.
package private

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/client"
	"example.com/crate/internal/crate/session/exposure"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
)

// User is what the user has set up for a client.
type User struct {
	client    *client.Client
	workspace string
	reach     exposure.Reach
	// dir is the user's own folder for the client.
	dir string
	// Args are the user's arguments, less those that name a file of settings.
	Args []string
	// files are those to carry in, and seen holds by name what the client will make of them.
	files []file
	seen  map[string]table
	// sources are the user's own files that settings or keys were looked for in.
	sources []string
}

// A file is one of the user's settings files, which need not exist.
type file struct {
	client.Settings
	content table
}

// Read reads the user's settings for a client that is to get args. writable is
// all that the agent can change.
func Read(c *client.Client, workspace string, writable, args []string) (*User, error) {
	u := &User{client: c, workspace: workspace, dir: c.UserFolder(), Args: args, seen: map[string]table{}}
	u.reach.Writable = writable
	if u.inReach(u.dir) {
		return nil, fmt.Errorf("%s keeps its settings in %s, where the agent could rewrite them; point %s outside the project and every --write grant", c.Title, u.dir, c.Agent.Variable)
	}
	for _, clash := range c.Agent.Clashes {
		flag, value, valued := strings.Cut(clash, " ")
		if values, _ := valuesOf(args, flag); valued && slices.Contains(values, value) || !valued && slices.Contains(args, flag) {
			return nil, fmt.Errorf("leave out %s: %s's own sandbox cannot start inside Crate's, which takes its place", clash, c.Title)
		}
	}
	for _, s := range c.Agent.Settings {
		names := []string{s.Name}
		if strings.Contains(s.Name, "*") {
			names = u.matching([]string{s.Name})
		}
		for _, s.Name = range names {
			content, err := u.readSettings(s)
			if err != nil {
				return nil, fmt.Errorf("%w; correct it, and start again", err)
			}
			u.files, u.seen[s.Name] = append(u.files, file{s, content}), content
		}
	}
	for _, f := range u.files {
		u.applyFlags(f)
	}
	return u, u.checkProjectKeys()
}

func (u *User) readSettings(s client.Settings) (table, error) {
	path := filepath.Join(u.dir, s.Name)
	if s.Elsewhere != "" && os.Getenv(u.client.Agent.Variable) == "" {
		path = filepath.Join(paths.Home(), strings.TrimPrefix(s.Elsewhere, "~"))
	}
	if s.Flag == "" {
		return u.readOwn(s.Name, path)
	}
	var values []string
	values, u.Args = valuesOf(u.Args, s.Flag)
	if len(values) == 0 {
		return table{}, nil
	}
	given := values[len(values)-1]
	if strings.HasPrefix(strings.TrimSpace(given), "{") {
		return decode(s.Name, s.Flag, []byte(given))
	}
	if !paths.Exists(given) {
		return nil, fmt.Errorf("%s names %s, which does not exist", s.Flag, given)
	}
	return u.readOwn(s.Name, given)
}

// readOwn reads a file that decides where the key goes, and what runs outside the sandbox.
func (u *User) readOwn(name, path string) (table, error) {
	if u.inReach(path) {
		return nil, fmt.Errorf("%s leads to where the agent could rewrite it, and so must lie outside the project and every --write grant", path)
	}
	u.sources = append(u.sources, path)
	return readFile(name, path)
}

func readFile(name, path string) (table, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if tree.Absent(err) {
		return table{}, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxSettings))
	if err != nil {
		return nil, err
	}
	return decode(name, path, data)
}

// applyFlags lays the chosen profile and the overrides over a copy of f.
func (u *User) applyFlags(f file) {
	if f.Overrides == nil && f.Profiles == nil {
		return
	}
	seen, _ := rewrite(f.content, strings.Clone).(table)
	profile, _ := seen["profile"].(string)
	if named, _ := valuesOf(u.Args, f.Profiles...); len(named) > 0 {
		profile = named[0]
	}
	inner, _ := get(seen, []string{"profiles", profile}).(table)
	beside, _ := rewrite(u.seen[profile+"."+f.Name], strings.Clone).(table)
	merge(seen, inner, true)
	merge(seen, beside, true)
	settings, _ := valuesOf(u.Args, f.Overrides...)
	for _, setting := range settings {
		override(seen, setting)
	}
	u.seen[f.Name] = seen
}

// valuesOf finds the values of any of the flags, and returns the other arguments too.
func valuesOf(args []string, flags ...string) (values, rest []string) {
	for i := 0; i < len(args); i++ {
		name, value, joined := strings.Cut(args[i], "=")
		switch {
		case args[i] == "--":
			return values, append(rest, args[i:]...)
		case !slices.Contains(flags, name) || !joined && i+1 == len(args):
			rest = append(rest, args[i])
		case joined:
			values = append(values, value)
		default:
			i++
			values = append(values, args[i])
		}
	}
	return values, rest
}

// matching lists the names in the user's folder that match a glob.
func (u *User) matching(globs []string) (names []string) {
	entries, _ := os.ReadDir(u.dir) // a new user has no folder
	for _, e := range entries {
		if matches(globs, e.Name()) {
			names = append(names, e.Name())
		}
	}
	return names
}

func matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := filepath.Match(glob, name)
		return matched
	})
}

// keys splits a dotted path, and fills in the keys that are in braces.
func (u *User) keys(path string) (keys []string) {
	for path != "" {
		var key string
		if inner, braced := strings.CutPrefix(path, "{"); braced {
			inner, path, _ = strings.Cut(inner, "}")
			key, path = u.workspace, strings.TrimPrefix(path, ".")
			if inner != "workspace" {
				key = u.first(inner)
			}
		} else {
			key, path, _ = strings.Cut(path, ".")
		}
		keys = append(keys, key)
	}
	return keys
}

// at gives what a place holds; see client.Agent.
func (u *User) at(place string) any {
	if variable, ok := strings.CutPrefix(place, "$"); ok {
		return os.Getenv(variable)
	}
	name, path, ok := strings.Cut(place, ":")
	if !ok {
		return nil
	}
	if _, read := u.seen[name]; !read {
		// The client can make nothing of a broken file either.
		if strings.HasPrefix(name, "./") {
			u.seen[name], _ = readFile(name, filepath.Join(u.workspace, name))
		} else {
			u.seen[name], _ = u.readOwn(name, filepath.Join(u.dir, name))
		}
	}
	return get(u.seen[name], u.keys(path))
}

func (u *User) first(places ...string) string {
	for _, place := range places {
		if value, _ := u.at(place).(string); strings.TrimSpace(value) != "" {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// Denied gives, as a profile's globs, the paths that the client's own rules keep it from reading.
func (u *User) Denied() (globs []string) {
	for _, place := range u.client.Agent.ReadRules {
		for _, rule := range stringsOf(u.at(place)) {
			glob, ok := strings.CutPrefix(strings.TrimSpace(rule), "Read(")
			glob = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(glob, ")"), "/**"), "/")
			switch {
			case !ok || strings.Trim(glob, "./*~") == "":
				continue // it is about the tool, and would hide the whole project from every command
			case !doublestar.ValidatePattern(glob):
				continue // the client takes such a rule in silence, and it must not stop the start
			case strings.HasPrefix(glob, "//"):
				glob = glob[1:]
			case strings.HasPrefix(glob, "/"):
				glob = "." + glob
			case !strings.Contains(glob, "/"):
				glob = "**/" + glob
			}
			globs = append(globs, glob)
		}
	}
	return globs
}

// narrowed gives a copy of f's content without the keys that stay outside.
func (u *User) narrowed(f file) table {
	t, _ := rewrite(f.content, func(s string) string { return s }).(table)
	for _, path := range slices.Concat(f.Drop, f.Only) {
		keys := u.keys(path)
		parent, _ := get(t, keys[:len(keys)-1]).(table)
		for key := range parent {
			named := key == keys[len(keys)-1]
			if named == slices.Contains(f.Drop, path) {
				delete(parent, key)
			}
		}
	}
	return t
}
