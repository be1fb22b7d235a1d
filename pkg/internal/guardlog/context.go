package guardlog

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// excerpt is what the log keeps of matched text.
func excerpt(string) string { return "" }

// branch names the branch checked out at root, or is empty.
func branch(root string) string {
	dir, err := os.OpenFile(filepath.Join(root, ".git"), os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return ""
	}
	defer dir.Close()
	f, _, err := openIn(dir, "HEAD", os.O_RDONLY)
	if err != nil {
		return ""
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, 512))
	name, ok := strings.CutPrefix(strings.TrimSpace(string(head)), "ref: refs/heads/")
	if !ok {
		return ""
	}
	return name
}
