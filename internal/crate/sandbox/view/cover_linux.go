package view

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// mount moves the host's folder to its alias, where Landlock's rules decide as
// before what of it can be read, and puts the workspace's own in its place.
func (c Cover) mount() error {
	// Commands write above Own, so a symlink there could name any folder.
	source, err := unix.Openat2(unix.AT_FDCWD, c.Own, &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(source) }()
	own, err := unix.OpenTree(source, "", unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_EMPTY_PATH)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(own) }()
	if err := unix.Mount("tmpfs", filepath.Dir(c.Alias), "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
		return err
	}
	if err := showReadOnly(c.Host, c.Alias); err != nil {
		return err
	}
	if err := attach(own, c.Host); err != nil {
		return err
	}
	for _, name := range c.Keep {
		if err := showReadOnly(filepath.Join(c.Alias, name), filepath.Join(c.Host, name)); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

func showReadOnly(source, target string) error {
	info, err := os.Stat(source)
	if err != nil {
		return err
	}
	tree, err := clone(source, unix.MOUNT_ATTR_RDONLY)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(tree) }()
	return attachFresh(tree, target, info.IsDir())
}
