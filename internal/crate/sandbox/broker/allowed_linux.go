package broker

import (
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/paths"
)

// This file holds what the user allowed of the host: loopback ports and unix sockets.

// Ports is the set of the host's loopback ports that a command may reach. It
// can be replaced while the command runs. Nil is the empty set.
type Ports struct{ list atomic.Pointer[[]uint16] }

// NewPorts returns a set of the given ports.
func NewPorts(list []uint16) *Ports {
	p := new(Ports)
	p.Set(list)
	return p
}

// Set replaces the ports. Connections that were already made stay.
func (p *Ports) Set(list []uint16) { p.list.Store(&list) }

func (p *Ports) has(port uint16) bool { return p != nil && slices.Contains(*p.list.Load(), port) }

// A HostSocket is a unix socket of the host that a command may connect to.
type HostSocket struct {
	path string
	// The socket is found at name beneath the descriptor base. If name is empty, base is the socket itself.
	base int
	name string
}

// HoldSocket must be called before a mount view covers the host's folders.
// A server that restarts makes its socket anew, so the path is looked up at each
// connect. Where the command can write, it could move another of the host's
// sockets to that path; there only the file that is in place now counts.
func HoldSocket(path string, writable, covered []string) (HostSocket, error) {
	s := HostSocket{path: path, base: unix.AT_FDCWD, name: path}
	file, err := s.Open()
	if err != nil {
		return s, err
	}
	if paths.WithinAny(path, writable) {
		return HostSocket{path: path, base: file}, nil
	}
	_ = unix.Close(file)
	for _, dir := range covered {
		if rest, ok := strings.CutPrefix(path, dir+"/"); ok {
			s.name = rest
			s.base, err = unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
		}
	}
	return s, err
}

// Open returns a new descriptor for the socket's file.
func (s HostSocket) Open() (int, error) {
	if s.name == "" {
		return unix.FcntlInt(uintptr(s.base), unix.F_DUPFD_CLOEXEC, 0)
	}
	file, err := unix.Openat2(s.base, s.name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return -1, err
	}
	var st unix.Stat_t
	if unix.Fstat(file, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFSOCK {
		_ = unix.Close(file)
		return -1, unix.ENOTSOCK
	}
	return file, nil
}

// allowedSocket finds the grant for the path at which the caller's socket file lies.
func (b *broker) allowedSocket(path string) (HostSocket, bool) {
	// The view still shows the file of a server that has since restarted.
	path = filepath.Clean(strings.TrimSuffix(path, " (deleted)"))
	i := slices.IndexFunc(b.Sockets, func(s HostSocket) bool { return s.path == path })
	if i < 0 {
		return HostSocket{}, false
	}
	return b.Sockets[i], true
}

// dialAllowed connects to the granted file itself, whatever the caller's path led to.
func (c *call) dialAllowed(s socket, allowed HostSocket) error {
	file, err := c.hold(allowed.Open())
	if err != nil {
		return err
	}
	if err := c.waiting(); err != nil {
		return err
	}
	address := native.AppendUint16(nil, unix.AF_UNIX)
	return c.dial(s, append(address, byDescriptor(file)...))
}
