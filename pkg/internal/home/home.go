// Package home locates the user's home folder.
package home

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

// Dir returns the home folder with symlinks resolved: $HOME, else the
// account's. It returns "" for a user who has none.
func Dir() string {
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
	if dir = filepath.Clean(dir); dir == "/" || !filepath.IsAbs(dir) {
		return ""
	}
	return dir
}

// HeldBy reports whether the clean absolute path dir is "/", the home folder
// or a folder above it.
func HeldBy(dir, home string) bool {
	return dir == "/" || strings.HasPrefix(home+"/", dir+"/")
}

// Wide reports whether a folder holds all sorts of things, so that it is
// granted only when a person names it.
func Wide(dir, home string) bool {
	if HeldBy(dir, home) {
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
