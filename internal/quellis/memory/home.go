package memory

import (
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"time"

	"example.com/crate/internal/paths"
)

// The state folder holds this many sessions and projects; the stalest go first.
const (
	maxSessions = 256
	maxProjects = 256
)

// Home returns the guard's state folder, which may not exist yet.
func Home() (string, error) {
	if dir := os.Getenv("QUELLIS_HOME"); dir != "" {
		if !filepath.IsAbs(dir) {
			return "", fmt.Errorf("QUELLIS_HOME is %q; set it to an absolute path", dir)
		}
		return filepath.Clean(dir), nil
	}
	if dir := paths.StateDir(); dir != "" {
		return filepath.Join(dir, "quellis"), nil
	}
	return "", errors.New("no folder for state; set HOME or QUELLIS_HOME")
}

// fileName turns any text into a name of fixed length. Whoever picks the text
// gains nothing from a collision, so the hash need not be cryptographic.
func fileName(s string) string {
	h := fnv.New128a()
	h.Write([]byte(s))
	return fmt.Sprintf("%x", h.Sum(nil))
}

// prune removes the stalest quarter of dir's folders once there are limit of
// them. A failure only postpones it.
func prune(dir string, limit int) {
	entries, _ := os.ReadDir(dir)
	if len(entries) < limit {
		return
	}
	changed := make(map[string]time.Time, len(entries))
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			changed[e.Name()] = info.ModTime()
		}
	}
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return changed[a.Name()].Compare(changed[b.Name()]) })
	for _, e := range entries[:len(entries)-limit*3/4] {
		_ = os.RemoveAll(filepath.Join(dir, e.Name()))
	}
}

// ProjectDir names the folder that holds one kind of state for a project.
func ProjectDir(kind, project string) (string, error) {
	home, err := Home()
	return filepath.Join(home, kind, fileName(project)), err
}
