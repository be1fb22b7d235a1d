package tree

import (
	"cmp"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// manyFiles is where syncing a whole file system gets cheaper than syncing each file.
const manyFiles = 100

// Sync makes what is at these relative paths, or their absence, outlast a loss of power.
func (r *Root) Sync(paths []string) error {
	top, err := r.Folder("")
	if err != nil || len(paths) == 0 {
		return err
	}
	if len(paths) > manyFiles && syncFileSystem(top) == nil {
		return nil
	}
	synced := map[string]bool{"": true}
	for _, path := range paths {
		for ; !synced[path]; path, _ = Split(path) {
			synced[path] = true
			if err := r.syncEntry(path); err != nil {
				return fmt.Errorf("sync %s: %w", path, err)
			}
		}
	}
	return unlessUnsupported(flush(top))
}

// syncEntry passes over what can't be opened, such as a link: its folder holds all of it.
func (r *Root) syncEntry(path string) (syncErr error) {
	_ = r.At(path, func(in Dir, name string) error {
		fd, err := openat(int(in), name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		if err == nil {
			syncErr = cmp.Or(unlessUnsupported(unix.Fsync(fd)), unix.Close(fd))
		}
		return nil
	})
	return syncErr
}

// unlessUnsupported forgives a file system that has no way to sync.
func unlessUnsupported(err error) error {
	if errors.Is(err, unix.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
