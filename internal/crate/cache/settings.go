package cache

import (
	"os"
	"path/filepath"
	"strings"

	"example.com/crate/internal/config"
	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/document"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// writeCopy writes a settings file less its credentials.
func writeCopy(c plan.Copy) error {
	var joined strings.Builder
	for _, path := range c.From {
		data, err := config.ReadFile(path)
		if err != nil {
			return err
		}
		for line := range strings.Lines(credential.Strip(string(data) + "\n")) {
			if other, ok := c.Replace[strings.TrimSpace(line)]; ok {
				line = other + "\n"
			}
			joined.WriteString(line)
		}
	}
	if c.Among != "" {
		if err := mirror(c); err != nil {
			return err
		}
	}
	if old, err := config.ReadFile(c.To); err == nil && string(old) == joined.String() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.To), 0o700); err != nil {
		return err
	}
	return document.ReplaceFile(c.To, 0o600, []byte(joined.String()))
}

// mirror links, into each folder from the copy up, what lies beside the original.
// A link grants nothing, and one that is missing only hides a setting.
func mirror(c plan.Copy) error {
	if len(c.From) != 1 {
		return nil
	}
	// A folder on the way may be such a link, made for another tool's file, perhaps
	// by another run just now. Through it, the copy would replace the original.
	way := strings.TrimPrefix(filepath.Dir(c.From[0]), c.Among)
	top := strings.TrimSuffix(filepath.Dir(c.To), way)
	if err := os.MkdirAll(top, 0o700); err != nil {
		return err
	}
	dir, err := enterFolders(top, way)
	if err != nil {
		return err
	}
	dir.Close()
	for from, to := c.From[0], c.To; from != c.Among && paths.Within(from, c.Among); from, to = filepath.Dir(from), filepath.Dir(to) {
		entries, _ := os.ReadDir(filepath.Dir(from))
		for _, entry := range entries {
			if name := entry.Name(); name != filepath.Base(from) {
				_ = os.Symlink(filepath.Join(filepath.Dir(from), name), filepath.Join(filepath.Dir(to), name))
			}
		}
	}
	return nil
}
