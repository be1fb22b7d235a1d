package testtree

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
)

// Again prepares a run of the calling test in a child process.
func Again(t *testing.T, env ...string) *exec.Cmd {
	self := "/proc/self/exe" // reachable also for a user who can't enter the build folder
	if runtime.GOOS != "linux" {
		self = os.Args[0]
	}
	cmd := exec.Command(self, "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.Dir = append(os.Environ(), env...), "/"
	return cmd
}

// Ordinary reports whether the test runs as a user whom modes bind. As root, it
// first runs the test as such a user.
func Ordinary(t *testing.T) bool {
	t.Helper()
	if os.Geteuid() != 0 {
		return true
	}
	cmd := Again(t, "TMPDIR=/tmp")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 4242, Gid: 4242}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("as an ordinary user: %v\n%s", err, out)
	}
	return false
}

// Git runs git in dir, with no configuration but an identity, and returns its output.
func Git(t T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{
		"-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main",
		"-c", "protocol.file.allow=always", "-c", "maintenance.auto=false",
	}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return string(out)
}

// Commit makes dir a repository, if it isn't one, and commits all that it holds.
func Commit(t T, dir string) {
	t.Helper()
	if _, err := os.Lstat(dir + "/.git"); err != nil {
		Git(t, dir, "init", "-q", "--template=")
	}
	Git(t, dir, "add", "-A")
	Git(t, dir, "commit", "-q", "--allow-empty", "-m", "work")
}
