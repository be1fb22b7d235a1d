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
