package filter

import "strings"

// A rule gives calls their verdict. A later rule replaces an earlier one.
type rule struct {
	calls []string
	code  code
}

func on(calls string, c code) rule { return rule{strings.Fields(calls), c} }

// The kernel's constants, the same on amd64 and arm64.
const (
	// CLONE_NEWNS, NEWCGROUP, NEWUTS, NEWIPC, NEWUSER, NEWPID and NEWNET.
	newNamespaces = 0x7e020000
	newTime       = 0x80 // only for unshare: clone has the exit signal there
	newListener   = 1 << 3

	accessMode = 0x3
	oTrunc     = 0x200

	afUnix, afInet, afInet6, afNetlink   = 1, 2, 10, 16
	sockStream, sockDgram, sockSeqpacket = 1, 2, 5
	sockTypeMask                         = 0xf
	protoTCP, protoUDP, protoIPv6        = 6, 17, 41
	netlinkRoute                         = 0
	msgFastOpen                          = 0x20000000
	tcpFastOpenConnect                   = 30
)

// refusedIoctls type into a terminal, or change a file through a descriptor
// that was opened only for reading.
var refusedIoctls = []uint32{
	0x5412,     // TIOCSTI
	0x541c,     // TIOCLINUX
	0x5423,     // TIOCSETD
	0x40086602, // FS_IOC_SETFLAGS
	0x401c5820, // FS_IOC_FSSETXATTR
	0x40087602, // FS_IOC_SETVERSION
	0x40086604, // EXT4_IOC_SETVERSION
	0x40806685, // FS_IOC_ENABLE_VERITY
	0x800c6613, // FS_IOC_SET_ENCRYPTION_POLICY
}

// routingOptions send a packet by way of another host: IPV6_2292RTHDR, IPV6_2292PKTOPTIONS and IPV6_RTHDR.
var routingOptions = []uint32{5, 6, 57}

func rules(o Options) []rule {
	yes, no := ret(allow), ret(eperm)
	list := []rule{
		on(allowed, yes),
		on(forbidden, no),
		// clone3 stays unknown, since its flags are behind a pointer.
		on("clone", anyBit(arg(0), newNamespaces, no, yes)),
		on("unshare", anyBit(arg(0), newNamespaces|newTime, no, yes)),
		on("ioctl", oneOf(arg(1), refusedIoctls, no, yes)),
		// A listener of its own would let the command answer for a broker that has died.
		on("seccomp", anyBit(arg(1), newListener, ret(ebusy), yes)),
		// Lowering another process's limits can kill it.
		on("prlimit64", pick(arg(0), pick(arg(2), no, when{0, pick(upperHalf(2), no, when{0, yes})}), when{0, yes})),
	}
	return append(append(list, fileRules(o)...), socketRules(o)...)
}

func fileRules(o Options) []rule {
	change, open, truncate := ret(allow), ret(allow), ret(eacces)
	if o.BrokerMetadata {
		change, truncate = ret(notify), ret(notify)
	}
	list := []rule{on(metadata, change)}
	if o.Watch && o.BrokerMetadata {
		open = ret(notify)
		list = append(list, on(watched+" open openat", open))
	}
	if o.LandlockTruncate {
		return list
	}
	// An older Landlock lets O_TRUNC empty a file that is opened for reading, or for neither reading nor writing.
	guarded := func(flags uint32) code {
		return oneOf(masked(arg(flags), accessMode|oTrunc), []uint32{oTrunc, oTrunc | accessMode}, ret(eacces), open)
	}
	return append(list, on("open", guarded(1)), on("openat", guarded(2)), on("openat2", ret(enosys)), on("truncate", truncate))
}

func socketRules(o Options) []rule {
	yes, refused := ret(allow), ret(eacces)
	tcp, udp, connect, listen := refused, refused, refused, yes
	switch {
	case o.BrokerSockets:
		tcp, udp, connect, listen = yes, ret(notify), ret(notify), ret(notify)
	case o.OpenNetwork:
		tcp, connect = yes, yes
	case o.LandlockSockets:
		connect = yes
	}
	if o.OpenNetwork {
		udp = yes
	}
	// A datagram names its target in sendmsg, where only Landlock can see it.
	unixStream, unixDatagram := refused, refused
	if o.LandlockSockets {
		unixDatagram = yes
	}
	if o.LandlockSockets || o.BrokerSockets {
		unixStream = yes
	}

	kind := masked(arg(1), sockTypeMask)
	unix := func(stream code) code {
		return pick(kind, refused, when{sockStream, stream}, when{sockSeqpacket, stream}, when{sockDgram, unixDatagram})
	}
	// Multipath TCP passes by Landlock's rules. Go falls back to TCP on this error.
	protocol := func(number uint32, c code) code {
		return oneOf(arg(2), []uint32{0, number}, c, ret(eprotonosupport))
	}
	inet := pick(kind, refused, when{sockStream, protocol(protoTCP, tcp)}, when{sockDgram, protocol(protoUDP, udp)})
	// Fast Open connects without a call to connect.
	send := func(flags uint32) code { return anyBit(arg(flags), msgFastOpen, ret(eopnotsupp), yes) }
	return []rule{
		on("socket", pick(arg(0), ret(eafnosupport),
			when{afUnix, unix(unixStream)}, when{afInet, inet}, when{afInet6, inet},
			// Listing the network interfaces takes a routing socket.
			when{afNetlink, pick(arg(2), ret(eprotonosupport), when{netlinkRoute, yes})})),
		on("socketpair", pick(arg(0), ret(eafnosupport), when{afUnix, unix(yes)})),
		on("connect", connect),
		on("listen", listen),
		on("sendto sendmmsg", send(3)),
		on("sendmsg", send(2)),
		on("setsockopt", pick(arg(1), yes,
			when{protoTCP, pick(arg(2), yes, when{tcpFastOpenConnect, ret(enoprotoopt)})},
			when{protoIPv6, oneOf(arg(2), routingOptions, ret(enoprotoopt), yes)})),
	}
}
