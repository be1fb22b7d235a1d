package view

// A Cover shows a writable folder at the path of one of the host's. Its paths hold no symlink.
type Cover struct {
	Own, Host string
	// Alias is where the host's folder is shown instead, read-only. It is alone in its folder.
	Alias string
	// Keep names the entries of the host's folder that also stay in their place, read-only.
	Keep []string
}
