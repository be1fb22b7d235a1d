package doctor

import (
	"errors"

	"golang.org/x/sys/unix"
)

// trace asks to trace no process. Only a call that reaches the kernel learns that there is none.
func trace(props) error {
	if err := unix.PtraceDetach(0); !errors.Is(err, unix.ESRCH) {
		return unix.EPERM
	}
	return nil
}

// listenEverywhere listens for a moment on a free port, and accepts nothing.
func listenEverywhere(props) error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	if err := unix.Listen(fd, 0); err != nil {
		return err
	}
	if device, _ := unix.GetsockoptString(fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device == "lo" {
		return unix.ENETUNREACH
	}
	return nil
}
