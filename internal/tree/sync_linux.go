package tree

import "golang.org/x/sys/unix"

func syncFileSystem(d Dir) error { return unix.Syncfs(int(d)) }

func flush(d Dir) error { return unix.Fsync(int(d)) }
