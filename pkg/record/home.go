package record

import "example.com/crate/internal/crate/state"

// Home names the state folder: $CRATE_HOME, else $XDG_STATE_HOME/crate, else
// ~/.local/state/crate. It creates nothing.
func Home() (string, error) {
	home, err := state.Find()
	return string(home), err
}

// WorkspaceDir names the folder under home that holds one workspace's caches
// and its list of runs. All of it is pruned once the workspace falls out of use.
func WorkspaceDir(home, workspace string) string { return state.Folder(home).Workspace(workspace) }
