package console

import (
	"os"

	"golang.org/x/sys/unix"
)

const getModes, setModes = unix.TCGETS, unix.TCSETS

// widen lets a fast writer run ahead of us. It does nothing to a pty.
func widen(pipe *os.File) {
	_, _ = unix.FcntlInt(uintptr(descriptor(pipe)), unix.F_SETPIPE_SZ, largeBuffer)
}
