package broker

import (
	"errors"

	"golang.org/x/sys/unix"

	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

const loopbackDevice = "lo"

// A socket is our descriptor for one of the caller's sockets.
type socket struct{ fd, family, kind int }

func (c *call) takeSocket() (s socket, err error) {
	if s.fd, err = c.take(c.int(0)); err != nil {
		return s, err
	}
	if s.family, err = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_DOMAIN); err != nil {
		return s, err
	}
	if s.kind, err = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_TYPE); err != nil {
		return s, err
	}
	return s, c.waiting()
}

func (s socket) inet() bool { return s.family == unix.AF_INET || s.family == unix.AF_INET6 }

// tieToLoopback keeps a socket from every other device. Undoing it takes a capability.
func (s socket) tieToLoopback() error {
	if unix.BindToDevice(s.fd, loopbackDevice) == nil {
		return nil
	}
	if device, _ := unix.GetsockoptString(s.fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device != loopbackDevice {
		return unix.EACCES
	}
	return nil
}

// socket makes a UDP socket that can send nothing. Java needs one to list the
// network interfaces, and Gradle binds one before it starts.
func (b *broker) socket(c *call) error {
	kind := c.int(1)
	fd, err := c.hold(unix.Socket(c.int(0), kind|unix.SOCK_CLOEXEC, c.int(2)))
	if err != nil {
		return err
	}
	if err := (socket{fd: fd}).tieToLoopback(); err != nil {
		return err
	}
	// The kernel answers ENOTCONN and shuts the socket all the same, for good.
	if err := unix.Shutdown(fd, unix.SHUT_WR); err != nil && !errors.Is(err, unix.ENOTCONN) {
		return err
	}
	return c.give(fd, uint32(kind&unix.SOCK_CLOEXEC))
}

// listen keeps a listener from other machines and notes it as the command's own.
func (b *broker) listen(c *call) error {
	s, err := c.takeSocket()
	if err != nil {
		return err
	}
	if s.inet() {
		if b.Network == plan.None {
			b.report(record.Connect, "listen")
			return unix.EACCES
		}
		if err := s.tieToLoopback(); err != nil {
			return err
		}
	}
	cookie, err := unix.GetsockoptUint64(s.fd, unix.SOL_SOCKET, unix.SO_COOKIE)
	if err != nil {
		return err
	}
	b.owned.add(cookie) // first, since another thread may connect at once
	return unix.Listen(s.fd, c.int(1))
}
