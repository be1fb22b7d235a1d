// Package evidence lists what a session or the sandbox shows to have run: each
// test run, verification query and scan, with its outcome and whether it is stale.
package evidence

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/pkg/pack"
)

// Schema names this version of an [Item].
const Schema = "evidence.v1"

// An Item is one command that gave evidence.
type Item struct {
	Schema  string `json:"schema"`
	Kind    string `json:"kind"`
	Runner  string `json:"runner"`
	Command string `json:"command"`
	// Outcome is passed, failed, empty, running or unknown.
	Outcome string `json:"outcome"`
	// Sign is the line of output that decided, if one did.
	Sign string `json:"sign,omitempty"`
	// ExitCode is that of the whole script in which the command ran.
	ExitCode int  `json:"exit_code"`
	Stale    bool `json:"stale"`
	// StaleBy is a file that changed afterwards, or a command that changed files.
	StaleBy  string    `json:"stale_by,omitempty"`
	Time     time.Time `json:"time,omitzero"`
	Subagent bool      `json:"subagent,omitempty"`
	// Source is "transcript", or "receipt" for the sandbox's run with the id Run.
	Source string `json:"source"`
	Run    string `json:"run,omitempty"`
}

// A Query says where to look, and for what.
type Query struct {
	// Dir is a folder of the project whose packs and receipts apply.
	Dir string
	// Kind is one kind of evidence, or "" for test runs, queries, scans and a pack's own kinds.
	Kind string
}

// A Report is the answer to a query.
type Report struct {
	// Items yields the evidence, oldest first.
	Items iter.Seq[Item]
	Count int
	// Valid says that some evidence would support a claim now: the latest fresh
	// run of its kind passed.
	Valid bool
	// Lack says why not, for people.
	Lack string
	// Problems has one line for each broken pack or runner.
	Problems []error
}

// File reads the transcript at path, and those of its subagents.
func (q Query) File(path string) (Report, error) {
	r, err := transcript.Open(path)
	if err != nil {
		return Report{}, err
	}
	return q.run(r)
}

// Stream reads a transcript from in.
func (q Query) Stream(in io.Reader) (Report, error) { return q.run(transcript.NewReader(in)) }

// Receipts reads the sandbox's records alone.
func (q Query) Receipts() (Report, error) { return q.run(nil) }

func (q Query) run(r *transcript.Reader) (Report, error) {
	set := pack.Load(pack.Root(q.Dir))
	rules := ledger.NewRules(set)
	kinds := slices.DeleteFunc(rules.Kinds(), func(kind string) bool {
		// A clean lint must not make Valid true for a caller who means tests.
		onRequest := []string{pack.DiffConfirmation, pack.Build, pack.Lint, pack.TypeCheck, pack.ProgramRun}
		return kind != q.Kind && (q.Kind != "" || slices.Contains(onRequest, kind) && !ownKind(set, kind))
	})
	if len(kinds) == 0 {
		return Report{}, fmt.Errorf("no runner gives %q; the kinds are %s", q.Kind, strings.Join(rules.Kinds(), ", "))
	}
	l := ledger.New(rules, kinds...)
	if r != nil {
		if err := read(l, r); err != nil {
			return Report{}, err
		}
	}
	records, err := ledger.OpenRecords(set.Root)
	if err != nil && r == nil {
		return Report{}, err
	}
	report := Report{Problems: append(set.Problems, rules.Problems...), Items: items(l)}
	for _, kind := range kinds {
		if err == nil {
			l.Prefer(records, kind, r == nil)
		}
		f := l.Find(kind)
		report.Valid = report.Valid || f.Holds()
		if report.Lack == "" && f.Entry != nil {
			report.Lack = lack(f)
		}
	}
	switch {
	case report.Valid:
		report.Lack = ""
	case report.Lack == "" && r == nil:
		report.Lack = "no run of this workspace has such a receipt; run the command with crate run"
	case report.Lack == "":
		report.Lack = "the transcript shows no such run"
	}
	for e := range l.Entries() {
		report.Count++
		l.StaleBy(e) // while the workspace is open
	}
	if err == nil {
		records.Close()
	}
	return report, nil
}

// ownKind reports whether one of the project's runners gives the kind.
func ownKind(set *pack.Set, kind string) bool {
	return kind != pack.DiffConfirmation && slices.ContainsFunc(set.Packs, func(p *pack.Pack) bool {
		return slices.ContainsFunc(p.Runners, func(r pack.Runner) bool { return r.Kind == kind })
	})
}

func lack(f ledger.Finding) string {
	switch {
	case f.StaleBy != "":
		return fmt.Sprintf("%s changed after %q; run it again", f.StaleBy, f.Entry.Command)
	case f.MigrationFailed:
		return "the latest migration failed"
	}
	return fmt.Sprintf("the outcome of %q is %s", f.Entry.Command, f.Entry.Outcome)
}

func read(l *ledger.Ledger, r *transcript.Reader) error {
	for s := range r.Steps() {
		l.Add(s)
	}
	if r.Err() == nil && r.Foreign() {
		return transcript.ErrNoSteps
	}
	return r.Err()
}

func items(l *ledger.Ledger) iter.Seq[Item] {
	return func(yield func(Item) bool) {
		for e := range l.Entries() {
			item := Item{
				Schema: Schema, Kind: e.Kind(), Runner: e.Runner(), Command: e.Command, Outcome: string(e.Outcome), Sign: e.Sign,
				ExitCode: e.Exit, StaleBy: l.StaleBy(e), Time: e.Time, Subagent: e.Subagent, Source: "transcript",
			}
			item.Stale = item.StaleBy != ""
			if e.Receipt != nil {
				item.Source, item.Run = "receipt", e.Receipt.Run
			}
			if !yield(item) {
				return
			}
		}
	}
}

// Write prints the items, one JSON object a line.
func (r Report) Write(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	enc := json.NewEncoder(out)
	enc.SetEscapeHTML(false)
	for item := range r.Items {
		if err := enc.Encode(item); err != nil {
			return fmt.Errorf("writing the evidence: %w", err)
		}
	}
	if err := out.Flush(); err != nil {
		return fmt.Errorf("writing the evidence: %w", err)
	}
	return nil
}
