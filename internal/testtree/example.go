package testtree

import (
	"log"
	"os"
	"path/filepath"
	"strings"
)

// Project sets the scene for an Example, which has no *testing.T. It makes an
// empty home folder and a project with these names and contents, and enters the
// project. Calling leave removes both, and gives the process back its folder
// and its environment.
func Project(pairs ...string) (dir string, leave func()) {
	var t exampleT
	// Not under /tmp, which the sandbox replaces.
	top, err := os.MkdirTemp("/var/tmp", "crate-example-")
	Must(t, err)
	top, err = filepath.EvalSymlinks(top)
	Must(t, err)
	dir, home := filepath.Join(top, "app"), filepath.Join(top, "home")
	Must(t, os.Mkdir(dir, 0o755))
	Must(t, os.Mkdir(home, 0o755))
	Write(t, dir, pairs...)

	oldDir, err := os.Getwd()
	Must(t, err)
	oldEnv := os.Environ()
	setEnviron([]string{"HOME=" + home, "PATH=" + os.Getenv("PATH")})
	Must(t, os.Chdir(dir))
	return dir, func() {
		setEnviron(oldEnv)
		Must(t, os.Chdir(oldDir))
		Remove(top)
	}
}

func setEnviron(env []string) {
	os.Clearenv()
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value) // it fails only for a name that no environment holds
	}
}

// exampleT ends the program where a test would fail.
type exampleT struct{}

func (exampleT) Helper()                           {}
func (exampleT) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }
