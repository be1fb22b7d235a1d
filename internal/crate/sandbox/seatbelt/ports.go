package seatbelt

import (
	"strconv"
	"strings"
)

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
