// Package gateway lets a confined command use the user's logins without holding
// them. The command gets stand-ins. For the hosts that a login is bound to, the
// gateway ends TLS, judges each request, and swaps the stand-in for the secret;
// it also runs ssh and the signer for git. Every other host is left to package proxy.
//
// It links net/http and TLS. A program that must start fast uses package sidecar.
package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"example.com/crate/internal/crate/gateway/sidecar"
	"example.com/crate/internal/crate/login"
	"example.com/crate/internal/crate/proxy"
	"example.com/crate/internal/crate/remote"
	"example.com/crate/internal/crate/state"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// Config says what a Gateway serves and whom it tells.
type Config = sidecar.Config

// A Gateway serves one run.
type Gateway struct {
	sidecar.Access

	config Config
	found  *login.Found
	// dir holds what the command reads. writable is what it can change.
	dir      string
	writable []string
	// key is what git's helpers show to be served.
	key string

	proxy     *proxy.Proxy
	sites     map[string]*site
	authority *authority
	// roots are the certificates by which hosts are verified.
	roots   func() *x509.CertPool
	server  *http.Server
	clients *clients
	doors   []net.Listener

	// running ends with Close, which waits for working.
	running context.Context
	stop    context.CancelFunc
	working sync.WaitGroup
}

// Start finds the plan's logins and listens on loopback. It fails if one that
// is not optional is missing.
func Start(c Config) (*Gateway, error) {
	c.Root = cmp.Or(c.Root, c.Plan.Workspace)
	g := &Gateway{config: c, key: rand.Text(), sites: map[string]*site{}}
	g.running, g.stop = context.WithCancel(context.Background())
	g.writable = slices.Concat(c.Plan.Filesystem.Write, []string{c.Plan.Workspace, c.Root})
	if git := c.Plan.Git; git != nil {
		g.writable = append(g.writable, git.Dir, git.CommonDir)
	}
	for _, step := range []func() error{g.findLogins, g.listen, g.writeFiles} {
		if err := step(); err != nil {
			g.Close()
			return nil, err
		}
	}
	return g, nil
}

func (g *Gateway) findLogins() error {
	folder, err := state.Find()
	if err != nil {
		return err
	}
	// Not in /tmp, which another run may share.
	parent := cmp.Or(g.config.Dir, string(folder))
	_ = os.MkdirAll(parent, 0o700) // a failure shows next
	parent, err = filepath.EvalSymlinks(parent)
	if err == nil {
		g.dir, err = os.MkdirTemp(parent, "proxy-")
	}
	if err != nil {
		return fmt.Errorf("cannot make a folder for the run's certificates: %w", err)
	}
	g.found, err = login.Find(login.Options{
		Plan: g.config.Plan, Environ: g.config.Environ, Ledger: remote.Open(folder), Dir: g.dir, Writable: g.writable,
	})
	if err != nil {
		return err
	}
	g.Warnings, g.Bound = g.found.Warnings, map[string][]string{}
	g.roots = sync.OnceValue(g.loadRoots)
	for _, l := range g.found.Logins {
		g.addLogin(l)
		target := l.Host.String()
		if l.Remote.Host != "" {
			target = l.Remote.String()
		}
		g.Bound[l.Kind.Name] = append(g.Bound[l.Kind.Name], target)
	}
	if git := g.found.Git; git != nil {
		for _, u := range git.SSH {
			g.Bound[git.Kind.Name] = append(g.Bound[git.Kind.Name], u.String())
		}
	}
	return nil
}

func (g *Gateway) listen() (err error) {
	if len(g.sites) > 0 {
		g.authority, err = newAuthority(g.sites)
		if err != nil {
			return fmt.Errorf("make the run's certificates: %w", err)
		}
		go g.roots() // parsing them takes longer than starting the command
	}
	g.startServer()
	network := g.config.Plan.Network
	hosts := slices.Clone(network.Hosts)
	for _, host := range g.found.Anonymous {
		if !host.Loopback() { // allowing that would open every port
			hosts = append(hosts, host.Name)
		}
	}
	g.proxy, err = proxy.Start(proxy.Config{
		Hosts: hosts, Open: network.Mode == plan.Open, Environ: g.config.Environ,
		Decided: g.config.Decided, Bound: g.bound, Admit: sameUser,
		Secure: func(conn net.Conn, host string) net.Conn {
			return tls.Client(conn, &tls.Config{ServerName: host, RootCAs: g.roots()})
		},
	})
	if err != nil {
		return err
	}
	g.Ports = []uint16{g.proxy.Port()}
	return g.openDoors()
}

func (g *Gateway) bound(host string, port uint16) proxy.Handler {
	if host == helperHost && g.found.Git != nil {
		return g.serveHelper
	}
	if s := g.sites[siteKey(host, port)]; s != nil {
		return s.serve
	}
	return nil
}

// Allow adds hosts, which count from the next connection on. "*" is every public host.
func (g *Gateway) Allow(hosts ...string) { g.proxy.Allow(hosts...) }

// Close ends every connection and every program that it started, and removes its files.
func (g *Gateway) Close() {
	g.stop()
	for _, door := range g.doors {
		_ = door.Close()
	}
	if g.server != nil {
		_ = g.server.Close()
	}
	if g.proxy != nil {
		g.proxy.Close()
	}
	g.working.Wait()
	if g.dir != "" {
		_ = os.RemoveAll(g.dir)
	}
}

func (g *Gateway) used(u record.CredentialUse) {
	if g.config.Used != nil {
		g.config.Used(u)
	}
}
