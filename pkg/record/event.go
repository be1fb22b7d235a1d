package record

import "example.com/crate/pkg/plan"

// An Event is one line of audit.ndjson. Whoever makes one redacts its text.
// Denial and PutBack are events too.
type Event interface {
	// event is the value of the line's "event" key.
	event() string
}

// RunStarted opens the trail. It is all that is known of a run whose
// crate-exec was killed.
type RunStarted struct {
	Command   []string  `json:"command"`
	Cwd       string    `json:"cwd"`
	Workspace string    `json:"workspace"`
	Profile   string    `json:"profile"`
	Mode      plan.Mode `json:"mode"`
}

// EnvScrubbed names the variables that the command did not get.
type EnvScrubbed struct {
	Removed []string `json:"removed,omitempty"`
}

// ReplicaMade tells of the copy in which the command runs.
type ReplicaMade struct {
	Path     string   `json:"path"`
	Excluded []string `json:"excluded,omitempty"`
}

// SandboxApplied tells what confines the command.
type SandboxApplied struct {
	Mechanisms []string            `json:"mechanisms,omitempty"`
	Guarantees map[Guarantee]Level `json:"guarantees,omitempty"`
}

// ProcessStarted gives the command's process id.
type ProcessStarted struct {
	PID int `json:"pid"`
}

// NetworkDecision is the answer to one attempt to connect.
type NetworkDecision struct {
	Target  string `json:"target"`
	Allowed bool   `json:"allowed"`
	Reason  string `json:"reason,omitempty"`
}

// LimitHit holds a key of the plan's limits.
type LimitHit struct {
	Limit string `json:"limit"`
}

// ProcessesEnded counts the processes that outlived the command and were killed.
type ProcessesEnded struct {
	Count int `json:"count"`
}

// RunEnded is written by Finish.
type RunEnded struct {
	Status     Status `json:"status"`
	ExitCode   int    `json:"exit_code"`
	Signal     string `json:"signal,omitempty"`
	Error      string `json:"error,omitempty"`
	DurationMS int64  `json:"duration_ms"`
	Changes    Counts `json:"changes"`
	// Dropped counts the denials and network decisions past the trail's size limit.
	Dropped int `json:"dropped_events,omitempty"`
}

// Applied tells that a replica's changes were brought into the workspace.
type Applied struct {
	Changes Counts `json:"changes"`
	// Paths are those to which the person narrowed the step.
	Paths []string `json:"paths,omitempty"`
	// Error says why the step was refused or stopped.
	Error string `json:"error,omitempty"`
}

// Undone tells that an apply or a direct run was reversed.
type Undone Applied

func (RunStarted) event() string      { return "run_started" }
func (EnvScrubbed) event() string     { return "env_scrubbed" }
func (ReplicaMade) event() string     { return "replica_made" }
func (SandboxApplied) event() string  { return "sandbox_applied" }
func (ProcessStarted) event() string  { return "process_started" }
func (NetworkDecision) event() string { return "network_decision" }
func (Denial) event() string          { return "denial" }
func (LimitHit) event() string        { return "limit_hit" }
func (ProcessesEnded) event() string  { return "processes_ended" }
func (PutBack) event() string         { return "put_back" }
func (RunEnded) event() string        { return "run_ended" }
func (Applied) event() string         { return "apply" }
func (Undone) event() string          { return "undo" }
