// Package proxy is a confined command's only way to other hosts: an HTTP proxy
// on loopback that serves the allowed names and refuses the rest.
//
// It speaks HTTP by itself because linking net/http would slow every run's start.
package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"sync"
	"time"

	"example.com/crate/internal/text"
)

// Config says what a Proxy allows and whom it tells.
type Config struct {
	// Hosts holds exact names, "*.suffix" patterns, addresses, and "*" for every public host.
	Hosts []string
	// Open allows every address, as a command with an open network has them anyway.
	Open bool
	// Environ is the unscrubbed environment, which may name an upstream proxy.
	Environ []string
	// Decided hears of each request, from many goroutines, until Close returns.
	Decided func(Decision)

	// The rest is for a program that links TLS.

	// Bound may take a connection over. It returns nil for a target that it leaves to the proxy.
	Bound func(host string, port uint16) Handler
	// Admit, if not nil, says whether a client is served at all.
	Admit func(client net.Conn) bool
	// Secure starts TLS with an https:// upstream proxy. Without it such a proxy is an error.
	Secure func(conn net.Conn, host string) net.Conn
}

// A Decision is the answer to one request.
type Decision struct {
	// Target is the host and port asked for.
	Target  string
	Allowed bool
	Reason  string
	// Flag, if any, is the one that would allow a refused request.
	Flag string
}

const (
	// maxClients bounds the descriptors that a command can make us hold.
	// Further clients wait their turn.
	maxClients  = 1024
	headTimeout = 30 * time.Second
	dialTimeout = 30 * time.Second
)

// A Proxy serves one run.
type Proxy struct {
	config   Config
	policy   *policy
	upstream upstream
	net      network
	listener net.Listener
	stop     context.CancelFunc
	serving  sync.WaitGroup
}

// Start listens on a free loopback port.
func Start(c Config) (*Proxy, error) { return start(c, hostNetwork()) }

func start(c Config, n network) (*Proxy, error) {
	up, err := newUpstream(c.Environ, c.Secure != nil)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	var plainTCP net.ListenConfig
	plainTCP.SetMultipathTCP(false) // an outer sandbox refuses it
	listener, err := plainTCP.Listen(ctx, "tcp4", "127.0.0.1:0")
	if err != nil {
		stop()
		return nil, fmt.Errorf("start the proxy for allowed hosts: %w", err)
	}
	p := &Proxy{config: c, policy: newPolicy(c.Hosts), upstream: up, net: n, listener: listener, stop: stop}
	p.serving.Go(func() { p.accept(ctx) })
	return p, nil
}

// Port is where the proxy listens on 127.0.0.1.
func (p *Proxy) Port() uint16 { return p.listener.Addr().(*net.TCPAddr).AddrPort().Port() }

// Allow adds hosts, which count from the next request on.
func (p *Proxy) Allow(hosts ...string) { p.policy.add(hosts) }

// Close ends every connection.
func (p *Proxy) Close() {
	p.stop()
	_ = p.listener.Close()
	p.serving.Wait()
}

func (p *Proxy) accept(ctx context.Context) {
	slots := make(chan struct{}, maxClients)
	for ctx.Err() == nil {
		client, err := p.listener.Accept()
		if err != nil {
			if !errors.Is(err, net.ErrClosed) {
				time.Sleep(50 * time.Millisecond) // out of descriptors for now
			}
			continue
		}
		slots <- struct{}{}
		p.serving.Go(func() {
			defer func() { <-slots }()
			p.serve(ctx, client)
		})
	}
}

