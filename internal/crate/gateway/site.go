package gateway

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/crate/login"
)

// A site is a host and port to which logins are bound.
type site struct {
	gateway *Gateway
	host    credential.Host
	logins  []*login.Login
	// upstream keeps the connections to the true host.
	upstream func() *http.Transport

	mu sync.Mutex
	// standIns maps each secret that the host knows, also one that has expired, to its stand-in.
	standIns map[string]string
	// branches and nodes remember what the host said: each remote's default
	// branch, and which of GitHub's ids lie in the project.
	branches map[*login.Login]string
	nodes    map[string]bool
}

// siteKey gives the two usual names of this machine one key.
func siteKey(host string, port uint16) string {
	if host == "localhost" {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

func (g *Gateway) addLogin(l *login.Login) {
	key := siteKey(l.Host.Name, l.Host.Port)
	s := g.sites[key]
	if s == nil {
		s = &site{gateway: g, host: l.Host, standIns: map[string]string{}, branches: map[*login.Login]string{}, nodes: map[string]bool{}}
		s.upstream = sync.OnceValue(s.newTransport)
		g.sites[key] = s
	}
	s.logins = append(s.logins, l)
	s.secretOf(l)
}

// secretOf gives a login's secret, which from then on is hidden in the host's answers.
func (s *site) secretOf(l *login.Login) login.Secret {
	secret := l.Secret()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range secret.Values() {
		if s.standIns[value] == "" {
			s.standIns[value] = l.StandIn
		}
	}
	return secret
}

func (s *site) newTransport() *http.Transport {
	g := s.gateway
	t := &http.Transport{
		// Whatever a request's URL says, it goes to this site.
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return g.proxy.Dial(g.running, s.host.Name, s.host.Port)
		},
		TLSHandshakeTimeout: 30 * time.Second,
		IdleConnTimeout:     90 * time.Second,
		MaxIdleConnsPerHost: 64,
		DisableCompression:  true,
	}
	t.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := t.DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return tls.Client(buffered{conn, bufio.NewReaderSize(conn, batchSize)}, &tls.Config{ServerName: s.host.Name, RootCAs: g.roots()}), nil
	}
	return t
}
