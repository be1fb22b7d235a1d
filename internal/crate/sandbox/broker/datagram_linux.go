package broker

import (
	"cmp"
	"errors"
	"net/netip"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/crate/pkg/record"
)

// This file lets UDP pass between the run's own sockets. Landlock refuses every
// UDP connect and every send that names an address, so whatever the broker does
// not do itself it can leave to the kernel. Without that, sockets are made deaf and mute.

// udpSocket makes a UDP socket. Even a useless one is needed: Java lists the
// network interfaces with one, and Gradle binds one before it starts.
func (b *broker) udpSocket(c *call) error {
	kind := c.int(1)
	fd, err := c.hold(unix.Socket(c.int(0), kind|unix.SOCK_CLOEXEC, c.int(2)))
	if err != nil {
		return err
	}
	if b.OwnDatagrams {
		err = b.adoptUDP(fd)
	} else {
		err = silence(fd)
	}
	if err != nil {
		return err
	}
	c.result, err = c.give(fd, kind)
	return err
}

// lockFilter decides for good what a socket receives. A tie to loopback would
// not last: disconnecting a UDP socket undoes it.
func lockFilter(fd int, program ...unix.SockFilter) error {
	filter := &unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	return cmp.Or(unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, filter),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_LOCK_FILTER, 1))
}

func silence(fd int) error {
	if err := lockFilter(fd, unix.SockFilter{Code: unix.BPF_RET}); err != nil {
		return err
	}
	// The kernel answers ENOTCONN and shuts the socket all the same, for good.
	if err := unix.Shutdown(fd, unix.SHUT_WR); !errors.Is(err, unix.ENOTCONN) {
		return err
	}
	return nil
}

// adoptUDP notes a socket as the run's own, and has it hear only the loopback device.
func (b *broker) adoptUDP(fd int) error {
	const (
		deviceIndex   = 0xfffff000 + 8 // SKF_AD_OFF + SKF_AD_IFINDEX
		loopbackIndex = 1
		whole         = 0xffffffff
	)
	cookie, err := unix.GetsockoptUint64(fd, unix.SOL_SOCKET, unix.SO_COOKIE)
	if err != nil {
		return err
	}
	b.ownUDP.add(cookie)
	return lockFilter(fd,
		unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: deviceIndex},
		unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: loopbackIndex, Jf: 1},
		unix.SockFilter{Code: unix.BPF_RET, K: whole},
		unix.SockFilter{Code: unix.BPF_RET})
}

// errNoReceiver is the refusal of a loopback port at which no one would hear.
var errNoReceiver = errors.New("no socket is bound there")

// mayReachUDP returns nil if only the run's own sockets would get a datagram sent to the address.
func (b *broker) mayReachUDP(s socket, to netip.AddrPort) error {
	if b.OwnDatagrams && to.Addr().IsLoopback() {
		receivers, err := boundTo(unix.IPPROTO_UDP, anyState, to)
		switch {
		case err != nil:
		case len(receivers) > 0 && b.ownUDP.own(receivers):
			return s.tieToLoopback()
		case len(receivers) == 0 && to.Port() != dnsPort:
			return errNoReceiver
		}
	}
	// Other ports are mostly probes for a route, as getaddrinfo makes.
	if to.Port() == dnsPort {
		b.report(record.Connect, "dns")
	}
	return unix.EACCES
}

const dnsPort = 53

// maySourceRoute reports whether the kernel lets a thread with no capabilities,
// as the broker's are, send by way of another host. A connected socket, whose
// sends Landlock doesn't judge, could then reach any machine.
var maySourceRoute = sync.OnceValue(func() bool {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return true
	}
	defer func() { _ = unix.Close(fd) }()
	const byWayOfLoopback = "\x83\x07\x04\x7f\x00\x00\x01\x01" // a loose source route, padded
	return !errors.Is(unix.SetsockoptString(fd, unix.IPPROTO_IP, unix.IP_OPTIONS, byWayOfLoopback), unix.EPERM)
})

