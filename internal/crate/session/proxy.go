package session

import (
	"os"

	"example.com/crate/internal/crate/gateway/sidecar"
	"example.com/crate/internal/crate/proxy"
	"example.com/crate/pkg/plan"
)

// Proxy serves the plan's allowed hosts and credentials, if it has any.
func Proxy(r Run) (stop func(), err error) {
	if sidecar.Needed(r.Plan, os.Environ()) {
		_, stop, err = Gateway(r, os.Environ())
		return stop, err
	}
	if r.Policy.Network != plan.Filtered {
		return func() {}, nil
	}
	px, err := proxy.Start(proxy.Config{Hosts: r.Plan.Network.Hosts, Environ: os.Environ(), Decided: r.Decided})
	if err != nil {
		return nil, err
	}
	r.Policy.Env, r.Policy.Ports = px.Env(r.Policy.Env), append(r.Policy.Ports, px.Port())
	return px.Close, nil
}

// Gateway starts crate-proxy, which finds the logins in environ and the user's
// settings, and leads the policy to it. A Service of a caller's own can keep
// the gateway, to allow hosts while the command runs.
func Gateway(r Run, environ []string) (g *sidecar.Gateway, stop func(), err error) {
	p := r.Policy
	g, err = sidecar.Start(sidecar.Config{Plan: r.Plan, Root: p.Root, Dir: r.Records.State, Environ: environ, Decided: r.Decided, Used: r.Used})
	if err != nil {
		return nil, nil, err
	}
	stop = func() {
		if err := g.Close(); err != nil {
			r.Warn(err.Error())
		}
	}
	env, err := g.Env(p.Env)
	if err != nil {
		stop()
		return nil, nil, err
	}
	p.Env, p.Read, p.Ports, p.Redirects = env, append(p.Read, g.Reads...), append(p.Ports, g.Ports...), g.Redirects
	r.Warn(g.Warnings...)
	return g, stop, nil
}
