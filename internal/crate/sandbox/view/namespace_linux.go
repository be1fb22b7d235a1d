// Package view arranges a private mount namespace so as to take away what
// Landlock can't: single files inside a grant, and the folders that all programs share.
package view

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Attr gives a new process mount and IPC namespaces and the right to arrange them.
func Attr() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNS | unix.CLONE_NEWIPC}
	var held [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0])
	if err == nil && os.Geteuid() == 0 && held[0].Effective&(1<<unix.CAP_SYS_ADMIN) != 0 {
		return attr
	}
	uid, gid := os.Geteuid(), os.Getegid()
	attr.Cloneflags |= unix.CLONE_NEWUSER
	attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
	// The second reaches past a folder that an earlier command closed, and this one could open again.
	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_DAC_READ_SEARCH}
	return attr
}

// Enter cuts our mounts off from the host's, and so proves that we may mount.
func Enter() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("mount: %w", err)
	}
	// A container may allow mount and not the newer calls.
	tree, err := clone(sharedMemory, 0)
	if err == nil {
		err = attach(tree, sharedMemory)
	}
	if err != nil {
		return fmt.Errorf("mount %s: %w", sharedMemory, err)
	}
	return nil
}

// WhyRefused explains the error from starting with Attr or from Enter, with the remedy.
func WhyRefused(err error) string {
	setting := func(name string) string {
		text, _ := os.ReadFile("/proc/sys/" + name)
		return strings.TrimSpace(string(text))
	}
	switch {
	case setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
		return "AppArmor restricts user namespaces; give crate-exec and crate-agent a profile with the userns rule"
	case setting("kernel/unprivileged_userns_clone") == "0":
		return "user namespaces are off; set the sysctl kernel.unprivileged_userns_clone=1"
	case errors.Is(err, unix.ENOSPC):
		return "user namespaces are off or used up; raise the sysctl user.max_user_namespaces"
	}
	return fmt.Sprintf("user namespaces or mounts are refused here: %v; a container or outer sandbox must allow both", err)
}
