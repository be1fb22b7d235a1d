// Package agent runs a coding client whole in one sandbox. It plans the run and
// serves it from outside: the model's key, the checkpoints, the put-back of
// protected files, the explanation of refusals, and grants made while it goes on.
//
// An [Agent]'s Plan and Session are for run.Execute.
package agent

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/client"
	"example.com/crate/internal/crate/agent/link"
	"example.com/crate/internal/crate/agent/private"
	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/internal/crate/gateway/sidecar"
	"example.com/crate/internal/crate/login"
	"example.com/crate/internal/crate/session"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/planner"
	"example.com/crate/pkg/record"
)

// HookFlag starts this program as a client's hook.
const HookFlag = "--hook"

// Options say what to run.
type Options struct {
	// Command starts a client or, with Any, any program.
	Command []string
	Any     bool
	Grants  planner.Options
	// Login starts a client with no key, so that the user can log in inside.
	Login bool
	// Say shows the user a line before the client starts.
	Say func(line string)
	// Log adds to the guard's log what a hook in that session has claimed.
	Log func(workspace, client, session string, claim record.GuardClaim) error
}

// An Agent is one run.
type Agent struct {
	options Options
	// client, user, model and folder are nil for a program that is no client.
	client *client.Client
	user   *private.User
	model  *private.Model
	folder *private.Folder
	// self is this program, and home the workspace's part of the state folder for agents.
	self, home string
	// registries are the origins that the user's tools named.
	registries []string
	// ports are those that were not remembered, and so cannot be revoked.
	ports    []uint16
	refusals *refusals
}

// New checks that the command is a client that is installed, or may be any program.
func New(o Options) (*Agent, error) {
	a := &Agent{options: o}
	for _, c := range client.Startable() {
		if len(o.Command) > 0 && slices.Contains(c.Programs, filepath.Base(o.Command[0])) {
			a.client = c
		}
	}
	known := client.StartableNames()
	switch {
	case len(o.Command) == 0:
		return nil, fmt.Errorf("name a client (%s), as in: crate agent claude", known)
	case a.client == nil && !o.Any:
		return nil, fmt.Errorf("unknown client %.80q; the clients are %s, and any other program goes after --", o.Command[0], known)
	case a.client == nil && o.Login:
		return nil, fmt.Errorf("--login is for a client (%s); give another program its key with --credential NAME@HOST", known)
	}
	if _, err := exec.LookPath(o.Command[0]); err != nil && a.client != nil {
		return nil, fmt.Errorf("cannot find %s; install %s, or give its path", o.Command[0], a.client.Title)
	}
	self, err := os.Executable()
	a.self = paths.Follow(self, nil)
	return a, err
}

// Session has the run served by a.
func (a *Agent) Session() session.Session {
	return session.Session{InPlace: true, SkipIgnored: true, Watch: true, Services: []session.Service{a.serve}}
}

// Refused lists what the sandbox has refused, once the run is over.
func (a *Agent) Refused() []record.Denial {
	if a.refusals == nil {
		return nil
	}
	return a.refusals.first
}

// HoldsKey reports whether a variable holds one of the model's keys.
func (a *Agent) HoldsKey(variable string) bool {
	value := strings.TrimSpace(os.Getenv(variable))
	return a.model != nil && slices.ContainsFunc(a.model.Keys, func(key private.Key) bool { return key.Value == value })
}

func (a *Agent) name() string {
	if a.client == nil {
		return ""
	}
	return a.client.Name
}

// serve starts all that works outside the sandbox.
func (a *Agent) serve(r session.Run) (stop func(), err error) {
	gateway, closeGateway, err := session.Gateway(r, os.Environ())
	if err != nil {
		return nil, err
	}
	r.Policy.ReportEvery = retellAfter
	if level := login.Getenv(r.Policy.Env, "SHLVL"); level == "" || level == "0" {
		// A first bash whose input is a socket reads ~/.bashrc, and each command would start with that refusal.
		r.Policy.Env = append(slices.DeleteFunc(r.Policy.Env, func(entry string) bool { return strings.HasPrefix(entry, "SHLVL=") }), "SHLVL=1")
	}
	if r.Recorder != nil {
		r.Policy.Env = append(r.Policy.Env, cover.Variable+"="+r.Plan.Workspace)
	}
	a.refusals = &refusals{run: r, audited: map[record.Denial]bool{}}
	s := newSteps(r, a, newLive(r, gateway, a.ports))
	closeSocket := func() {}
	if a.client != nil {
		a.refusals.chatter = a.client.Agent.Chatter
		err = a.settleClient(r, gateway)
		if err == nil {
			closeSocket, err = listen(r, s.hear, s.warn)
		}
	}
	if err == nil {
		err = r.Records.MarkAgent(record.AgentStarted{Client: a.name(), Hooks: a.client != nil, Checkpoint: s.last})
	}
	if err != nil {
		closeSocket()
		closeGateway()
		return nil, err
	}
	a.introduce(r, gateway)
	stopWatching := s.watch()
	return func() {
		closeSocket()
		stopWatching()
		closeGateway()
		s.finish()
	}, nil
}

// settleClient fills the client's folder, and leads the client to it.
func (a *Agent) settleClient(r session.Run, gateway *sidecar.Gateway) error {
	policy := r.Policy
	for i := range a.model.Keys {
		a.model.Keys[i].StandIn = login.Getenv(policy.Env, keyVariable(i))
	}
	start := &private.Start{
		User: a.user, Folder: a.folder, Model: a.model, Endpoint: gateway.Endpoint(a.model.URLs[0]),
		Hook: []string{a.self, HookFlag}, Temp: login.Getenv(policy.Env, "TMPDIR"), Rules: r.Plan.Environment,
		Readable: func(path string) bool {
			return paths.WithinAny(path, policy.Read) && !paths.WithinAny(path, policy.Hidden)
		},
	}
	notes, err := start.Fill()
	if err != nil {
		return err
	}
	for _, note := range notes {
		a.options.Say(note)
	}
	policy.Argv = append(policy.Argv[:1:1], start.Args()...)
	policy.Env = slices.DeleteFunc(start.Env(policy.Env), func(entry string) bool {
		return strings.HasPrefix(entry, keyPrefix) || strings.HasPrefix(entry, link.Variable+"=")
	})
	return nil
}
