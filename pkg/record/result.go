// Package record defines what a run leaves behind and keeps the run folders.
package record

import (
	"time"

	"example.com/crate/pkg/plan"
)

// The files that every run folder holds.
const (
	PlanFile   = "plan.json"
	ResultFile = "result.json"
	StdoutFile = "stdout.log"
	StderrFile = "stderr.log"
	AuditFile  = "audit.ndjson"
	DiffFile   = "fs-diff.json"
)

// ResultSchema names this version of result.json.
const ResultSchema = "result.v1"

// Result is result.json. Secrets in its text are redacted.
type Result struct {
	Schema  string   `json:"schema"`
	ID      string   `json:"id"`
	RunDir  string   `json:"run_dir"`
	Command []string `json:"command"`
	// Label says what Command stands for, such as an agent's command in its client's script.
	Label     string    `json:"label,omitempty"`
	Cwd       string    `json:"cwd"`
	Workspace string    `json:"workspace"`
	Profile   string    `json:"profile"`
	Mode      plan.Mode `json:"mode"`
	// Replica is the copy in which the command ran.
	Replica    string    `json:"replica,omitempty"`
	Undoable   bool      `json:"undoable,omitempty"`
	Started    time.Time `json:"started"`
	DurationMS int64     `json:"duration_ms"`

	Status   Status `json:"status"`
	ExitCode int    `json:"exit_code"`
	Signal   string `json:"signal,omitempty"`
	Error    string `json:"error,omitempty"`
	// LimitsHit holds keys of the plan's limits.
	LimitsHit []string `json:"limits_hit,omitempty"`
	// Ended counts the processes that outlived the command and were killed.
	Ended int `json:"ended_processes,omitempty"`

	// Mechanisms names what confined the command. It and Guarantees are empty if it never started.
	Mechanisms []string            `json:"mechanisms,omitempty"`
	Guarantees map[Guarantee]Level `json:"guarantees"`
	// Gaps says, for each guarantee that is not enforced, why and how to gain it.
	Gaps    map[Guarantee]string `json:"gaps,omitempty"`
	Denials []Denial             `json:"denials"`
	PutBack []PutBack            `json:"put_back,omitempty"`
	// Step is the number that crate timeline gives the run, if it changed the workspace.
	Step       int64    `json:"step,omitempty"`
	Changes    Counts   `json:"changes"`
	RemovedEnv []string `json:"removed_env,omitempty"`
	Warnings   []string `json:"warnings,omitempty"`
}

// Status says how a run ended.
type Status string

// The ways in which a run ends.
const (
	Exited   Status = "exited"
	Signaled Status = "signaled"
	TimedOut Status = "timeout"
	// Failed means that the command never started, or that crate-exec failed.
	Failed Status = "error"
)

// Counts sums up fs-diff.json.
type Counts struct {
	Created  int `json:"created"`
	Modified int `json:"modified"`
	Deleted  int `json:"deleted"`
}

// A Denial is something that the plan refused.
type Denial struct {
	Access Access `json:"access"`
	// Target is a path, a host name, or an address and port.
	Target string `json:"target"`
	Reason string `json:"reason,omitempty"`
	// Flag is the smallest flag that allows the access, quoted for a shell.
	Flag string `json:"flag,omitempty"`
	// Credential marks a target for which no flag is offered.
	Credential bool `json:"credential,omitempty"`
}

// Access is what a command tried to do.
type Access string

// The kinds of access.
const (
	Read    Access = "read" // running a program too
	Write   Access = "write"
	Connect Access = "connect"
)

// A PutBack is a protected file that the command changed and crate-exec restored.
type PutBack struct {
	Path string `json:"path"`
	// Change is what the command did: created, modified or deleted.
	Change string `json:"change"`
	// Kept is the command's version, relative to the run folder.
	Kept string `json:"kept,omitempty"`
}
