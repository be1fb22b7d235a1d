package proxy

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"net/textproto"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	socks "golang.org/x/net/proxy"
)

// upstream picks the proxy that the user's own environment names for a URL.
type upstream func(*url.URL) (*url.URL, error)

// NeedsTLS reports whether environ names an https:// upstream proxy, which only
// a Proxy with Config.Secure can use.
func NeedsTLS(environ []string) bool {
	_, without := newUpstream(environ, false)
	_, with := newUpstream(environ, true)
	return without != nil && with == nil
}

func newUpstream(environ []string, withTLS bool) (upstream, error) {
	var problem error
	address := func(names ...string) string {
		for _, name := range names {
			value := strings.TrimSpace(getenv(environ, name))
			if value == "" {
				continue
			}
			if !strings.Contains(value, "://") {
				value = "http://" + value
			}
			// Going round a proxy that we cannot use would defeat its owner.
			// The value stays out of the message, since it may hold a password.
			u, err := url.Parse(value)
			if err != nil || u.Hostname() == "" || defaultPorts[u.Scheme] == "" || u.Scheme == "https" && !withTLS {
				problem = fmt.Errorf("allowed hosts cannot be reached through $%s: it must be an http://, https:// or socks5:// URL, with any password percent-encoded", name)
			}
			return value
		}
		return ""
	}
	c := httpproxy.Config{
		HTTPProxy:  address("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"),
		HTTPSProxy: address("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"),
		NoProxy:    cmp.Or(getenv(environ, "no_proxy"), getenv(environ, "NO_PROXY")),
	}
	return c.ProxyFunc(), problem
}

// hopFor gives the upstream proxy for req, or nil to go directly.
func (up upstream) hopFor(req *request) *hop {
	u := &url.URL{Scheme: "http", Host: req.target()}
	if req.tunnel() {
		u.Scheme = "https"
	}
	via, _ := up(u) // it fails only under CGI, which we never claim
	if via == nil {
		return nil
	}
	return &hop{via}
}

// defaultPorts has the schemes that an upstream proxy may have.
var defaultPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// A hop is an upstream proxy. It is the user's choice, so it may have any address.
type hop struct{ url *url.URL }

func (h *hop) socks() bool { return h.url.Scheme == "socks5" || h.url.Scheme == "socks5h" }

func (h *hop) authorize(header textproto.MIMEHeader) {
	if user := h.url.User; user != nil {
		password, _ := user.Password()
		header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
}

// connect gives a connection that is ready for req and ends with ctx.
func (h *hop) connect(ctx context.Context, dial dialFunc, secure func(net.Conn, string) net.Conn, req *request) (peer, error) {
	conn, err := dial(ctx, net.JoinHostPort(h.url.Hostname(), cmp.Or(h.url.Port(), defaultPorts[h.url.Scheme])))
	if err == nil {
		closeWith(ctx, conn)
		if h.url.Scheme == "https" {
			conn = secure(conn, h.url.Hostname())
		}
		server := peer{conn, bufio.NewReader(conn)}
		_ = conn.SetDeadline(time.Now().Add(dialTimeout))
		if err = h.shakeHands(server, req); err == nil {
			return server, conn.SetDeadline(time.Time{})
		}
	}
	return peer{}, fmt.Errorf("the upstream proxy: %w", err)
}

func (h *hop) shakeHands(server peer, req *request) error {
	if h.socks() {
		dialer, err := socks.FromURL(h.url, dialled{server.Conn})
		if err == nil {
			_, err = dialer.Dial("tcp", req.target())
		}
		return err
	}
	if !req.tunnel() {
		return nil
	}
	ask := head{"CONNECT " + req.target() + " HTTP/1.1", textproto.MIMEHeader{"Host": {req.target()}}}
	h.authorize(ask.header)
	if err := ask.writeTo(server); err != nil {
		return err
	}
	reply, err := readHead(server.in)
	if err == nil && reply.status()/100 != 2 {
		err = fmt.Errorf("it answered %.200q", reply.line)
	}
	return err
}

// dialled hands the SOCKS client a connection that is open already.
type dialled struct{ conn net.Conn }

func (d dialled) Dial(_, _ string) (net.Conn, error) { return d.conn, nil }
