package wiring

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"example.com/crate/internal/config"
	"example.com/crate/internal/crate/session/exposure"
	"example.com/crate/internal/document"
	"example.com/crate/internal/git"
	"example.com/crate/pkg/workspace"
)

const excludeLines = "# Added by quellis init\n**/.claude/settings.local.json\n"

// excludeLocal adds Claude Code's local settings to the repository's own ignore
// list, or takes them off it. A file that git sees would be committed with the
// agent's work, and `git stash -u` or `git clean` would take the hooks away.
func excludeLocal(project string, exclude bool) error {
	w, _ := workspace.Find(project)
	if w.Git == nil {
		return nil
	}
	path := filepath.Join(w.Git.CommonDir, "info", "exclude")
	if exposure.Real(path) != path {
		return fmt.Errorf("%s leads through a symlink", path)
	}
	data, err := config.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch {
	case bytes.Contains(data, []byte(excludeLines)) == exclude:
		return nil
	case exclude:
		data = append([]byte(excludeLines), data...)
	default:
		data = bytes.Replace(data, []byte(excludeLines), nil, 1)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return document.ReplaceFile(path, 0o666, data)
}

// tracked reports whether git tracks the file, or the one that it is linked to.
// An index that cannot be read may.
func tracked(path string) bool {
	path = exposure.Real(path)
	w, _ := workspace.Find(filepath.Dir(path))
	repo := git.At(w.Root)
	if repo == nil {
		return false
	}
	index, err := repo.Index()
	return err != nil || index.Tracked(strings.TrimPrefix(path, w.Root+"/"))
}
