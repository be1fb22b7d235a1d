package testtree

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// prelude is what every script can use.
const prelude = `set -e
umask 022
put() { mkdir -p "$(dirname "$1")"; printf '%s\n' "$2" >"$1"; }
commit() { git add -A; git commit -qm change; }
`

// NewRepo makes a home folder, which becomes HOME, and in it the repository "app"
// with a committed README. The options go to git init. It returns the work tree.
func NewRepo(t testing.TB, options string) string {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = exec.Command("chmod", "-R", "u+rwx", home).Run() })
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") || strings.HasPrefix(name, "XDG_") {
			t.Setenv(name, "") // so that it comes back
			_ = os.Unsetenv(name)
		}
	}
	t.Setenv("HOME", home)
	Sh(t, home, `put .gitconfig '[user]
name = Test
email = test@example.test
[init]
defaultBranch = main
[maintenance]
auto = false
[protocol "file"]
allow = always'
git init -q `+options+` app; cd app; put README hello; commit`)
	return filepath.Join(home, "app")
}

// Sh runs a script in dir, which must succeed, and returns its output.
func Sh(t testing.TB, dir, script string) string {
	t.Helper()
	var trace strings.Builder
	cmd := exec.Command("sh", "-c", prelude+"set -x\n"+script)
	cmd.Dir, cmd.Stderr = dir, &trace
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v:\n%s%s", err, out, trace.String()[max(0, trace.Len()-1500):])
	}
	return strings.TrimSuffix(string(out), "\n")
}

// WithoutRoot reruns the test as an ordinary user if need be, since no mode
// stops root. It reports whether this process is the one to do the work.
func WithoutRoot(t *testing.T) bool {
	t.Helper()
	if os.Geteuid() != 0 {
		return true
	}
	cmd := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$", "-test.v")
	cmd.Dir, cmd.Env = "/", []string{"PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 4242, Gid: 4242}}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()) {
		t.Fatalf("%v:\n%s", err, out)
	}
	return false
}
