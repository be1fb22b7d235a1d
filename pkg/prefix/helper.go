package prefix

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/planner"
)

// maxServerConfig bounds a file that lists MCP servers.
const maxServerConfig = 64 << 20

// helper runs a hook or an MCP server, whose command line is the user's. It runs
// as it would with no sandbox, unless it leads to something that a confined
// command could have replaced: that gets no more than a confined command can.
func (l *launcher) helper(script string) (*Command, error) {
	reach, err := l.reach()
	if err != nil {
		return nil, err
	}
	found := reach.Check(script, l.cwd, os.Environ())
	r := find(l.rules.Helpers, fields(script)).rule
	if r == nil && found.Exposed == "" || r != nil && r.Profile == unconfined {
		return nil, release(script, reach)
	}

	o := planner.Options{Read: existing(append(found.Scripts, os.Getenv("CLAUDE_PLUGIN_ROOT"))...)}
	profile := l.rules.Profile
	if isServer() {
		profile, o.Env = "install", declaredEnv(script) // most fetch their package, or front a service
	} else if _, transcripts := sessionDirs(); transcripts != "" {
		o.Read = append(o.Read, existing(transcripts)...)
	}
	if path := os.Getenv("CLAUDE_ENV_FILE"); filepath.IsAbs(path) && (paths.Exists(path) || fresh(path, "") == nil) {
		o.Write = []string{path}
	}
	p, err := l.plan([]*rule{cmp.Or(r, &rule{Profile: profile})}, o)
	if err != nil {
		return nil, err
	}
	return &Command{Plan: p, Argv: []string{"/bin/sh", "-c", script}}, nil
}

// isServer tells an MCP server from a hook by a variable that the client gives
// only to the former. Should that change, a server gets a hook's tighter profile.
func isServer() bool {
	id := os.Getenv("CLAUDE_CODE_SESSION_ID")
	return id != "" && strings.Contains(os.Getenv("CLAUDE_CODE_LAUNCHED_BY_SESSION_IDS"), id)
}

type serverList struct {
	Servers map[string]struct {
		Command string            `json:"command"`
		Args    []string          `json:"args"`
		Env     map[string]string `json:"env"`
	} `json:"mcpServers"`
	Projects map[string]serverList `json:"projects"`
}

// declaredEnv names the variables that the user's config gives to the server
// that script starts. They are meant for it, so they are not scrubbed.
func declaredEnv(script string) (names []string) {
	project := os.Getenv("CLAUDE_PROJECT_DIR")
	user := readServers(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), paths.Home()), ".claude.json")
	for _, list := range []serverList{readServers(project, ".mcp.json"), user, user.Projects[project]} {
		for _, s := range list.Servers {
			if slices.EqualFunc(append([]string{s.Command}, s.Args...), fields(script), func(configured, given string) bool {
				return configured == given || os.Expand(configured, withDefault) == given
			}) {
				names = slices.AppendSeq(names, maps.Keys(s.Env))
			}
		}
	}
	return names
}

// withDefault expands NAME or NAME:-DEFAULT, as the client does.
func withDefault(variable string) string {
	name, fallback, _ := strings.Cut(variable, ":-")
	return cmp.Or(os.Getenv(name), fallback)
}

// readServers returns no servers for a file that cannot be read.
func readServers(folder, name string) (list serverList) {
	data, _ := tree.ReadFile(folder, name, maxServerConfig)
	_ = json.Unmarshal(data, &list)
	return list
}
