package view

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/paths"
)

const sharedMemory = "/dev/shm"

// A Layout says what the view must show and hide.
type Layout struct {
	// Read and Write are the grants. Those under a folder that becomes private stay visible.
	Read, Write []string
	// Links are symlinks to show again under such a folder. They grant nothing.
	Links []string
	// Hidden and ReadOnly hold no symlink.
	Hidden, ReadOnly []string
	Covers           []Cover
	// Each of Cleaned shows, read-only, the file of the same index in StandIns.
	Cleaned, StandIns []string
	// Tmp, if set, is the folder to show as /tmp.
	Tmp string
	// VarTmp shows a folder in Tmp as /var/tmp.
	VarTmp bool
	// Terminal is the path of the command's own pty.
	Terminal string
}

// Arrange makes the mounts.
func Arrange(l Layout) error {
	for _, c := range l.Covers {
		if err := c.mount(); err != nil {
			return fmt.Errorf("cannot show the workspace's own cache at %s: %w", c.Host, err)
		}
	}
	for _, path := range l.ReadOnly {
		if err := bindOver(path, path, unix.MOUNT_ATTR_RDONLY); err != nil {
			return fmt.Errorf("cannot make %s read-only: %w", path, err)
		}
	}
	for i, path := range l.Cleaned {
		if err := bindOver(l.StandIns[i], path, unix.MOUNT_ATTR_RDONLY); err != nil {
			return fmt.Errorf("cannot hide the credentials in %s: %w", path, err)
		}
	}
	for _, path := range l.Hidden {
		if err := hide(path); err != nil {
			return fmt.Errorf("cannot hide %s: %w", path, err)
		}
	}
	if err := privateSharedMemory(l); err != nil {
		return fmt.Errorf("cannot make a private %s: %w", sharedMemory, err)
	}
	if l.Tmp == "" {
		return nil
	}
	kept, err := keep(l, "/tmp")
	if err == nil {
		err = unix.Mount(l.Tmp, "/tmp", "", unix.MS_BIND, "")
	}
	if err == nil {
		err = kept.show()
	}
	if err != nil {
		return fmt.Errorf("cannot make a private /tmp: %w", err)
	}
	if !l.VarTmp {
		return nil
	}
	if err := privateVarTmp(); err != nil {
		return fmt.Errorf("cannot make a private %s: %w", VarTmp, err)
	}
	return nil
}

// VarTmp is the other temp folder that scripts name.
const VarTmp = "/var/tmp"

// CanCoverVarTmp reports whether there is a /var/tmp, and no grant needs the host's.
func CanCoverVarTmp(l Layout) bool {
	needsHosts := func(path string) bool { return paths.Within(path, VarTmp) || paths.Within(VarTmp, path) }
	resolved, _ := filepath.EvalSymlinks(VarTmp)
	return resolved == VarTmp && !slices.ContainsFunc(slices.Concat(l.Read, l.Write), needsHosts)
}

// privateVarTmp shows a folder of the private /tmp. Another run may share that
// /tmp and have put anything there, so no symlink is followed.
func privateVarTmp() error {
	const source = "/tmp/.var-tmp"
	if info, err := os.Lstat(source); err == nil && !info.IsDir() {
		_ = os.Remove(source) // a failure shows below
	}
	if err := makeMountPoint(unix.AT_FDCWD, source, true); err != nil {
		return err
	}
	dir, err := unix.Open(source, unix.O_PATH|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(dir) }()
	return unix.Mount("/proc/self/fd/"+strconv.Itoa(dir), VarTmp, "", unix.MS_BIND, "")
}

// hide covers a folder with an empty one that no one may enter, and a file
// with a device that may not be opened. Loaders of .env files skip what is not
// a regular file, where an unreadable one would make them fail.
func hide(path string) error {
	var st unix.Stat_t
	if err := unix.Lstat(path, &st); err != nil {
		return ignoreUnreachable(err)
	}
	if st.Mode&unix.S_IFMT != unix.S_IFDIR {
		return bindOver("/dev/null", path, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV)
	}
	empty, err := newTmpfs("0", unix.MOUNT_ATTR_RDONLY)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(empty) }()
	return attach(empty, path)
}

// privateSharedMemory mounts an empty /dev/shm, and beneath it pins the folders
// above each hidden or read-only path. A folder that is a mount point anywhere in
// the namespace can't be renamed, so the pins are stacked out of sight: in their
// own place they would make renames into and out of those folders fail.
func privateSharedMemory(l Layout) error {
	kept, err := keep(l, sharedMemory)
	if err != nil {
		return err
	}
	var pins []int
	for _, dir := range parents(slices.Concat(l.Hidden, l.ReadOnly, l.Cleaned), l.Write) {
		if pin, err := clone(dir, 0); err == nil {
			pins = append(pins, pin)
		} else if ignoreUnreachable(err) != nil {
			return err
		}
	}
	for _, pin := range pins {
		if err := attach(pin, sharedMemory); err != nil {
			return err
		}
	}
	if err := unix.Mount("tmpfs", sharedMemory, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=1777"); err != nil {
		return err
	}
	return kept.show()
}

// parents lists the folders above paths that the command could rename.
func parents(names, writable []string) (dirs []string) {
	seen := map[string]bool{"/": true}
	for _, path := range names {
		for dir := filepath.Dir(path); !seen[dir] && paths.WithinAny(filepath.Dir(dir), writable); dir = filepath.Dir(dir) {
			seen[dir] = true
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// PrivateTerminals mounts a /dev/pts that holds none of the host's terminals.
func PrivateTerminals(l Layout) error {
	if l.Terminal != "" {
		// ttyname looks through /dev for a name of the command's own terminal.
		_ = bindOver(l.Terminal, "/dev/console", 0)
	}
	if err := unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=0620"); err != nil {
		return fmt.Errorf("cannot mount a private /dev/pts: %w", err)
	}
	// In a container /dev/ptmx may be a mount from the old /dev/pts.
	if isMount("/dev/ptmx") {
		return bindOver("/dev/pts/ptmx", "/dev/ptmx", 0)
	}
	return nil
}

// Unmasked lists the hidden paths whose cover has gone, as happens when a file
// is replaced from outside.
func Unmasked(hidden []string) (names []string) {
	for _, path := range hidden {
		if unix.Access(path, unix.R_OK) == nil && !isMount(path) {
			names = append(names, path)
		}
	}
	return names
}

// ignoreUnreachable passes over a path that has vanished, or that the command couldn't reach either.
func ignoreUnreachable(err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES) {
		return nil
	}
	return err
}
