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
	setDumpable   = 4

	accessMode = 0x3
	oCreat     = 0x40
	oTrunc     = 0x200

	afUnix, afInet, afInet6, afNetlink     = 1, 2, 10, 16
	sockStream, sockDgram, sockSeqpacket   = 1, 2, 5
	sockTypeMask                           = 0xf
	protoIP, protoTCP, protoUDP, protoIPv6 = 0, 6, 17, 41
	netlinkRoute                           = 0
	msgFastOpen                            = 0x20000000
	tcpFastOpenConnect                     = 30
)

// refusedIoctls type into a terminal, or change a file or folder through a
// descriptor that was opened only for reading.
var refusedIoctls = []uint32{
	0x5412,                 // TIOCSTI
	0x541c,                 // TIOCLINUX
	0x5423,                 // TIOCSETD
	0x40086602,             // FS_IOC_SETFLAGS
	0x401c5820,             // FS_IOC_FSSETXATTR
	0x40087602,             // FS_IOC_SETVERSION
	0x40086604,             // EXT4_IOC_SETVERSION
	0x40806685,             // FS_IOC_ENABLE_VERITY
	0x800c6613,             // FS_IOC_SET_ENCRYPTION_POLICY
	0xc0506617,             // FS_IOC_ADD_ENCRYPTION_KEY
	0xc0406618,             // FS_IOC_REMOVE_ENCRYPTION_KEY
	0x40047211,             // FAT_IOCTL_SET_ATTRIBUTES
	0x50009401, 0x50009417, // BTRFS_IOC_SNAP_CREATE and its V2
	0x5000940e, 0x50009418, // BTRFS_IOC_SUBVOL_CREATE and its V2
	0x5000940f, 0x5000943f, // BTRFS_IOC_SNAP_DESTROY and its V2
	0x4008941a, // BTRFS_IOC_SUBVOL_SETFLAGS
	0xc0c89425, // BTRFS_IOC_SET_RECEIVED_SUBVOL
}

// routingOptions send a packet by way of another host: IPV6_2292RTHDR, IPV6_2292PKTOPTIONS and IPV6_RTHDR.
var routingOptions = []uint32{5, 6, 57}

// These options join a multicast or anycast group, whose address the kernel then sends to the neighbours.
var (
	// IP_ADD_MEMBERSHIP, IP_ADD_SOURCE_MEMBERSHIP, MCAST_JOIN_GROUP and MCAST_JOIN_SOURCE_GROUP.
	joinOptions = []uint32{35, 39, 42, 46}
	// IPV6_ADD_MEMBERSHIP, IPV6_JOIN_ANYCAST and the same two MCAST options.
	joinOptions6 = []uint32{20, 27, 42, 46}
)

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
	if o.Debug {
		list = append(list, on(tracing, yes))
	}
	if o.BrokerMetadata {
		// The broker can't read the arguments of a process that is not dumpable, such as ssh-agent.
		list = append(list, on("prctl", pick(arg(0), yes, when{setDumpable, pick(arg(1), yes, when{0, ret(pretend)})})))
	}
	return append(append(list, fileRules(o)...), socketRules(o)...)
}

func fileRules(o Options) []rule {
	change, truncate := ret(allow), ret(eacces)
	// open judges a call by the number of the argument that holds its flags.
	open := func(uint32) code { return ret(allow) }
	if o.BrokerMetadata {
		change, truncate = ret(notify), ret(notify)
	}
	list := []rule{on(metadata, change)}
	if o.BrokerMoves && o.BrokerMetadata {
		list = append(list, on(moves, ret(notify)))
	}
	if o.Witness && o.BrokerMetadata {
		open = func(flags uint32) code { return anyBit(arg(flags), accessMode|oCreat|oTrunc, ret(notify), ret(allow)) }
		list = append(list, rule{Witnessed, ret(notify)}, on("open", open(1)), on("openat", open(2)))
	}
	if o.Watch && o.BrokerMetadata {
		open = func(uint32) code { return ret(notify) }
		list = append(list, on(watched+" open openat", ret(notify)))
	}
	if o.LandlockTruncate && o.LandlockDevices {
		return list
	}
	// Landlock lets anything be opened for neither reading nor writing, which is enough for ioctl.
	refused := []uint32{accessMode, accessMode | oTrunc}
	if !o.LandlockTruncate {
		refused = append(refused, oTrunc) // it would empty a file that is opened for reading
		list = append(list, on("truncate", truncate))
	}
	guarded := func(flags uint32) code {
		return oneOf(masked(arg(flags), accessMode|oTrunc), refused, ret(eacces), open(flags))
	}
	return append(list, on("open", guarded(1)), on("openat", guarded(2)), on("openat2", ret(enosys)))
}

