// Package stack holds what is known about languages and their tools, as data:
// one file in data/ for each stack, and system.toml for what all of them share.
package stack

import (
	"embed"
	"strings"

	"example.com/crate/pkg/internal/config"
)

//go:embed data/*.toml
var data embed.FS

// A Stack is one file. Its paths are templates: see Expander.
type Stack struct {
	Name string `toml:"-"`
	// Markers are the names of files that show the stack to be in use.
	Markers []string `toml:"markers"`
	// Read lists toolchains and the host's caches. Those that exist are granted.
	Read       []string `toml:"read"`
	ReadLinux  []string `toml:"read_linux"`
	ReadDarwin []string `toml:"read_darwin"`
	// Signs are names that mark the folder above a bin folder as one toolchain.
	Signs []string `toml:"signs"`
	// Defaults stand in for variables that are not set. DefaultsFiles, of
	// NAME=value lines, outrank them, the last one most.
	Defaults      map[string]string `toml:"defaults"`
	DefaultsFiles []string          `toml:"defaults_files"`

	// Env is always set, and EnvCached when the workspace has a cache folder.
	Env       map[string]string `toml:"env"`
	EnvCached map[string]string `toml:"env_cached"`
	// EnvOffline is set when nothing outside can be reached, and EnvNarrow when
	// an offline profile was given a few hosts or ports.
	EnvOffline map[string]string `toml:"env_offline"`
	EnvNarrow  map[string]string `toml:"env_narrow"`

	Settings []Settings `toml:"settings"`
	Seeds    []Seed     `toml:"seed"`
}

// Settings is a file that a tool needs and that may hold a credential.
type Settings struct {
	Path string `toml:"path"`
	// Env is the variable that points the tool at a copy without credentials.
	Env string `toml:"env"`
	// Link is the folder of the cache in which the tool looks for the file.
	Link string `toml:"link"`
}

// A Seed describes a plan.Seed.
type Seed struct {
	// When holds file names, one of which must be in the workspace.
	When  []string `toml:"when"`
	From  string   `toml:"from"`
	To    string   `toml:"to"`
	Match []string `toml:"match"`
	// NPMLock has the file that When found choose the links.
	NPMLock bool `toml:"npm_lock"`
	// Offline marks links that would be in the way of a download.
	Offline bool   `toml:"offline"`
	Watch   string `toml:"watch"`
}

// All returns every stack, sorted by name.
func All() ([]Stack, error) {
	files, err := data.ReadDir("data")
	if err != nil {
		return nil, err
	}
	stacks := make([]Stack, len(files))
	for i, file := range files {
		text, err := data.ReadFile("data/" + file.Name())
		if err != nil {
			return nil, err
		}
		stacks[i].Name = strings.TrimSuffix(file.Name(), ".toml")
		if err := config.Decode(file.Name(), text, &stacks[i]); err != nil {
			return nil, err
		}
	}
	return stacks, nil
}
