package credential

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// A Host is where a credential may be sent.
type Host struct {
	// Name is an address, or a name in lower case with no final dot.
	Name string
	Port uint16
	// Plain allows http without TLS. Only loopback has it.
	Plain bool
}

// ParseHost reads HOST, HOST:PORT or a URL, whose path is ignored. An error
// repeats no more than the host's name.
func ParseHost(raw string) (Host, error) {
	scheme, rest, found := strings.Cut(raw, "://")
	if !found {
		scheme, rest = "", raw
	}
	u, err := url.Parse("//" + rest)
	scheme = strings.ToLower(scheme)
	if err != nil || u.User != nil || scheme != "" && scheme != "http" && scheme != "https" {
		return Host{}, errors.New("a host is a name or an address, with an optional port, as in api.example.com:8443")
	}
	h := Host{Name: strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")}
	if addr, err := netip.ParseAddr(h.Name); err == nil && addr.Zone() == "" {
		h.Name = addr.Unmap().String()
	} else if !isHostName(h.Name) {
		return Host{}, errors.New("a credential is bound to one exact host, such as api.example.com, with no wildcard")
	}
	usual := "443"
	if scheme == "http" {
		usual = "80"
	}
	port, err := strconv.ParseUint(cmp.Or(u.Port(), usual), 10, 16)
	if err != nil || port == 0 {
		return Host{}, errors.New("a port is a number from 1 to 65535")
	}
	h.Port = uint16(port)
	if !h.Loopback() && (scheme == "http" || scheme == "" && port == 80) {
		return Host{}, fmt.Errorf("%s is plain http, which would show the login to the network; use https", h)
	}
	h.Plain = h.Loopback() && scheme != "https"
	return h, nil
}

func isHostName(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return false
		}
	}
	return len(name) <= 253
}

// Loopback reports whether the host is this machine.
func (h Host) Loopback() bool {
	addr, err := netip.ParseAddr(h.Name)
	return h.Name == "localhost" || err == nil && addr.IsLoopback()
}

// String gives the host and its port.
func (h Host) String() string { return net.JoinHostPort(h.Name, strconv.Itoa(int(h.Port))) }
