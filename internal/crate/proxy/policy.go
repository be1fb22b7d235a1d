package proxy

import (
	"net/netip"
	"strings"
)

// A policy is the list of allowed hosts.
type policy struct {
	names map[string]bool // "*.suffix" patterns too
	addrs map[netip.Addr]bool
}

func newPolicy(hosts []string) policy {
	p := policy{names: map[string]bool{}, addrs: map[netip.Addr]bool{}}
	for _, host := range hosts {
		if addr, err := netip.ParseAddr(host); err == nil {
			p.addrs[addr.Unmap()] = true
		} else {
			p.names[strings.TrimSuffix(strings.ToLower(host), ".")] = true
		}
	}
	return p
}

// match gives the entry that allows host. A pattern covers names at any depth
// below its suffix, and neither the bare suffix nor an address.
func (p policy) match(host string) (rule string, ok bool) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return host, p.addrs[addr]
	}
	for rule, ok = host, true; ok; rule = "*." + host {
		if p.names[rule] {
			return rule, true
		}
		_, host, ok = strings.Cut(host, ".")
	}
	return "", false
}

// addressKind names an address that does not lead to the public internet, and
// gives "" for one that does.
func addressKind(addr netip.Addr) string {
	addr = addr.Unmap().WithZone("")
	in := func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) }
	switch b := addr.As16(); {
	case addr.IsLoopback(), addr.IsUnspecified(), in("0.0.0.0/8"):
		return "a loopback address"
	case addr.IsLinkLocalUnicast():
		return "a link-local address"
	case addr.IsPrivate(), in("100.64.0.0/10"), in("fec0::/10"), in("64:ff9b:1::/48"),
		in("192.0.0.0/24"), in("168.63.129.16/32"): // the last two hold clouds' own services
		return "a private address"
	case !addr.IsGlobalUnicast(), in("240.0.0.0/4"):
		return "a reserved address"
	case in("64:ff9b::/96"), in("::/96"): // a gateway delivers these to the IPv4 address inside
		return addressKind(netip.AddrFrom4([4]byte(b[12:])))
	case in("2002::/16"):
		return addressKind(netip.AddrFrom4([4]byte(b[2:6])))
	}
	return ""
}
