package broker

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net/netip"
	"slices"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// connect judges a copy of the address, and then connects the caller's socket to that copy.
func (b *broker) connect(c *call) error {
	address, err := c.address(c.args[1], c.int(2))
	if err != nil {
		return err
	}
	s, err := c.takeSocket()
	if err != nil {
		return err
	}
	if s.inet() && s.kind == unix.SOCK_DGRAM {
		b.udp.Lock()
		defer b.udp.Unlock()
	}
	switch {
	case binary.NativeEndian.Uint16(address) == unix.AF_UNSPEC, s.family == unix.AF_NETLINK:
		return c.dial(s, address) // the first disconnects
	case s.family == unix.AF_UNIX:
		return b.connectUnix(c, s, address)
	case !s.inet():
		return unix.EACCES
	}
	redirected := b.redirect(s, address)
	switch {
	case b.Network == plan.Open && b.LandlockSockets && !redirected:
		return errContinue
	case b.Network == plan.Open:
		return c.dial(s, address)
	}
	return b.connectLoopback(c, s, address)
}

// redirect changes the port of an address on loopback to which a credential is bound, and reports whether it did.
func (b *broker) redirect(s socket, address []byte) bool {
	if len(b.Redirects) == 0 || s.kind != unix.SOCK_STREAM {
		return false
	}
	to, err := destination(s.family, address)
	port := b.Redirects[to.Port()]
	if err != nil || port == 0 || !to.Addr().IsLoopback() {
		return false
	}
	binary.BigEndian.PutUint16(address[2:], port)
	return true
}

// address copies a socket address.
func (c *call) address(at uint64, size int) ([]byte, error) {
	const familySize, largestAddress = 2, 128
	if size < familySize || size > largestAddress {
		return nil, unix.EINVAL
	}
	address := make([]byte, size)
	return address, c.read(at, address)
}

// connectLoopback lets TCP reach an allowed port, or one on which only the run and its peers listen.
func (b *broker) connectLoopback(c *call, s socket, address []byte) error {
	to, err := destination(s.family, address)
	if err != nil {
		return err
	}
	if s.kind != unix.SOCK_STREAM {
		// With no one bound there, a socket would stay connected to whoever comes next.
		if b.mayReachUDP(s, to) != nil || maySourceRoute() {
			return unix.EACCES
		}
		return c.dial(s, address)
	}
	if !to.Addr().IsLoopback() {
		return b.refuseConnect(to.String(), nil)
	}
	if !b.Ports.has(to.Port()) {
		listeners, err := tcpListeners(to)
		if err == nil && len(listeners) == 0 {
			// A second connect is one way to ask how the first went, and the server may have stopped listening.
			if _, err := unix.Getpeername(s.fd); err == nil {
				return unix.EISCONN
			}
			return unix.ECONNREFUSED // no fault of the sandbox's
		}
		if err != nil || !b.owned.reachable(listeners) {
			return b.refuseConnect(to.String(), err)
		}
	}
	if err := s.tieToLoopback(); err != nil {
		return err
	}
	return c.dial(s, address)
}

// destination parses an address. It rewrites "any", which the kernel would
// read as the socket's own address, to loopback.
func destination(family int, address []byte) (netip.AddrPort, error) {
	var raw []byte
	switch {
	case int(binary.NativeEndian.Uint16(address)) != family:
		return netip.AddrPort{}, unix.EAFNOSUPPORT
	case family == unix.AF_INET && len(address) >= unix.SizeofSockaddrInet4:
		raw = address[4:8]
	case family == unix.AF_INET6 && len(address) >= 24: // the scope may be left out
		raw = address[8:24]
	default:
		return netip.AddrPort{}, unix.EINVAL
	}
	ip, _ := netip.AddrFromSlice(raw)
	ip = ip.Unmap()
	if ip.IsUnspecified() {
		if ip.Is4() {
			ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
		} else {
			ip = netip.IPv6Loopback()
		}
		copy(raw[len(raw)-ip.BitLen()/8:], ip.AsSlice())
	}
	return netip.AddrPortFrom(ip, binary.BigEndian.Uint16(address[2:])), nil
}

// connectUnix goes by who listens and not by the path, since a program of the
// host may serve a socket inside the workspace.
func (b *broker) connectUnix(c *call, s socket, address []byte) error {
	name := address[2:]
	if binary.NativeEndian.Uint16(address) != unix.AF_UNIX || len(name) == 0 || len(address) > unix.SizeofSockaddrUnix {
		return unix.EINVAL
	}
	if s.kind == unix.SOCK_DGRAM && b.LandlockSockets {
		return errContinue
	}
	var listeners []uint64
	var label string
	var err error
	if name[0] == 0 {
		label = "@" + string(bytes.TrimRight(name[1:], "\x00"))
		listeners, err = abstractListeners(name)
	} else {
		path, _, _ := bytes.Cut(name, []byte{0})
		var file int
		if file, err = c.open(place{dir: unix.AT_FDCWD, path: string(path)}); err == nil {
			label, err = pathOf(file)
		} else {
			label = string(path) // the view may cover the folder of an allowed socket
		}
		if allowed, ok := b.allowedSocket(label); ok {
			if b.LandlockSockets && c.nested() {
				return errContinue // the inner sandbox has its say
			}
			return c.dialAllowed(s, allowed)
		}
		if errors.Is(err, unix.ENOENT) && paths.Within(label, "/tmp") && slices.Contains(b.Writable, "/tmp") {
			_ = b.refuseConnect("unix:"+label, err) // a private /tmp may hide the host's socket
		}
		if err != nil {
			return err
		}
		// From here on only this file counts, whatever becomes of its name.
		address = append(address[:2:2], byDescriptor(file)...)
		if listeners, err = fileListeners(file); err == nil && len(listeners) == 0 && !paths.WithinAny(label, b.Writable) {
			err = unix.EACCES // perhaps served from another network namespace
		}
	}
	switch {
	case err == nil && len(listeners) == 0:
		return unix.ECONNREFUSED
	case b.LandlockSockets && (errors.Is(err, errNoDiagnostics) || err == nil && b.owned.own(listeners)):
		// So the peer sees the caller's process id, and a nested sandbox's rules hold.
		return errContinue
	case err == nil && b.owned.reachable(listeners):
		if err := c.waiting(); err != nil {
			return err
		}
		return c.dial(s, address)
	}
	return b.refuseConnect("unix:"+label, err)
}

// dial connects the caller's socket. A caller that waits for the broker is deaf
// to signals, so while a connect blocks a watcher interrupts it as the kernel would.
func (c *call) dial(s socket, address []byte) error {
	const checkInterval = 50 * time.Millisecond
	watched := call{notification: c.notification, listener: c.listener}
	watcher := time.AfterFunc(checkInterval, func() {
		for ; watched.waiting() == nil; time.Sleep(checkInterval) {
			if watched.signalled() {
				const restartIfAllowed = unix.Errno(512) // ERESTARTSYS
				watched.reply(restartIfAllowed)
			}
		}
	})
	defer watcher.Stop()
	_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(s.fd), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address)))
	return asError(errno)
}

// signalled reports whether a signal waits that the calling thread must handle.
func (c *call) signalled() bool {
	set := func(key string) uint64 {
		bits, _ := strconv.ParseUint(c.status(key), 16, 64)
		return bits
	}
	pending := set("SigPnd")
	// The kernel offers a process's signals to its first thread first.
	if c.status("Tgid") == strconv.Itoa(int(c.tid)) {
		pending |= set("ShdPnd")
	}
	return pending&^set("SigBlk") != 0
}
