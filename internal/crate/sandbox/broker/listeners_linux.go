package broker

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// This file asks the kernel, through sock_diag(7), who would answer a connect
// now. Remembering ports or paths would not do: the host can take one over.
// Listeners are named by their cookies, which the kernel never reuses.

var errNoDiagnostics = errors.New("the kernel doesn't list its sockets")

// Sets of states.
const (
	listening = 1 << 10 // TCP_LISTEN
	anyState  = ^uint32(0)
)

var native = binary.NativeEndian

// tcpListeners returns those that a connect to the address could reach.
func tcpListeners(to netip.AddrPort) ([]uint64, error) {
	return boundTo(unix.IPPROTO_TCP, listening, to)
}

// boundTo returns the sockets in the given states that a packet to the address could reach.
func boundTo(protocol byte, states uint32, to netip.AddrPort) (cookies []uint64, err error) {
	// Offsets in struct inet_diag_req_v2 and struct inet_diag_msg.
	const (
		requestSize, requestPort                        = 56, 8
		answerSize, answerPort, answerAddress, answerID = 72, 4, 8, 44
		v6OnlyAttribute                                 = 11
	)
	families := []byte{unix.AF_INET6}
	if to.Addr().Is4() {
		families = append(families, unix.AF_INET)
	}
	for _, family := range families {
		request := make([]byte, requestSize)
		request[0], request[1] = family, protocol
		native.PutUint32(request[4:], states)
		binary.BigEndian.PutUint16(request[requestPort:], to.Port())
		err := dump(request, answerSize, func(answer []byte) {
			bound := netip.AddrFrom4([4]byte(answer[answerAddress:]))
			if family == unix.AF_INET6 {
				bound = netip.AddrFrom16([16]byte(answer[answerAddress:])).Unmap()
			}
			v6Only := bytes.Equal(attribute(answer[answerSize:], v6OnlyAttribute), []byte{1})
			wildcard := bound.IsUnspecified() && (bound.Is4() == to.Addr().Is4() || bound.Is6() && !v6Only)
			if binary.BigEndian.Uint16(answer[answerPort:]) == to.Port() && (bound == to.Addr() || wildcard) {
				cookies = append(cookies, native.Uint64(answer[answerID:]))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return cookies, nil
}

// The attributes of a unix socket. Each is asked for by the bit of the same number.
const (
	unixName = 0
	unixFile = 1
)

func unixListeners(kind uint16, visit func(cookie uint64, value []byte)) error {
	// Offsets in struct unix_diag_req and struct unix_diag_msg.
	const requestSize, requestShow, answerSize, answerID = 24, 12, 16, 8
	request := make([]byte, requestSize)
	request[0] = unix.AF_UNIX
	native.PutUint32(request[4:], listening)
	native.PutUint32(request[requestShow:], 1<<kind)
	return dump(request, answerSize, func(answer []byte) {
		visit(native.Uint64(answer[answerID:]), attribute(answer[answerSize:], kind))
	})
}

func abstractListeners(name []byte) (cookies []uint64, err error) {
	err = unixListeners(unixName, func(cookie uint64, value []byte) {
		if bytes.Equal(value, name) {
			cookies = append(cookies, cookie)
		}
	})
	return cookies, err
}

// fileListeners returns those bound to a socket file.
func fileListeners(file int) (cookies []uint64, err error) {
	var st unix.Statx_t
	if err := unix.Statx(file, "", unix.AT_EMPTY_PATH, unix.STATX_TYPE|unix.STATX_INO|unix.STATX_MNT_ID, &st); err != nil {
		return nil, err
	}
	if st.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return nil, nil
	}
	err = unixListeners(unixFile, func(cookie uint64, value []byte) {
		if len(value) < 8 || native.Uint32(value) != uint32(st.Ino) {
			return
		}
		const minorBits = 20
		device := native.Uint32(value[4:])
		major, minor := device>>minorBits, device&(1<<minorBits-1)
		if major == st.Dev_major && minor == st.Dev_minor || mountedFrom(st.Mnt_id, major, minor) {
			cookies = append(cookies, cookie)
		}
	})
	return cookies, err
}

// mountedFrom reports whether a mount's file system has that device number.
// It is the one that sock_diag gives; on btrfs and overlayfs stat gives another.
func mountedFrom(mount uint64, major, minor uint32) bool {
	table, _ := os.ReadFile("/proc/self/mountinfo")
	for line := range strings.Lines(string(table)) {
		if rest, ok := strings.CutPrefix(line, fmt.Sprint(mount, " ")); ok {
			_, rest, _ = strings.Cut(rest, " ") // the parent's id
			return strings.HasPrefix(rest, fmt.Sprintf("%d:%d ", major, minor))
		}
	}
	return false
}

// dump sends a request and visits each answer of at least the given size.
func dump(request []byte, size int, visit func(answer []byte)) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%w: %w", errNoDiagnostics, err)
		}
	}()
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	header := make([]byte, unix.SizeofNlMsghdr)
	native.PutUint32(header, uint32(len(header)+len(request)))
	native.PutUint16(header[4:], unix.SOCK_DIAG_BY_FAMILY)
	native.PutUint16(header[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
	if _, err := unix.Write(fd, slices.Concat(header, request)); err != nil {
		return err
	}
	buffer := make([]byte, max(8<<10, unix.Getpagesize()))
	for {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return err
		}
		for _, m := range messages {
			if m.Header.Type == unix.NLMSG_DONE || m.Header.Type == unix.NLMSG_ERROR {
				return asError(unix.Errno(-int32(native.Uint32(m.Data))))
			}
			if len(m.Data) >= size {
				visit(m.Data)
			}
		}
	}
}

// attribute finds one in a list of netlink attributes.
func attribute(list []byte, kind uint16) []byte {
	for len(list) >= unix.SizeofRtAttr {
		size := int(native.Uint16(list))
		if size < unix.SizeofRtAttr || size > len(list) {
			break
		}
		if native.Uint16(list[2:]) == kind {
			return list[unix.SizeofRtAttr:size]
		}
		list = list[min(len(list), (size+3)&^3):]
	}
	return nil
}
