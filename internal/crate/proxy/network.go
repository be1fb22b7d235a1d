package proxy

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// A network is all that the proxy asks of the world. Tests supply their own.
type network struct {
	lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	dial   dialFunc
	// own lists this machine's addresses.
	own func() []netip.Addr
	// unresolved holds the names that only the upstream proxy can resolve.
	unresolved *sync.Map
}

type dialFunc func(ctx context.Context, address string) (net.Conn, error)

func hostNetwork() network {
	return network{
		lookup: func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		},
		dial: func(ctx context.Context, address string) (net.Conn, error) {
			return (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
		},
		own: sync.OnceValue(func() (own []netip.Addr) {
			addrs, _ := net.InterfaceAddrs()
			for _, addr := range addrs {
				if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
					own = append(own, prefix.Addr())
				}
			}
			return own
		}),
		unresolved: new(sync.Map),
	}
}

// internal is addressKind, and also knows this machine by a public address.
func (n network) internal(addr netip.Addr) string {
	kind := addressKind(addr)
	if kind == "" && slices.Contains(n.own(), addr) {
		return "an address of this machine"
	}
	return kind
}

// upstreamLookup bounds a look-up that only checks a name. Behind a proxy,
// queries for outside names often go unanswered.
const upstreamLookup = 2 * time.Second

func (n network) resolve(ctx context.Context, host string, viaUpstream bool) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	if !viaUpstream {
		return n.lookup(ctx, host)
	}
	if _, known := n.unresolved.Load(host); known {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, upstreamLookup)
	defer cancel()
	addrs, err := n.lookup(ctx, host)
	if err != nil && ctx.Err() != nil {
		n.unresolved.Store(host, nil)
	}
	return addrs, err
}

// headStart is how long one address is tried alone, so that a broken IPv6
// route costs little.
const headStart = 250 * time.Millisecond

// dialFirst gives a connection to whichever address answers first.
func (n network) dialFirst(ctx context.Context, addrs []netip.Addr, port uint16) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type attempt struct {
		conn net.Conn
		err  error
	}
	done := make(chan attempt)
	var firstErr error
	for pending := 0; len(addrs) > 0 || pending > 0; {
		var next <-chan time.Time
		if len(addrs) > 0 {
			address := netip.AddrPortFrom(addrs[0], port).String()
			addrs, pending, next = addrs[1:], pending+1, time.After(headStart)
			go func() {
				conn, err := n.dial(ctx, address)
				select {
				case done <- attempt{conn, err}:
				case <-ctx.Done():
					if err == nil {
						_ = conn.Close()
					}
				}
			}()
		}
		select {
		case a := <-done:
			if a.err == nil {
				return a.conn, nil
			}
			pending, firstErr = pending-1, cmp.Or(firstErr, a.err)
		case <-next:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, cmp.Or(firstErr, errors.New("the name has no address"))
}