// A datagram is where a send's arguments lie in the caller's memory.
type datagram struct {
	address     uint64
	addressSize int
	parts       []span
	control     span
	flags       int
}

// A span is struct iovec.
type span struct{ start, size uint64 }

// messageHeader is struct msghdr.
type messageHeader struct {
	address          uint64
	addressSize, _   uint32
	parts, partCount uint64
	control          span
	_                uint64
}

func (b *broker) sendTo(c *call) error {
	return b.send(c, datagram{address: c.args[4], addressSize: c.int(5), parts: []span{{c.args[1], c.args[2]}}, flags: c.int(3)})
}

func (b *broker) sendMessage(c *call, flags int) error {
	const mostParts = 1024 // UIO_MAXIOV
	var h messageHeader
	err := c.read(c.args[1], unsafe.Slice((*byte)(unsafe.Pointer(&h)), unsafe.Sizeof(h)))
	if err != nil || h.address == 0 || h.partCount > mostParts {
		return errContinue
	}
	parts := make([]span, h.partCount)
	if c.read(h.parts, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(parts))), len(parts)*int(unsafe.Sizeof(span{})))) != nil {
		return errContinue
	}
	return b.send(c, datagram{h.address, int(int32(h.addressSize)), parts, h.control, flags})
}

// sendMessages sends the first of them. A short count tells the caller to go on with the rest.
func (b *broker) sendMessages(c *call) error {
	if c.int(2) == 0 {
		return errContinue
	}
	if err := b.sendMessage(c, c.int(3)); err != nil {
		return err
	}
	sent := native.AppendUint32(nil, uint32(c.result))
	c.result = 1
	return c.write(c.args[1]+uint64(unsafe.Sizeof(messageHeader{})), sent)
}

// send judges a copy of the address, and then sends a copy of the datagram there.
func (b *broker) send(c *call, d datagram) error {
	s, err := c.takeSocket()
	if err != nil || !s.inet() || s.kind != unix.SOCK_DGRAM {
		return errContinue
	}
	address, err := c.address(d.address, d.addressSize)
	if err != nil {
		return errContinue
	}
	to, err := destination(int(native.Uint16(address)), address)
	if err != nil {
		return errContinue
	}
	data, err := c.gather(d.parts...)
	if err != nil {
		return err
	}
	control, err := c.gather(d.control)
	if err != nil {
		return err
	}
	if err := c.waiting(); err != nil {
		return err
	}
	b.udp.Lock()
	defer b.udp.Unlock()
	err = b.mayReachUDP(s, to)
	if errors.Is(err, errNoReceiver) {
		c.result = len(data) // it would have been lost anyway
		return nil
	}
	if err != nil {
		return err
	}
	var target unix.Sockaddr = &unix.SockaddrInet6{Addr: to.Addr().As16(), Port: int(to.Port())}
	if native.Uint16(address) == unix.AF_INET {
		target = &unix.SockaddrInet4{Addr: to.Addr().As4(), Port: int(to.Port())}
	}
	c.result, err = unix.SendmsgN(s.fd, data, segmentSize(control), target, d.flags&unix.MSG_MORE|unix.MSG_DONTWAIT)
	return err
}

// gather copies parts of the caller's memory that together fit in a datagram.
func (c *call) gather(parts ...span) (data []byte, err error) {
	const largest = 1 << 16
	for _, part := range parts {
		if part.size > uint64(largest-len(data)) {
			return nil, unix.EMSGSIZE
		}
		data = append(data, make([]byte, part.size)...)
		if err := c.read(part.start, data[len(data)-int(part.size):]); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// segmentSize keeps the one control message that changes what arrives. Others could choose a device or a route.
func segmentSize(control []byte) []byte {
	for len(control) >= unix.CmsgLen(0) {
		header, data, rest, err := unix.ParseOneSocketControlMessage(control)
		if err != nil {
			break
		}
		if header.Level == unix.SOL_UDP && header.Type == unix.UDP_SEGMENT {
			return control[:unix.CmsgLen(len(data))]
		}
		control = rest
	}
	return nil
}