// serve answers one request. A connection never carries a second, which could
// name another host.
func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	closeWith(ctx, client)

	in := bufio.NewReader(client)
	_ = client.SetReadDeadline(time.Now().Add(headTimeout))
	req, err := readRequest(in)
	switch {
	case errors.Is(err, errHeadSize):
		answer(client, "431 Request Header Fields Too Large", err.Error())
		return
	case err != nil:
		answer(client, "400 Bad Request", err.Error())
		return
	}
	_ = client.SetReadDeadline(time.Time{})
	if p.config.Admit != nil && !p.config.Admit(client) {
		answer(client, "403 Forbidden", "this proxy serves another user's run")
		return
	}
	if p.config.Bound != nil {
		if handle := p.config.Bound(req.host, req.port); handle != nil {
			handOver(req, peer{client, in}, handle)
			return
		}
	}

	way, decision := p.decide(ctx, req)
	if p.config.Decided != nil {
		p.config.Decided(decision)
	}
	if !decision.Allowed {
		why := decision.Target + " was refused: " + decision.Reason
		if decision.Flag != "" {
			why += "; allow it with " + decision.Flag
		}
		// Few clients show the body of a refused CONNECT; more show the status line.
		answer(client, "403 Forbidden by crate: "+why, why)
		return
	}
	server, err := p.connect(ctx, req, way)
	if err != nil {
		answer(client, "502 Bad Gateway", fmt.Sprintf("cannot reach %s: %v", decision.Target, err))
		return
	}
	if req.tunnel() {
		tunnel(peer{client, in}, server)
	} else {
		forward(req, way, peer{client, in}, server)
	}
}

// A route is how an allowed request gets to its host.
type route struct {
	// addrs were checked, and are dialled as they are: a second look-up could
	// give another answer.
	addrs []netip.Addr
	via   *hop
	// err is why the name has no addresses.
	err error
}

func (p *Proxy) decide(ctx context.Context, req *request) (route, Decision) {
	d := Decision{Target: req.target()}
	rule, ok := p.policy.match(req.host)
	if p.config.Open {
		rule, ok = "an open network", true
	}
	if !ok {
		// The name is not looked up: a DNS query would carry it out.
		d.Reason, d.Flag = "not an allowed host", allowFlag(req.host)
		return route{}, d
	}
	d.Allowed, d.Reason = true, "matches "+rule
	way := route{via: p.upstream.hopFor(req)}
	if way.via != nil {
		d.Reason += ", through the upstream proxy"
	}
	var found []netip.Addr
	found, way.err = p.net.resolve(ctx, req.host, way.via != nil)
	refusal := Decision{Target: d.Target}
	for _, addr := range found {
		addr = addr.Unmap()
		if kind := p.net.internal(addr); kind == "" || p.config.Open || p.policy.hasAddr(addr) {
			way.addrs = append(way.addrs, addr)
		} else if refusal.Reason == "" {
			refusal.Reason, refusal.Flag = fmt.Sprintf("it resolves to %s, %s", addr, kind), allowFlag(addr.String())
		}
	}
	// An upstream proxy picks the address itself, so there all must pass.
	if refusal.Reason != "" && (len(way.addrs) == 0 || way.via != nil) {
		return route{}, refusal
	}
	return way, d
}

// allowFlag offers nothing for a link-local address, where clouds hand out credentials.
func allowFlag(host string) string {
	if addr, err := netip.ParseAddr(host); err == nil && addr.IsLinkLocalUnicast() {
		return ""
	}
	return "--allow-host " + text.ShellWord(host)
}

func (p *Proxy) connect(ctx context.Context, req *request, way route) (peer, error) {
	if way.via != nil {
		return way.via.connect(ctx, p.net.dial, p.config.Secure, req)
	}
	if way.err != nil {
		return peer{}, way.err
	}
	conn, err := p.net.dialFirst(ctx, way.addrs, req.port)
	if err != nil {
		return peer{}, err
	}
	closeWith(ctx, conn)
	return peer{conn, bufio.NewReader(conn)}, nil
}

func closeWith(ctx context.Context, c io.Closer) {
	context.AfterFunc(ctx, func() { _ = c.Close() })
}

// answer sends a reply of our own.
func answer(client net.Conn, status, why string) {
	body := "crate: " + text.Printable(why) + "\n"
	fmt.Fprintf(client, "HTTP/1.1 %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s", status, len(body), body)
	linger(client)
}

// linger lets the client read a reply: closing with its bytes unread would
// reset the connection first.
func linger(client net.Conn) {
	closeWrite(client)
	_ = client.SetReadDeadline(time.Now().Add(time.Second))
	_, _ = io.Copy(io.Discard, client)
}
