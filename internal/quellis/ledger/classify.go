package ledger

import (
	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/pkg/pack"
)

// A Run is a check of the code that a script made.
type Run struct {
	// Kind is pack.TestRun, pack.Build, pack.Lint or pack.TypeCheck.
	Kind    string
	Command string
	Outcome Outcome
	// Narrow says that the command picked some tests or files, and left the rest.
	Narrow bool
	// Sign is the line of output that decided, if one did. It is not redacted.
	Sign string
}

// Classify lists, in order, the checks in a shell script that ran in dir, printed
// output and ended with exit.
func (r *Rules) Classify(script, dir, output string, exit int) (runs []Run) {
	step := &transcript.Step{Kind: transcript.Result, Cwd: dir, Command: script, Exit: exit}
	step.SetOutput(output)
	l := New(r, pack.TestRun, pack.Build, pack.Lint, pack.TypeCheck)
	l.Add(step)
	for e := range l.Entries() {
		runs = append(runs, Run{e.Kind(), e.Command, e.Outcome, e.narrow, e.Sign})
	}
	return runs
}

// IsSource reports whether a change to the file, named from the project's root, makes a run stale.
func (r *Rules) IsSource(rel string) bool { return r.kindOf(rel).source }
