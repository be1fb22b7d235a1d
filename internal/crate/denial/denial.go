// Package denial explains a failed run. Landlock logs nothing that a user can
// read, so refusals are taken from the command's own error output, and each is
// confirmed against the plan and the real file system.
package denial

import (
	"os"
	"slices"
	"strings"

	"example.com/crate/internal/crate/allowed"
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
	// Cleaned are those of ReadOnly that the command saw without their credentials.
	Cleaned []string
	// Failed is false for a pipeline that may only have hidden a failure.
	Failed bool
	// Removed names the variables that the command did not get.
	Removed []string
	// Guarantees are those that were applied.
	Guarantees map[record.Guarantee]record.Level
}

// PrivateTmp reports whether the command had a /tmp of its own.
func (in Input) PrivateTmp() bool { return in.Temp == "/tmp" }

// Explain returns what the sandbox refused, each with its reason and the
// smallest flag that allows it. An ordinary failure yields nothing.
func Explain(in Input) []record.Denial {
	j := NewJudge(in)
	var found []record.Denial
	add := func(d record.Denial, ok bool) {
		same := func(other record.Denial) bool {
			// A program tries a service at each of its addresses.
			return other.Access == d.Access && (other.Target == d.Target || strings.HasPrefix(d.Flag, "--allow-port ") && other.Flag == d.Flag)
		}
		if ok && len(found) < MaxDenials && !slices.ContainsFunc(found, same) {
			found = append(found, d)
		}
	}
	lines := splitLines(in.Output)
	hints := Hints(in.Output, in.Guarantees)
	for _, h := range hints {
		add(j.hinted(h))
	}
	add(j.ownRemote())
	for _, c := range complaints(lines) {
		d, ok := j.confirm(c)
		add(d, ok && !slices.ContainsFunc(hints, func(h Hint) bool { return h.covers(d.Target) }))
	}
	for _, seen := range in.Seen {
		if seen.Access != record.Connect && !Harmless(seen) {
			add(j.File(seen.Target, seen.Access))
		}
	}
	for _, d := range j.Connections() {
		add(d, true)
	}
	if !in.Failed {
		return found // a search of the source names variables too
	}
	said := []string{string(in.Output)}
	os.Expand(strings.Join(in.Command, " "), func(variable string) string {
		said = append(said, variable)
		return ""
	})
	for _, d := range j.Secrets(strings.Join(said, "\n")) {
		add(d, !slices.ContainsFunc(hints, func(h Hint) bool { return h.covers(d.Target) }))
	}
	return found
}

// An Audience decides which way of allowing something a report offers.
type Audience int

// The audiences.
const (
	ForPerson Audience = iota
	// ForAgent can pass no flag.
	ForAgent
	// FlagOnly is a person whose profile takes no remembered grants.
	FlagOnly
)

// Line words a denial for the report.
func Line(d record.Denial, to Audience) string {
	line := "denied: " + string(d.Access) + " " + d.Target
	if d.Reason != "" {
		line += " (" + d.Reason + ")"
	}
	switch command := AllowCommand(d.Flag); {
	case d.Flag == "":
	case command == "" || to == FlagOnly:
		line += "; allow it with " + d.Flag
	case to == ForAgent:
		line += "; the user can allow it with `" + command + "`"
	default:
		line += "; run `" + command + "`, or for one run allow it with " + d.Flag
	}
	return text.Printable(line)
}

// AllowCommand gives the command that remembers what a denial's flag allows, or "".
func AllowCommand(flag string) string {
	words := strings.TrimPrefix(strings.TrimPrefix(flag, "--"), "allow-")
	kind, _, _ := strings.Cut(words, " ")
	if !slices.Contains(allowed.Kinds, allowed.Kind(kind)) {
		return ""
	}
	return "crate allow " + words
}

func flag(name, value string) string { return name + " " + text.ShellWord(value) }
