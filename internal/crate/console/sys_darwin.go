package console

import (
	"os"

	"golang.org/x/sys/unix"
)

const getModes, setModes = unix.TIOCGETA, unix.TIOCSETA

// widen does nothing: macOS sizes pipes by itself.
func widen(*os.File) {}
