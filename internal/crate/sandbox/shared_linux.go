package sandbox

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/paths"
)

// sharedSystems are the file systems of WSL's Windows drives and of Docker Desktop's bind mounts.
var sharedSystems = []string{"9p", "fakeowner", "fuse.grpcfuse"}

// isShared reports whether a file on this device lies in a folder shared with
// another system. statfs can't tell: 9p answers with the type of the server's disk.
func isShared(path string, device uint64) bool {
	// Most runs are spared the mount table, since a disk has a major number.
	if unix.Major(device) != 0 || paths.WithinAny(path, []string{"/dev", "/proc", "/sys"}) {
		return false
	}
	return slices.Contains(sharedDevices(), fmt.Sprint("0:", unix.Minor(device)))
}

var sharedDevices = sync.OnceValue(func() (devices []string) {
	table, _ := os.ReadFile("/proc/self/mountinfo")
	for line := range strings.Lines(string(table)) {
		mount, source, _ := strings.Cut(line, " - ")
		system, _, _ := strings.Cut(source, " ")
		if slices.Contains(sharedSystems, system) {
			devices = append(devices, strings.Fields(mount)[2])
		}
	}
	return devices
})
