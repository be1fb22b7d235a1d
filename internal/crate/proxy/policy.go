package proxy

import (
	"net/netip"
	"strings"
	"sync"
)

// A policy is the list of allowed hosts.
type policy struct {
	mu    sync.RWMutex
	names map[string]bool // patterns too
	addrs map[netip.Addr]bool
}

func newPolicy(hosts []string) *policy {
	p := &policy{names: map[string]bool{}, addrs: map[netip.Addr]bool{}}
	p.add(hosts)
	return p
}

func (p *policy) add(hosts []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, host := range hosts {
		if addr, err := netip.ParseAddr(host); err == nil {
			p.addrs[addr.Unmap()] = true
		} else {
			p.names[strings.TrimSuffix(strings.ToLower(host), ".")] = true
		}
	}
}

func (p *policy) hasAddr(addr netip.Addr) bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.addrs[addr]
}

func (p *policy) hasAnyAddr() bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return len(p.addrs) > 0
}

// match gives the entry that allows host. A pattern covers names at any depth
// below its suffix, and neither the bare suffix nor an address. "*" covers
// every host; whether it is public is judged by its addresses afterwards.
func (p *policy) match(host string) (rule string, ok bool) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if addr, err := netip.ParseAddr(host); err == nil {
		if p.addrs[addr] {
			return host, true
		}
		return "*", p.names["*"]
	}
	for rule, ok = host, true; ok; rule = "*." + host {
		if p.names[rule] {
			return rule, true
		}
		_, host, ok = strings.Cut(host, ".")
	}
	return "*", p.names["*"]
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
