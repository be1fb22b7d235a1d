// Package session holds what a run shares with the other runs of one coding
// agent, and what serves it from outside the sandbox while it lasts.
package session

import (
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/denial"
	"example.com/crate/internal/crate/proxy"
	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// A Session is the setting of a run. The zero value is a command that a person typed.
type Session struct {
	// Shared gives the workspace's runs one temp folder, and each other's listeners.
	Shared bool
	// InPlace runs in the workspace itself, whatever the plan says.
	InPlace bool
	// SkipIgnored spares each run a look at the changes in ignored folders.
	SkipIgnored bool
	// Unattended says that an agent reads the output, not a person: the two streams
	// keep their order, and what holds for every run is not said again.
	Unattended bool
	// Watch is for a whole coding agent, whose Services take a checkpoint at each of its steps.
	Watch bool
	// Services are started in order just before the command. Nil means Proxy alone.
	Services []Service
}

// AgentCommand is the session of one of a coding agent's many shell commands.
var AgentCommand = Session{Shared: true, InPlace: true, SkipIgnored: true, Unattended: true}

// A Service works outside the sandbox for as long as the command runs.
type Service func(Run) (stop func(), err error)

// Run is what a Service is told of the run that it serves.
type Run struct {
	Plan    *plan.Plan
	Records *record.Run
	// Policy is not applied yet, so a service can add the port or variable that leads to it.
	Policy *sandbox.Policy
	// Decided records a proxy's answer, and keeps a refusal for the report.
	Decided func(proxy.Decision)
	// Used records a use of a credential, and Warn adds lines to the report.
	Used func(record.CredentialUse)
	Warn func(...string)
	// PutBack restores the protected files now, records that, and returns them. It
	// looks at the top of the workspace and the places found before, whatever the
	// tree's size. With search it walks the tree for new ones, which is needed
	// only after a change to a name that protect.MayBe accepts.
	PutBack func(search bool) ([]record.PutBack, error)
	// Recorder takes checkpoints. It is nil if the first could not be taken.
	Recorder *checkpoint.Recorder
	// Redact hides the secrets in a text that is to be recorded.
	Redact func(string) string
	// SetPorts is that of the sandbox.
	SetPorts func([]uint16) error
	// Refused hands over what the broker and the proxy have refused since it was last called.
	Refused func() []record.Denial
	// Scene is what denial.Explain needs to know of the sandbox. It reports false until the command has started.
	Scene func() (denial.Input, bool)
}
