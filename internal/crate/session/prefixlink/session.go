package prefixlink

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.com/crate/internal/document"
	"example.com/crate/internal/paths"
)

const (
	sessionsFolder = "sessions"
	// keepSessions is how long a session's notes outlast its latest start.
	keepSessions = 30 * 24 * time.Hour
	// maxShared bounds the files that each command of a session is granted.
	maxShared = 32
)

// A Session holds what the guard's hooks learn of one session of the client and
// the prefix needs to know. It lies beside the link, where no command can write.
type Session struct{ link, dir string }

// SessionOf returns the session with that id. Without a usable id it holds nothing.
func SessionOf(link, id string) Session {
	if !filepath.IsLocal(id) || filepath.Base(id) != id || id == "." {
		return Session{link: link}
	}
	return Session{link, filepath.Join(filepath.Dir(link), sessionsFolder, id)}
}

// Begin notes the work tree in which the user started the client.
func (s Session) Begin(tree string) error {
	if s.dir == "" {
		return errors.New("the session has no id")
	}
	others, _ := os.ReadDir(filepath.Dir(s.dir))
	for _, other := range others {
		if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > keepSessions {
			_ = os.RemoveAll(filepath.Join(filepath.Dir(s.dir), other.Name()))
		}
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	return document.ReplaceFile(filepath.Join(s.dir, workspaceFile), 0o600, []byte(tree))
}

// Workspace returns the session's work tree, or else the link's. The client
// does not tell the agent's commands where it was started.
func (s Session) Workspace() (string, error) {
	installed, err := Workspace(s.link)
	if tree := s.read(workspaceFile); err == nil && filepath.IsAbs(tree) {
		return tree, nil
	}
	return installed, err
}

// Share lets the session's commands use a file that the client's own tool has
// written in the system's temp folder. Any other path is passed over.
func (s Session) Share(path string) error {
	if s.dir == "" || !shareable(path) {
		return nil
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	list, err := os.OpenFile(filepath.Join(s.dir, "shared"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = list.WriteString(path + "\x00")
	return errors.Join(err, list.Close())
}

// Shared returns the latest files given to Share, if they are still fit for it.
func (s Session) Shared() (files []string) {
	for _, path := range slices.Backward(strings.Split(s.read("shared"), "\x00")) {
		if len(files) < maxShared && !slices.Contains(files, path) && shareable(path) {
			files = append(files, path)
		}
	}
	return files
}

// shareable accepts the user's own plain file in a temp folder. A link of either
// kind, or a home folder that lies there, could make it something that matters.
func shareable(path string) bool {
	var st syscall.Stat_t
	if syscall.Lstat(path, &st) != nil || st.Mode&syscall.S_IFMT != syscall.S_IFREG || st.Nlink != 1 || int(st.Uid) != os.Geteuid() {
		return false
	}
	resolved, _ := filepath.EvalSymlinks(path)
	for _, temp := range []string{"/tmp", "/var/tmp"} {
		inner, ok := strings.CutPrefix(path, temp+"/")
		if top, _ := filepath.EvalSymlinks(temp); ok && resolved == filepath.Join(top, inner) {
			return !paths.Within(resolved, paths.Home())
		}
	}
	return false
}

func (s Session) read(name string) string {
	if s.dir == "" {
		return ""
	}
	data, _ := os.ReadFile(filepath.Join(s.dir, name)) // most sessions note nothing
	return string(data)
}
