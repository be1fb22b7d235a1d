package sidecar

import (
	"net"
	"net/url"
	"strconv"
	"strings"

	"example.com/crate/internal/crate/credential"
)

// Endpoint gives the URL by which a command reaches a bound one, also where the
// sandbox cannot apply Redirects. Only a URL on loopback changes.
func (a *Access) Endpoint(raw string) string {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil {
		return raw
	}
	host, err := credential.ParseHost(u.Scheme + "://" + u.Host)
	port := a.Redirects[host.Port]
	if err != nil || !host.Loopback() || port == 0 {
		return raw
	}
	u.Host = net.JoinHostPort(strings.Replace(host.Name, "localhost", "127.0.0.1", 1), strconv.Itoa(int(port)))
	return u.String()
}
