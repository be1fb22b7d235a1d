package prefix

import (
	"os"

	"golang.org/x/sys/unix"
)

func planFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("plan", unix.MFD_CLOEXEC)
	return os.NewFile(uintptr(fd), "plan"), err
}
