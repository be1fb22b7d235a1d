package change

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
)

// Temp tells the system's temporary folders from the rest. The project, the home
// folder or a client's settings may lie in one, as they do in CI, and are not temporary.
type Temp struct{ folders, lasting []string }

// NewTemp returns the Temp for the project at root.
func NewTemp(root string) Temp {
	t := Temp{folders: []string{"/tmp", "/var/tmp", "/dev/shm", "/var/folders", "/private/tmp", "/private/var/tmp", "/private/var/folders"}}
	if dir := os.Getenv("TMPDIR"); filepath.IsAbs(dir) && !paths.HoldsHome(filepath.Clean(dir), os.Getenv("HOME")) {
		t.folders = append(t.folders, filepath.Clean(dir))
	}
	lasting := []string{root}
	for _, setting := range os.Environ() {
		name, dir, _ := strings.Cut(setting, "=")
		if strings.HasSuffix(name, "HOME") || strings.HasSuffix(name, "_CONFIG_DIR") {
			lasting = append(lasting, dir)
		}
	}
	for _, dir := range lasting {
		dir = filepath.Clean(dir)
		if paths.WithinAny(dir, t.folders) && !slices.Contains(t.folders, dir) {
			t.lasting = append(t.lasting, dir, Real(dir))
		}
	}
	return t
}

// Holds reports whether the clean absolute path, and all beneath it, is temporary.
func (t Temp) Holds(path string) bool {
	return paths.WithinAny(path, t.folders) &&
		!slices.ContainsFunc(t.lasting, func(dir string) bool { return paths.Within(path, dir) || paths.Within(dir, path) })
}
