package clients

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/crate/e2e/internal/harness"
)

var pinned = map[string]string{
	"@anthropic-ai/claude-code": "2.1.358",
	"@github/copilot":           "1.0.102",
	"@openai/codex":             "0.177.3",
	"@google/gemini-cli":        "0.72.0",
}

const (
	clientsVar  = "CRATE_TEST_CLIENTS"
	isolatedVar = "CRATE_TEST_ISOLATED"
)

// TestMain installs the clients, then runs the tests again in namespaces where
// a client finds neither a network nor the machine's own client settings.
func TestMain(m *testing.M) {
	var err error
	switch {
	case !harness.Registry():
	case os.Getenv(isolatedVar) != "":
		err = settleIn()
	default:
		if err = install(); err == nil {
			var code int
			if code, err = harness.ExitCode(isolated().Run()); err == nil {
				os.Exit(code)
			}
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "the real clients need npm, and root or user namespaces:", err)
		os.Exit(1)
	}
	m.Run()
}

func install() error {
	cache, _ := os.UserCacheDir()
	dir, err := filepath.Abs(cmp.Or(os.Getenv(clientsVar), filepath.Join(cache, "crate-test-clients")))
	if err != nil {
		return err
	}
	var missing []string
	for name, version := range pinned {
		manifest, _ := os.ReadFile(filepath.Join(dir, "node_modules", name, "package.json"))
		if !strings.Contains(string(manifest), `"`+version+`"`) {
			missing = append(missing, name+"@"+version)
		}
	}
	if len(missing) > 0 {
		npm := exec.Command("npm", append([]string{"install", "--prefix", dir, "--save-exact", "--no-audit", "--no-fund"}, missing...)...)
		if output, err := npm.CombinedOutput(); err != nil {
			return fmt.Errorf("npm install: %w\n%s", err, output)
		}
	}
	return os.Setenv(clientsVar, dir)
}

func isolated() *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), isolatedVar+"=1"), os.Stdout, os.Stderr
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET | unix.CLONE_NEWNS, Pdeathsig: unix.SIGKILL}
	if !harness.IsRoot() {
		attr.Cloneflags |= unix.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	cmd.SysProcAttr = attr
	return cmd
}

func settleIn() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	for _, dir := range []string{"/etc/claude-code", "/etc/codex", "/etc/gemini-cli"} {
		if err := unix.Mount("none", dir, "tmpfs", 0, ""); err != nil && !os.IsNotExist(err) {
			return err
		}
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, loopback)
}
