package gateway

import (
	"encoding/binary"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// sameUser reports whether the other end of a loopback connection belongs to
// our user. Where the kernel won't say, it passes: a stranger still lacks the stand-ins.
func sameUser(conn net.Conn) bool {
	theirs, ours := conn.RemoteAddr().(*net.TCPAddr).AddrPort(), conn.LocalAddr().(*net.TCPAddr).AddrPort()
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return true
	}
	defer unix.Close(fd)

	// A struct nlmsghdr and a struct inet_diag_req_v2 that name one socket.
	const requestSize, uidOffset = 56, unix.SizeofNlMsghdr + 64
	message := make([]byte, unix.SizeofNlMsghdr+requestSize)
	binary.NativeEndian.PutUint32(message, uint32(len(message)))
	binary.NativeEndian.PutUint16(message[4:], unix.SOCK_DIAG_BY_FAMILY)
	binary.NativeEndian.PutUint16(message[6:], unix.NLM_F_REQUEST)
	request := message[unix.SizeofNlMsghdr:]
	request[0], request[1] = unix.AF_INET6, unix.IPPROTO_TCP
	if theirs.Addr().Unmap().Is4() {
		request[0] = unix.AF_INET
	}
	binary.BigEndian.PutUint16(request[8:], theirs.Port())
	binary.BigEndian.PutUint16(request[10:], ours.Port())
	copy(request[12:], theirs.Addr().Unmap().AsSlice())
	copy(request[28:], ours.Addr().Unmap().AsSlice())
	binary.NativeEndian.PutUint64(request[48:], ^uint64(0)) // any cookie
	if _, err := unix.Write(fd, message); err != nil {
		return true
	}

	answer := make([]byte, 4096)
	n, err := unix.Read(fd, answer)
	if err != nil || n < uidOffset+4 || binary.NativeEndian.Uint16(answer[4:]) != unix.SOCK_DIAG_BY_FAMILY {
		return true
	}
	return binary.NativeEndian.Uint32(answer[uidOffset:]) == uint32(os.Geteuid())
}
