package protect

import "golang.org/x/sys/unix"

// macOS has no broker, so a command never counts as resting there, and these two are not needed.

func (d *disk) mayBeOpen(string) bool { return true }

func (d *disk) birthTime(string) int64 { return 0 }

const pinFlags = unix.O_EVTONLY | unix.O_NONBLOCK
