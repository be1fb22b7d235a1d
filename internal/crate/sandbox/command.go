package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// findCommand finds the policy's program as a shell would, on the command's own PATH.
func findCommand(p *Policy) (string, error) {
	name := p.Argv[0]
	if strings.Contains(name, "/") {
		return name, nil
	}
	search := "/usr/local/bin:/usr/bin:/bin"
	for _, variable := range p.Env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			search = value
		}
	}
	failure := unix.ENOENT
	for _, dir := range filepath.SplitList(search) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(p.Dir, dir)
		}
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && !info.IsDir() {
			if unix.Access(path, unix.X_OK) == nil {
				return path, nil
			}
			failure = unix.EACCES
		}
	}
	return "", cannotRun(name, failure)
}

// cannotRun words a failed exec as a shell does.
func cannotRun(name string, err error) *StartError {
	switch {
	case errors.Is(err, syscall.EACCES) && strings.Contains(name, "/") && errors.Is(unix.Access(name, unix.X_OK), unix.EACCES):
		// access(2) knows nothing of the sandbox, which is therefore not the cause.
		return &StartError{ExitNotRunnable, name + ": permission denied, since it is not executable; see chmod +x"}
	case !errors.Is(err, syscall.ENOENT):
		return &StartError{ExitNotRunnable, fmt.Sprintf("%s: %v", name, err)}
	case strings.Contains(name, "/"):
		return &StartError{ExitNotFound, name + ": no such file, or its interpreter is missing"}
	default:
		return &StartError{ExitNotFound, name + ": command not found; check its name and PATH"}
	}
}
