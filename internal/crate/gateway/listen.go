package gateway

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"example.com/crate/internal/crate/proxy"
)

const (
	headTimeout = 30 * time.Second
	// maxClients bounds the connections to one door, as the proxy bounds its own.
	maxClients = 1024
)

// A client is one connection of the command's to a site, after any TLS.
type client struct {
	net.Conn
	site   *site
	secure bool
	// done is closed with the connection.
	done    chan struct{}
	closing sync.Once
}

func (c *client) Close() error {
	defer c.closing.Do(func() { close(c.done) })
	return c.Conn.Close()
}

// clients is the listener of the one HTTP server, which sites hand their connections to.
type clients struct {
	next    chan net.Conn
	running context.Context
}

func (l *clients) Accept() (net.Conn, error) {
	select {
	case conn := <-l.next:
		return conn, nil
	case <-l.running.Done():
		return nil, net.ErrClosed
	}
}

func (*clients) Close() error   { return nil }
func (*clients) Addr() net.Addr { return &net.TCPAddr{} }

type clientKey struct{}

func (g *Gateway) startServer() {
	g.clients = &clients{make(chan net.Conn), g.running}
	// Each request holds this lock for reading, so that Close can wait for its event.
	var answering sync.RWMutex
	g.server = &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			answering.RLock()
			defer answering.RUnlock()
			if g.running.Err() == nil {
				r.Context().Value(clientKey{}).(*client).answer(w, r)
			}
		}),
		BaseContext: func(net.Listener) context.Context { return g.running },
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return context.WithValue(ctx, clientKey{}, conn)
		},
		ReadHeaderTimeout: headTimeout, MaxHeaderBytes: 64 << 10, ErrorLog: silent,
	}
	g.working.Go(func() {
		_ = g.server.Serve(g.clients) // it ends with the gateway
		answering.Lock()
		defer answering.Unlock()
	})
}

// silent drops the standard library's complaints, which could quote a header.
var silent = log.New(io.Discard, "", 0)

// buffered is a connection that is read through a buffer.
type buffered struct {
	net.Conn
	in *bufio.Reader
}

func (c buffered) Read(b []byte) (int, error) { return c.in.Read(b) }

// serve answers one connection as the site would, with TLS if the client starts it.
func (s *site) serve(conn net.Conn) {
	g := s.gateway
	if g.config.Decided != nil {
		g.config.Decided(proxy.Decision{Target: s.host.String(), Allowed: true, Reason: "bound to the credential " + s.logins[0].Kind.Name})
	}
	in := bufio.NewReader(conn)
	first, err := in.Peek(1)
	if err != nil {
		return
	}
	const handshake = 0x16
	c := &client{Conn: buffered{conn, in}, site: s, secure: first[0] == handshake, done: make(chan struct{})}
	if c.secure {
		// TLS ends with a small write, so nothing is left in the batch.
		c.Conn = tls.Server(&batched{Conn: c.Conn}, g.authority.configs[s])
	}
	select {
	case g.clients.next <- c:
		<-c.done
	case <-g.running.Done():
	}
}

// openDoors gives each site on loopback a port of its own. Tools never ask a proxy for loopback.
func (g *Gateway) openDoors() error {
	g.Redirects = map[uint16]uint16{}
	var plainTCP net.ListenConfig
	plainTCP.SetMultipathTCP(false) // an outer sandbox refuses it
	for key, s := range g.sites {
		if !s.host.Loopback() {
			continue
		}
		address, _, _ := net.SplitHostPort(key)
		if g.Redirects[s.host.Port] != 0 {
			return fmt.Errorf("credentials are bound to port %d on two loopback addresses; use one", s.host.Port)
		}
		door, err := plainTCP.Listen(g.running, "tcp", net.JoinHostPort(address, "0"))
		if err != nil {
			return fmt.Errorf("listen for %s: %w", s.host, err)
		}
		port := door.Addr().(*net.TCPAddr).AddrPort().Port()
		g.doors, g.Ports, g.Redirects[s.host.Port] = append(g.doors, door), append(g.Ports, port), port
		g.working.Go(func() { s.accept(door) })
	}
	return nil
}

func (s *site) accept(door net.Listener) {
	g := s.gateway
	slots := make(chan struct{}, maxClients)
	for {
		conn, err := door.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(50 * time.Millisecond) // out of descriptors for now
			continue
		}
		slots <- struct{}{}
		g.working.Go(func() {
			defer func() { <-slots }()
			defer conn.Close()
			defer context.AfterFunc(g.running, func() { _ = conn.Close() })()
			if sameUser(conn) {
				s.serve(conn)
			}
		})
	}
}
