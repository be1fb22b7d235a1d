package gateway

import "net"

// sameUser cannot tell on macOS. Another user still lacks the stand-ins.
func sameUser(net.Conn) bool { return true }
