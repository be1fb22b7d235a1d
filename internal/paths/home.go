// Package paths compares and resolves paths, and locates the folders that are
// the user's own. Its Resolver tells when the way to a file led through a
// symlink that a confined command could have made.
package paths

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

// Home returns the home folder with symlinks resolved: $HOME, else the
// account's. It returns "" for a user who has none.
func Home() string {
	dir := os.Getenv("HOME")
	if !filepath.IsAbs(dir) {
		account, err := user.Current()
		if err != nil {
			return ""
		}
		dir = account.HomeDir
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	// Containers give "/" to a user without an account.
	dir = filepath.Clean(dir)
	if dir == "/" || !filepath.IsAbs(dir) {
		return ""
	}
	return dir
}

// HoldsHome reports whether the clean absolute path dir is "/", the home folder
// or a folder above it.
func HoldsHome(dir, home string) bool {
	return dir == "/" || strings.HasPrefix(home+"/", dir+"/")
}

// TooWide reports whether a folder holds all sorts of things, so that it is
// granted only when a person names it.
func TooWide(dir, home string) bool {
	if HoldsHome(dir, home) {
		return true
	}
	if rel, ok := strings.CutPrefix(dir, home+"/"); ok && home != "" {
		return slices.Contains([]string{".local", ".local/share", ".local/state", ".config", ".cache", "Library", "Documents", "Desktop", "Downloads"}, rel)
	}
	return slices.Contains([]string{"/etc", "/tmp", "/var", "/var/tmp", "/var/lib", "/run", "/home", "/root", "/dev", "/proc", "/sys", "/Users"},
		strings.TrimPrefix(dir, "/private"))
}

// Shorten writes a path beneath home with a leading "~".
func Shorten(path, home string) string {
	if home != "" && strings.HasPrefix(path+"/", home+"/") {
		return "~" + path[len(home):]
	}
	return path
}

// ConfigDir returns the folder of the user's settings: $XDG_CONFIG_HOME, else
// ~/.config. It returns "" for a user who has neither.
func ConfigDir() string { return xdgDir("XDG_CONFIG_HOME", Home, ".config") }

// StateDir is ConfigDir for $XDG_STATE_HOME and ~/.local/state. It takes $HOME
// as it is spelt, because records show paths beneath it.
func StateDir() string {
	return xdgDir("XDG_STATE_HOME", func() string { return os.Getenv("HOME") }, ".local/state")
}

func xdgDir(variable string, home func() string, beneathHome string) string {
	// The XDG specification has a relative path ignored.
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	if dir := home(); filepath.IsAbs(dir) {
		return filepath.Join(dir, beneathHome)
	}
	return ""
}

// Project returns the nearest folder, from dir upwards, that holds an entry
// with one of these names, or "". It stops short of $HOME and "/": a repository
// of dotfiles does not make one project of all that the user has.
func Project(dir string, marks ...string) string {
	for ; len(dir) > 1 && len(dir) < maxPath && dir != os.Getenv("HOME"); dir = filepath.Dir(dir) {
		for _, mark := range marks {
			if _, err := os.Lstat(filepath.Join(dir, mark)); err == nil {
				return dir
			}
		}
	}
	return ""
}
