// Quellis-evidence lists the test runs, queries and scans that really happened.
package main

import (
	"errors"
	"os"
	"runtime/debug"

	"example.com/crate/pkg/cli"
	"example.com/crate/pkg/evidence"
)

// The exit codes are grep's.
const (
	exitNone  = 1
	exitError = 2
)

var tool = cli.Tool{
	Name: "quellis-evidence",
	About: `List each test run, verification query and scan in a transcript, one JSON object a line, with its outcome and whether it is stale. Exits 0 if there is evidence, 1 if not, 2 on an error. With --receipts, only a run that passed on the present source counts.

Examples:

  quellis-evidence --kind test-run transcript.jsonl
  quellis-evidence --kind test-run --receipts`,
	UsageExit: exitError,
}

type flags struct {
	Kind     string `placeholder:"KIND" help:"Only this kind: test-run, build, lint, type-check, program-run, verification-query, scan-output, diff-confirmation or a pack's own."`
	Receipts bool   `help:"Read the sandbox's records of this workspace, and no transcript."`
	Valid    bool   `help:"Exit 0 only if the latest fresh run passed, as --receipts does."`
	File     string `arg:"" optional:"" help:"The transcript; by default, stdin."`
}

func main() {
	// A search makes garbage fast and keeps little: collect seldom, within a bound.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(44 << 20)
	var f flags
	tool.Parse(&f)
	report, err := f.query()
	if err == nil {
		err = report.Write(os.Stdout)
	}
	if err != nil {
		tool.Exit(exitError, err)
	}
	for _, problem := range report.Problems {
		tool.Say("%v", problem)
	}
	if !report.Valid && (f.Valid || f.Receipts) {
		tool.Exit(exitNone, errors.New(report.Lack))
	}
	if report.Count == 0 {
		os.Exit(exitNone)
	}
}

func (f flags) query() (evidence.Report, error) {
	q := evidence.Query{Dir: ".", Kind: f.Kind}
	switch {
	case f.Receipts && f.File != "":
		return evidence.Report{}, errors.New("--receipts reads no transcript; give one or the other")
	case f.Receipts:
		return q.Receipts()
	case f.File != "" && f.File != "-":
		return q.File(f.File)
	case cli.IsTerminal(os.Stdin):
		return evidence.Report{}, errors.New("name a transcript or pipe one in; or pass --receipts")
	}
	return q.Stream(os.Stdin)
}
