package pack

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The kinds of evidence that the core pack knows. A project's runners may add others.
const (
	TestRun           = "test-run"
	VerificationQuery = "verification-query"
	ScanOutput        = "scan-output"
	DiffConfirmation  = "diff-confirmation"
	Build             = "build"
	Lint              = "lint"
	TypeCheck         = "type-check"
	ProgramRun        = "program-run"
)

// The values of [Runner.Changes].
const (
	ChangesSource = "source"
	ChangesSchema = "schema"
	// ChangesCommit and ChangesRemote take the source to where a [Runner.Remote] sees it.
	ChangesCommit = "commit"
	ChangesRemote = "remote"
)

// A Runner is a command that gives evidence, makes it stale, or starts another
// command. One with no Commands holds signs for every runner of its kind.
// docs/pack-format.md describes each key.
type Runner struct {
	Name     string `toml:"name"`
	Kind     string `toml:"kind"`
	Changes  string `toml:"changes"`
	Launches bool   `toml:"launches"`
	// Also names other kinds of evidence that a success gives.
	Also []string `toml:"also"`

	// Commands are each a program and words that must follow it, in order.
	Commands []string `toml:"commands"`
	// Except names programs that it leaves out.
	Except []string `toml:"except"`
	// Args, Unless and Narrow see the arguments, then a new line and any heredoc.
	Args   Pattern `toml:"args"`
	Unless Pattern `toml:"unless"`
	// Narrow matches if the command picks some tests or files, and leaves the rest.
	Narrow Pattern `toml:"narrow"`

	// The signs are patterns for one line of output.
	Pass    []string `toml:"pass"`
	Partial []string `toml:"partial"`
	Fail    []string `toml:"fail"`
	Empty   []string `toml:"empty"`
	Never   []string `toml:"never"`
	Errors  []string `toml:"errors"`
	Ignore  []string `toml:"ignore"`
	// Lacks marks a failure for want of something that is installed or started apart from the source.
	Lacks []string `toml:"lacks"`

	// Guess makes the command count only if its output shows what it is.
	Guess bool `toml:"guess"`
	// NeedsOutput makes an exit code of zero, alone, no success.
	NeedsOutput bool `toml:"needs_output"`
	// Silent makes any output a finding and none a success, as for grep.
	Silent bool `toml:"silent"`
	// Quiet makes it a success to show no failure, also where a pipe hid the exit code.
	Quiet bool `toml:"quiet"`
	// Remote marks a report on the code that was last pushed, as from CI.
	Remote bool `toml:"remote"`
	// NewestFirst marks a list of runs, of which the first with a sign decides.
	NewestFirst bool `toml:"newest_first"`
	// Alone keeps the signs from being shared with other runners.
	Alone bool `toml:"alone"`
}

// Source sorts a project's files, by patterns in the syntax of .gitignore.
type Source struct {
	// Ignore names the files whose change makes no evidence stale.
	Ignore []string `toml:"ignore"`
	// Scratch names files that are likely throwaway or built. Their change is
	// overlooked in a transcript, but not by a receipt, which is exact.
	Scratch []string `toml:"scratch"`
	// Code names the files after whose change a bare "done" is a claim.
	Code []string `toml:"code"`
	// Uncovered names code that tests seldom cover, such as helper scripts.
	Uncovered []string `toml:"uncovered"`
	// Migrations names the files whose change makes a verification query stale.
	Migrations []string `toml:"migrations"`
}

func (r *Runner) check() error {
	roles := 0
	for _, set := range []bool{r.Kind != "", r.Changes != "", r.Launches} {
		if set {
			roles++
		}
	}
	switch {
	case roles != 1:
		return fmt.Errorf("it needs one of kind (such as %q), changes and launches", TestRun)
	case !slices.Contains([]string{"", ChangesSource, ChangesSchema, ChangesCommit, ChangesRemote}, r.Changes):
		return fmt.Errorf("changes must be %q or %q; for CI, %q or %q", ChangesSource, ChangesSchema, ChangesCommit, ChangesRemote)
	case r.Kind == "" && len(r.Commands) == 0:
		return errors.New("it needs commands")
	}
	for _, command := range r.Commands {
		if strings.TrimSpace(command) == "" {
			return errors.New("a command is empty")
		}
	}
	return nil
}

// verify makes the checks that are too slow for every stop.
func (r *Runner) verify() error {
	for _, sign := range slices.Concat(r.Pass, r.Partial, r.Fail, r.Empty, r.Never, r.Errors, r.Ignore, r.Lacks) {
		if _, err := regexp.Compile(sign); err != nil {
			return fmt.Errorf("bad sign: %w", err)
		}
	}
	return errors.Join(r.Args.Compile(), r.Unless.Compile(), r.Narrow.Compile(), verifyGlobs(slices.Concat(r.Commands, r.Except)))
}
