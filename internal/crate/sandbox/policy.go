// Package sandbox runs one command under the kernel's confinement.
//
// crate-exec starts a second copy of itself, the supervisor. The supervisor
// confines and starts the command, answers its brokered calls, and ends every
// process that the command leaves, also when crate-exec itself is killed.
package sandbox

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"time"

	"example.com/crate/internal/crate/sandbox/view"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// A Policy is a plan made concrete for one run. Paths are absolute; those in
// Write, Hidden and ReadOnly exist and hold no symlink.
type Policy struct {
	Argv, Env []string
	// Root is the workspace or its replica, and Dir where the command starts.
	Root, Dir string
	// Temp is the private temp folder. With PrivateTmp it appears as /tmp.
	Temp       string
	PrivateTmp bool
	// KeepTemp says that other runs share Temp.
	KeepTemp bool

	Read, Write []string
	// Links are the host's symlinks that a private /tmp still shows.
	Links []string
	// Hidden paths are unreadable and ReadOnly paths unchangeable, though a grant covers them.
	Hidden, ReadOnly []string
	// Lookup holds folders whose files can be opened by name, and not listed.
	Lookup []string
	// Covers are mounted by the view, before all else.
	Covers []view.Cover
	// In a mount view, each of Cleaned shows the file of the same index in StandIns.
	Cleaned, StandIns []string

	Network plan.NetworkMode
	// Ports are the host's loopback ports that the command may reach, the proxy's among them.
	Ports []uint16
	// Redirects leads a TCP connection to one loopback port to another, which is among Ports. It needs the broker.
	Redirects map[uint16]uint16 `json:",omitempty"`
	// Sockets are the host's unix sockets that the command may reach. They hold no symlink.
	Sockets []string
	// PreferSockets gives up the host's unix sockets where the command could otherwise have none of its own.
	PreferSockets bool
	// Peers is a folder through which runs allow each other their listeners.
	Peers string

	// Limits has no zero left but MemoryMB.
	Limits plan.Limits
	// Terminal says that standard output is a pty to become the controlling terminal.
	Terminal bool
	// Watch reports every path that the command tries, as if it had been refused.
	Watch bool
	// Witness asks for Hooks.Writing, where there is a broker.
	Witness bool
	// ReportEvery, if not zero, is how soon a refusal that was reported is reported again.
	ReportEvery time.Duration
	// Debug lets the run's processes trace one another.
	Debug bool
	// Strict refuses to run the command if there is a gap.
	Strict bool
	// NoView is filled in by Run, from Sandbox.NoView.
	NoView string
	// MaxABI, if not zero, holds Landlock to an older version.
	MaxABI int
}

// Applied says what really confines a command.
type Applied struct {
	PID        int
	Mechanisms []string
	// Gaps holds the guarantees that could not be given, each with its cause and remedy.
	Gaps map[record.Guarantee]string
	// Masks says that Hidden and ReadOnly hold even in a folder that the command can write.
	Masks bool
	// Exposed lists the Hidden paths that stay readable.
	Exposed []string
	// Unbrokered, if not empty, says why no broker judges the command's sockets.
	Unbrokered string
	// Notes tell the user what works less well on this machine than the plan says.
	Notes []string
}

func (a *Applied) note(line string) { a.Notes = append(a.Notes, line) }

// shortfall is the error for a strict policy that would run with less.
func (a *Applied) shortfall(p *Policy) error {
	if !p.Strict || len(a.Gaps) == 0 {
		return nil
	}
	return Shortfall(a.Gaps)
}

// Shortfall is the refusal that --strict gives for gaps.
func Shortfall(gaps map[record.Guarantee]string) error {
	var names []string
	for _, g := range slices.Sorted(maps.Keys(gaps)) {
		names = append(names, string(g))
	}
	return fmt.Errorf("--strict: nothing was run, since these guarantees are unavailable: %s (%s)",
		strings.Join(names, ", "), gaps[record.Guarantee(names[0])])
}

// An Outcome says how a command ended.
type Outcome struct {
	Status syscall.WaitStatus
	// Limit is the key of the limit that ended the command, if one did.
	Limit string
	// Ended counts the processes that outlived the command.
	Ended int
	// Unmasked lists Hidden paths that were replaced from outside during the run.
	Unmasked []string
	// OnlyRead says that the witness saw no call at all. Then the command has changed no file that it
	// was not handed open, though it may have made or removed empty folders and sockets.
	OnlyRead bool
}

// A StartError says why a command never ran.
type StartError struct {
	// Code is 126 or 127 as in a shell, or 125 if the sandbox itself failed.
	Code    int
	Message string
}

func (e *StartError) Error() string { return e.Message }

// The exit codes of a command that never ran.
const (
	ExitFailure     = 125
	ExitNotRunnable = 126
	ExitNotFound    = 127
)

// Keys of the plan's limits.
const (
	LimitCPU       = "cpu_seconds"
	LimitMemory    = "memory_mb"
	LimitOpenFiles = "open_files"
	LimitProcesses = "processes"
	LimitWall      = "wall_seconds"
	LimitLog       = "log_bytes"
)
