// Package denial explains a failed run. Landlock logs nothing that a user can
// read, so refusals are taken from the command's own error output, and each is
// confirmed against the plan and the real file system.
package denial

import (
	"slices"

	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// MaxDenials is the most that Explain returns.
const MaxDenials = 20

// Input describes a run that has ended.
type Input struct {
	Plan *plan.Plan
	// Root is the workspace or its replica, Cwd the folder in which the command
	// started, and Temp its private temp folder as it saw it: "/tmp" if that
	// hid the host's.
	Root, Cwd, Temp string
	// Command helps to tell a shell's read from its write, and names hosts.
	Command []string
	// Output holds the tails of stderr and stdout.
	Output []byte
	// Seen is what the broker and the proxy refused. A target is a path,
	// "unix:PATH", "HOST:PORT" or "dns". One that has a reason is kept as it is.
	Seen []record.Denial
	// Hidden are the files that were masked or left out of the replica, and
	// ReadOnly the protected ones. They are absolute, or relative to Root.
	Hidden, ReadOnly []string
}

// PrivateTmp reports whether the command had a /tmp of its own.
func (in Input) PrivateTmp() bool { return in.Temp == "/tmp" }

// Explain returns what the sandbox refused, each with its reason and the
// smallest flag that allows it. An ordinary failure yields nothing.
func Explain(in Input) []record.Denial {
	j := NewJudge(in)
	var found []record.Denial
	add := func(d record.Denial, ok bool) {
		same := func(other record.Denial) bool { return other.Access == d.Access && other.Target == d.Target }
		if ok && len(found) < MaxDenials && !slices.ContainsFunc(found, same) {
			found = append(found, d)
		}
	}
	lines := splitLines(in.Output)
	for _, c := range complaints(lines) {
		add(j.confirm(c))
	}
	for _, seen := range in.Seen {
		if seen.Access != record.Connect && !Harmless(seen) {
			add(j.File(seen.Target, seen.Access))
		}
	}
	for _, d := range j.Connections() {
		add(d, true)
	}
	return found
}

// Line words a denial for the report.
func Line(d record.Denial) string {
	line := "denied: " + string(d.Access) + " " + d.Target
	if d.Reason != "" {
		line += " (" + d.Reason + ")"
	}
	if d.Flag != "" {
		line += "; allow it with " + d.Flag
	}
	return text.Printable(line)
}

func flag(name, value string) string { return name + " " + text.ShellWord(value) }
