package harness

import (
	"os"
	"os/exec"
	"sync"
	"syscall"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// LandlockABI returns the kernel's Landlock version, or 0.
func LandlockABI() int {
	abi, err := landlock.LandlockGetABIVersion()
	if err != nil {
		return 0
	}
	return abi
}

// HasSandbox reports whether crate-exec can confine a command here.
func HasSandbox() bool { return LandlockABI() > 0 }

// HasMountView reports whether the kernel lets an ordinary user mount in a
// namespace. It asks the kernel, not crate-exec, whose answer is under test.
func HasMountView() bool { return hasMountView() }

var hasMountView = sync.OnceValue(func() bool {
	cmd := exec.Command("unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", "/tmp")
	cmd.Dir = "/"
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: ordinary()}
	}
	return cmd.Run() == nil
})
