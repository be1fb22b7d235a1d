package agent

import (
	"errors"
	"os"
	"slices"

	"example.com/crate/internal/crate/allowed"
	"example.com/crate/internal/crate/gateway/sidecar"
	"example.com/crate/internal/crate/session"
	"example.com/crate/internal/crate/session/exposure"
	"example.com/crate/pkg/record"
)

// live applies the hosts and ports that the person allows while the agent runs.
type live struct {
	run     session.Run
	gateway *sidecar.Gateway
	// store has no file if the run takes no grant from it.
	store allowed.Store
	read  os.FileInfo
	// fixed are the ports that no remembered grant gave, and applied the grants in force, as crate allow spells them.
	fixed   []uint16
	applied []string
	ports   []uint16
}

func newLive(r session.Run, gateway *sidecar.Gateway, ports []uint16) *live {
	p := r.Plan
	l := &live{run: r, gateway: gateway, store: allowed.For(p.Workspace, p.Git)}
	if !p.TakesRemembered() || l.store.Exposed(p.Workspace) != nil || exposure.In(p.Workspace, r.Policy.Write...).Holds(l.store.File) {
		l.store.File = ""
	}
	if p.Remembered != nil {
		l.applied = slices.Clone(p.Remembered.Grants)
	}
	grants, _ := l.store.Read() // the planner has just read it
	l.ports = slices.DeleteFunc(grants.Ports(), func(port uint16) bool { return !slices.Contains(r.Policy.Ports, port) })
	l.fixed = slices.DeleteFunc(slices.Clone(r.Policy.Ports), func(port uint16) bool {
		return slices.Contains(l.ports, port) && !slices.Contains(ports, port)
	})
	return l
}

// sync costs one stat, unless the grants have changed.
func (l *live) sync() error {
	info, _ := os.Stat(l.store.File) // no file is no grant
	if info == nil && l.read == nil || info != nil && l.read != nil && os.SameFile(info, l.read) && info.ModTime().Equal(l.read.ModTime()) {
		return nil
	}
	if _, started := l.run.Scene(); !started {
		return nil
	}
	l.read = info
	grants, err := l.store.Read()
	if err != nil {
		return err
	}
	var portErr error
	if ports := grants.Ports(); !slices.Equal(ports, l.ports) {
		portErr, l.ports = l.run.SetPorts(slices.Concat(l.fixed, ports)), ports
	}
	for _, g := range grants {
		if slices.Contains(l.applied, g.String()) || g.Kind != allowed.Host && (g.Kind != allowed.Port || portErr != nil) {
			continue
		}
		if g.Kind == allowed.Host {
			err = errors.Join(err, l.gateway.Allow(g.Value))
		}
		l.applied = append(l.applied, g.String())
		l.run.Records.Audit(record.Granted{Kind: string(g.Kind), Value: g.Value})
	}
	return errors.Join(err, portErr)
}
