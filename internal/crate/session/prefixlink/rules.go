package prefixlink

import (
	"cmp"
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/crate/internal/document"
	"example.com/crate/internal/paths"
)

//go:embed agent.toml
var starter []byte

// RulesFile names the user's rules, which choose a profile for each command.
func RulesFile() string {
	return filepath.Join(cmp.Or(paths.ConfigDir(), "/.config"), "crate", "agent.toml")
}

// StartRules writes the first rules, unless the user has some.
func StartRules() error {
	path := RulesFile()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return document.ReplaceFile(path, 0o600, starter)
}
