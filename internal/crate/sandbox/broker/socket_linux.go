package broker

import (
	"net/netip"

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

// tieToLoopback keeps a socket from every other device. Once it listens, undoing that takes a capability.
func (s socket) tieToLoopback() error {
	if unix.BindToDevice(s.fd, loopbackDevice) == nil {
		return nil
	}
	if device, _ := unix.GetsockoptString(s.fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device != loopbackDevice {
		return unix.EACCES
	}
	return nil
}

// datagramPair makes a pair of sequenced-packet sockets instead. They too keep
// messages apart, but can send only to each other.
func (c *call) datagramPair() error {
	kind := c.int(1)
	pair, err := unix.Socketpair(unix.AF_UNIX, kind&^unix.SOCK_DGRAM|unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, c.int(2))
	if err != nil {
		return err
	}
	c.held = append(c.held, pair[:]...)
	var numbers []byte
	for _, fd := range pair {
		theirs, err := c.give(fd, kind)
		if err != nil {
			return err
		}
		numbers = native.AppendUint32(numbers, uint32(theirs))
	}
	return c.write(c.args[3], numbers)
}

// listen keeps a listener from other machines and notes it as the command's own.
func (b *broker) listen(c *call) error {
	s, err := c.takeSocket()
	if err != nil {
		return err
	}
	switch {
	case s.family == unix.AF_UNIX:
		return b.startListening(s, c.int(1))
	case !s.inet() || s.kind != unix.SOCK_STREAM:
		return unix.EOPNOTSUPP
	case b.Network == plan.None:
		b.report(record.Connect, "listen")
		return unix.EACCES
	}
	if err := b.mayListen(s); err != nil {
		return err
	}
	if err := b.startListening(s, c.int(1)); err != nil {
		return err
	}
	// Until now another thread could bind the socket, and with a link-local address change its device.
	if err = b.mayListen(s); err != nil {
		_ = unix.Shutdown(s.fd, unix.SHUT_RDWR)
	}
	return err
}

// mayListen ties a TCP socket to loopback. With SO_REUSEPORT it could then share
// a port of the host's and win every local connection, so that is refused.
func (b *broker) mayListen(s socket) error {
	for _, at := range s.addresses() {
		// A login is sent to whoever listens on a redirected port, also while its server is down.
		if b.Redirects[at.Port()] != 0 {
			return unix.EADDRINUSE
		}
		if listeners, _ := tcpListeners(at); !b.owned.reachable(listeners) {
			return unix.EADDRINUSE
		}
	}
	return s.tieToLoopback()
}

// addresses lists what a socket is bound to. A dual-stack one has both wildcards.
func (s socket) addresses() []netip.AddrPort {
	switch name, _ := unix.Getsockname(s.fd); name := name.(type) {
	case *unix.SockaddrInet4:
		return []netip.AddrPort{netip.AddrPortFrom(netip.AddrFrom4(name.Addr), uint16(name.Port))}
	case *unix.SockaddrInet6:
		at := netip.AddrPortFrom(netip.AddrFrom16(name.Addr).Unmap(), uint16(name.Port))
		if only, _ := unix.GetsockoptInt(s.fd, unix.IPPROTO_IPV6, unix.IPV6_V6ONLY); only == 0 && at.Addr().IsUnspecified() {
			return []netip.AddrPort{at, netip.AddrPortFrom(netip.IPv4Unspecified(), at.Port())}
		}
		return []netip.AddrPort{at}
	}
	return nil
}

func (b *broker) startListening(s socket, backlog int) error {
	cookie, err := unix.GetsockoptUint64(s.fd, unix.SOL_SOCKET, unix.SO_COOKIE)
	if err != nil {
		return err
	}
	b.owned.add(cookie) // first, since another thread may connect at once
	return unix.Listen(s.fd, backlog)
}
