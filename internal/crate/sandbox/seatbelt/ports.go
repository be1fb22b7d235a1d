package seatbelt

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// HostPorts returns the TCP ports on which something listens, from netstat's
// output. macOS may hide sockets from netstat without an error, and an empty
// list would open every port. So a listener of our own must be on the list.
func HostPorts(netstat func() ([]byte, error)) ([]uint16, error) {
	probe, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	out, err := netstat()
	if err != nil {
		return nil, err
	}
	ports := Listening(string(out))
	i := slices.Index(ports, netip.MustParseAddrPort(probe.Addr().String()).Port())
	if i < 0 {
		return nil, errors.New("its list is incomplete")
	}
	return slices.Delete(ports, i, i+1), nil
}

// Listening returns the TCP ports in the output of "netstat -an -p tcp" on
// which something listens. macOS writes an address as 127.0.0.1.8080 or *.8080.
func Listening(netstat string) (ports []uint16) {
	const local, state = 3, 5
	for line := range strings.Lines(netstat) {
		if fields := strings.Fields(line); len(fields) > state && fields[state] == "LISTEN" {
			address := fields[local]
			if port, err := strconv.ParseUint(address[strings.LastIndexByte(address, '.')+1:], 10, 16); err == nil && port != 0 {
				ports = append(ports, uint16(port))
			}
		}
	}
	return sorted(ports)
}
