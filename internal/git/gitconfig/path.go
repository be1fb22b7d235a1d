package gitconfig

import (
	"os"
	"os/user"
	"strings"
)

// Path reads the value as git reads a path: less the ":(optional)" that lets it
// be missing, and with "~" or "~name" spelt out. It may be relative.
func (e Entry) Path() string {
	path := strings.TrimPrefix(e.Value, ":(optional)")
	first, _, _ := strings.Cut(path, "/")
	name, inHome := strings.CutPrefix(first, "~")
	if !inHome {
		return path
	}
	home := os.Getenv("HOME")
	if name != "" {
		account, err := user.Lookup(name)
		if err != nil {
			return path
		}
		home = account.HomeDir
	}
	return home + path[len(first):]
}
