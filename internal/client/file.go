package client

// A File describes files or folders of a project that a client acts on unasked,
// outside any sandbox of ours. The sandbox puts them back after a run, and the
// guard keeps the agent from writing them.
type File struct {
	// Paths are relative to any folder in which the client may start. Each is a
	// name that starts with a dot, or a name in such a folder; that one may
	// hold a star. A folder stands for all that is in it.
	Paths []string `toml:"paths"`
	// Keys, if set, are the settings in the file that matter to the guard, as a
	// pack's condition spells them. The agent may edit the others.
	Keys []string `toml:"keys"`
}
