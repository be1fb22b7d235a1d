package proxy

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/netip"
	"slices"
)

// A Handler serves a client that asked for a bound host, as that host would: it
// reads what follows the CONNECT, or the one plain request. The connection is
// closed when it returns.
type Handler func(client net.Conn)

func handOver(req *request, client peer, handle Handler) {
	var first bytes.Buffer
	if req.tunnel() {
		_, _ = io.WriteString(client, connected) // a failure shows in the first read
	} else {
		_ = req.onward(false).writeTo(&first)
	}
	handle(&stream{Conn: client.Conn, in: io.MultiReader(&first, client.in)})
}

// Dial opens a connection to a bound host, through the upstream proxy if there
// is one. The user's own settings named that host, so it may lie on their own
// network, though not where clouds hand out credentials. The connection ends
// with ctx.
func (p *Proxy) Dial(ctx context.Context, host string, port uint16) (net.Conn, error) {
	req := &request{method: "CONNECT", host: host, port: port}
	way := route{via: p.upstream.hopFor(req)}
	if way.via == nil {
		way.addrs, way.err = p.net.resolve(ctx, host, false)
		for i, addr := range way.addrs {
			way.addrs[i] = addr.Unmap()
		}
		way.addrs = slices.DeleteFunc(way.addrs, netip.Addr.IsLinkLocalUnicast)
	}
	ctx, hangUp := context.WithCancel(ctx)
	server, err := p.connect(ctx, req, way)
	if err != nil {
		hangUp()
		return nil, err
	}
	return &stream{Conn: server.Conn, in: server.in, release: hangUp}, nil
}

// A stream is a connection whose first bytes have been read already.
type stream struct {
	net.Conn
	in      io.Reader
	release func()
}

func (s *stream) Read(b []byte) (int, error) { return s.in.Read(b) }

func (s *stream) Close() error {
	if s.release != nil {
		defer s.release()
	}
	return s.Conn.Close()
}
