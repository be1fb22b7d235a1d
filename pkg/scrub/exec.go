package scrub

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Exec replaces this process with the command, so that no parent is left
// holding the secrets and signals need no forwarding. It returns only on failure.
func (r Result) Exec(command []string) error {
	path, err := lookPath(command[0])
	if err == nil {
		err = syscall.Exec(path, command, r.Kept)
	}
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line, as in execvp
		err = syscall.Exec("/bin/sh", append([]string{"sh", path}, command[1:]...), r.Kept)
	}
	return fmt.Errorf("cannot run %s: %w", r.Redactor.String(command[0]), err)
}

// lookPath searches as a shell does: relative entries of PATH count, and a file
// that is not executable is found if nothing better is.
func lookPath(name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	path, err := exec.LookPath(name)
	if err == nil || errors.Is(err, exec.ErrDot) {
		return path, nil
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			return "", syscall.EACCES
		}
	}
	return "", exec.ErrNotFound
}
