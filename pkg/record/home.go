package record

import (
	"errors"
	"os"
	"path/filepath"

	"example.com/crate/internal/crate/state"
)

// Home names the state folder: $CRATE_HOME, else $XDG_STATE_HOME/crate, else
// ~/.local/state/crate. It creates nothing.
func Home() (string, error) {
	if dir := os.Getenv("CRATE_HOME"); dir != "" {
		return filepath.Abs(dir)
	}
	// The XDG specification has a relative path ignored.
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "crate"), nil
	}
	if dir := os.Getenv("HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, ".local", "state", "crate"), nil
	}
	return "", errors.New("there is no folder for run records: set HOME or CRATE_HOME")
}

// WorkspaceDir names the folder under home that holds one workspace's caches
// and its list of runs. All of it is pruned once the workspace falls out of use.
func WorkspaceDir(home, workspace string) string {
	return filepath.Join(home, state.Workspaces, state.WorkspaceKey(workspace))
}
