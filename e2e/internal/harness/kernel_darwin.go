package harness

import "os"

// LandlockABI returns 0: only Linux has Landlock.
func LandlockABI() int { return 0 }

// HasSandbox reports whether crate-exec can confine a command here.
func HasSandbox() bool {
	_, err := os.Stat("/usr/bin/sandbox-exec")
	return err == nil
}

// HasMountView reports false: only Linux has the mount view.
func HasMountView() bool { return false }
