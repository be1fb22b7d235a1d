package memory

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// A Hook is one of our hooks in one client and project.
type Hook struct {
	Project string // the project's root
	Client  string // as --client names it
	Event   string // as Claude Code names it
}

// Fired notes that the hook ran just now, usually with one system call.
func (s *Session) Fired(h Hook) error {
	if s.memory != nil {
		return nil
	}
	path, err := h.path()
	if err != nil {
		return err
	}
	now := time.Now()
	if err = os.Chtimes(path, now, now); errors.Is(err, fs.ErrNotExist) {
		dir := filepath.Dir(path)
		prune(filepath.Dir(dir), maxProjects)
		if err = os.MkdirAll(dir, 0o700); err == nil {
			err = os.WriteFile(path, nil, 0o600)
		}
	}
	return wrap(err)
}

// LastFired returns when the hook last ran, or the zero time.
func (h Hook) LastFired() time.Time {
	if path, err := h.path(); err == nil {
		if info, err := os.Stat(path); err == nil {
			return info.ModTime()
		}
	}
	return time.Time{}
}

func (h Hook) path() (string, error) {
	dir, err := ProjectDir("fired", h.Project)
	return filepath.Join(dir, fileName(h.Client+" "+h.Event)), err
}