func socketRules(o Options) []rule {
	yes, refused := ret(allow), ret(eacces)
	tcp, udp, connect, listen := refused, refused, refused, yes
	switch {
	case o.BrokerSockets:
		tcp, udp, connect, listen = yes, ret(notify), ret(notify), ret(notify)
	case o.OpenNetwork, o.LandlockPorts:
		tcp, connect = yes, yes
	case o.LandlockSockets:
		connect = yes
	}
	join := ret(enodev) // as on a machine with no network
	if o.OpenNetwork {
		udp, join = yes, yes
	}
	// A datagram names its target in sendmsg, where only Landlock can see it.
	unixStream, unixDatagram, datagramPair := refused, refused, refused
	switch {
	case o.LandlockSockets, o.AnyUnixSocket && o.OpenNetwork:
		unixStream, unixDatagram, datagramPair = yes, yes, yes
	case o.BrokerSockets:
		unixStream, datagramPair = yes, ret(notify)
	}

	kind := masked(arg(1), sockTypeMask)
	unix := func(stream, datagram code) code {
		return pick(kind, refused, when{sockStream, stream}, when{sockSeqpacket, stream}, when{sockDgram, datagram})
	}
	// Multipath TCP passes by Landlock's rules. Go falls back to TCP on this error.
	protocol := func(number uint32, c code) code {
		return oneOf(arg(2), []uint32{0, number}, c, ret(eprotonosupport))
	}
	inet := pick(kind, refused, when{sockStream, protocol(protoTCP, tcp)}, when{sockDgram, protocol(protoUDP, udp)})
	// Fast Open connects without a call to connect.
	send := func(flags uint32, c code) code { return anyBit(arg(flags), msgFastOpen, ret(eopnotsupp), c) }
	sendTo, sendMessage, sendMessages := yes, yes, yes
	if o.OwnDatagrams && o.BrokerSockets {
		sendTo = pick(arg(5), ret(notify), when{0, yes}) // an address of no length is none
		sendMessage, sendMessages = anyBit(arg(2), UnbrokeredSend, yes, ret(notify)), ret(notify)
	}
	return []rule{
		on("socket", pick(arg(0), ret(eafnosupport),
			when{afUnix, unix(unixStream, unixDatagram)}, when{afInet, inet}, when{afInet6, inet},
			// Listing the network interfaces takes a routing socket.
			when{afNetlink, pick(arg(2), ret(eprotonosupport), when{netlinkRoute, yes})})),
		on("socketpair", pick(arg(0), ret(eafnosupport), when{afUnix, unix(yes, datagramPair)})),
		on("connect", connect),
		on("listen", listen),
		on("sendto", send(3, sendTo)),
		on("sendmsg", send(2, sendMessage)),
		on("sendmmsg", send(3, sendMessages)),
		on("setsockopt", pick(arg(1), yes,
			when{protoTCP, pick(arg(2), yes, when{tcpFastOpenConnect, ret(enoprotoopt)})},
			when{protoIP, oneOf(arg(2), joinOptions, join, yes)},
			when{protoIPv6, oneOf(arg(2), routingOptions, ret(enoprotoopt), oneOf(arg(2), joinOptions6, join, yes))})),
	}
}
