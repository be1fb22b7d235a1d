package scrub

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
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

// lookPath searches as execvp does, where exec.LookPath would refuse a relative
// entry of PATH and take a file that is not executable for a missing one.
func lookPath(name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	failure := exec.ErrNotFound
	for _, dir := range filepath.SplitList(cmp.Or(os.Getenv("PATH"), "/usr/bin:/bin")) {
		path, err := exec.LookPath(cmp.Or(dir, ".") + "/" + name)
		if err == nil {
			return path, nil
		}
		if _, exists := os.Stat(filepath.Join(dir, name)); exists == nil && errors.Is(err, fs.ErrPermission) {
			failure = syscall.EACCES
		}
	}
	return "", failure
}
