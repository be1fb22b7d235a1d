package wiring

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"example.com/crate/internal/client"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/workspace"
)

// Options say what to wire, unwire or check.
type Options struct {
	// Project is the folder in which the client is started. Empty means the
	// project around the current folder.
	Project string
	// Clients names them as --client does. Empty means Claude Code to Init and
	// every client otherwise.
	Clients []string
	// Sandbox has Init send Claude Code's shell commands through crate-exec.
	// It implies Local.
	Sandbox bool
	// Local has Init use Claude Code's settings.local.json.
	Local bool
}

// resolve returns the clients and the project that the options mean.
func (o Options) resolve() ([]*client.Client, string, error) {
	chosen, unknown := client.Pick(o.Clients)
	project, err := o.project()
	return chosen, project, cmp.Or(unknown, err)
}

// project returns the real path of the project: the nearest folder, up to the
// top of the work tree, that holds settings of ours or a client's; else that top.
func (o Options) project() (string, error) {
	if o.Project != "" {
		w, err := workspace.At(o.Project)
		return w.Root, err
	}
	w, err := workspace.Find(".")
	if err != nil {
		return "", err
	}
	here, err := workspace.At(".")
	if err != nil {
		return "", err
	}
	marks := []string{".quellis"}
	for _, c := range client.Guarded() {
		marks = append(marks, filepath.Dir(c.Hooks.File))
	}
	if dir := paths.Project(here.Root, marks...); len(dir) > len(w.Root) {
		return dir, nil
	}
	return w.Root, nil
}

// executable is a variable so that a test can put the tools elsewhere.
var executable = os.Executable

// toolDir returns the real folder of this program, once it is seen to hold the
// other tools too.
func toolDir(tools ...string) (string, error) {
	self, err := executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", fmt.Errorf("cannot find this program's folder: %w", err)
	}
	dir := filepath.Dir(self)
	for _, tool := range tools {
		if _, err := os.Stat(filepath.Join(dir, tool)); err != nil {
			return "", fmt.Errorf("%s is not in %s; install the tools side by side", tool, dir)
		}
	}
	return dir, nil
}

// say writes a line whose parts may come from files that others wrote.
func say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, text.Printable(fmt.Sprintf(format, args...)))
}

func short(path string) string { return paths.Shorten(path, paths.Home()) }
