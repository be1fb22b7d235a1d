// Package doctor finds out what this machine can enforce, by running a command
// in the sandbox that tries to break each guarantee on canaries of our own.
package doctor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
)

// Schema names this version of Findings.
const Schema = "probe.v1"

// Findings say which guarantees hold here.
type Findings struct {
	Schema     string                            `json:"schema"`
	Mechanisms []string                          `json:"mechanisms"`
	Guarantees map[record.Guarantee]record.Level `json:"guarantees"`
	// Gaps says why a guarantee is not enforced, and how to gain it.
	Gaps map[record.Guarantee]string `json:"gaps,omitempty"`
	// Untried lists the guarantees whose breach fails here even with no sandbox. Their level is what a run reports.
	Untried []record.Guarantee `json:"untried,omitempty"`
	// Notes are what every run here would warn of.
	Notes []string `json:"notes,omitempty"`
	// Error says why nothing can be run.
	Error string `json:"error,omitempty"`
}

// Examine tries each guarantee. This program must be crate-exec, with Serve first in its main.
func Examine(mounts bool) *Findings {
	f := &Findings{Schema: Schema, Mechanisms: []string{}, Guarantees: map[record.Guarantee]record.Level{}, Gaps: map[record.Guarantee]string{}}
	for _, t := range trials {
		f.Guarantees[t.guarantee] = record.Unavailable
	}
	if err := f.examine(mounts); err != nil {
		f.Error = err.Error()
	}
	return f
}

func (f *Findings) examine(mounts bool) error {
	s, err := newStage()
	defer s.clear()
	if err != nil {
		return err
	}
	possible := map[record.Guarantee]bool{}
	for _, t := range trials {
		possible[t.guarantee] = t.lasted != nil || t.breach(s.props) == nil
	}
	result, breached, err := s.perform(mounts)
	if err != nil {
		return err
	}
	f.Mechanisms = result.Mechanisms
	if !breached[ownLoopback] && reachOwnListener() == nil {
		// A run warns if it has no broker. The other cause shows only at a connect.
		f.note(result.Warnings, "own loopback", "a command can't reach its own loopback servers; load the kernel's tcp_diag and unix_diag modules")
	}
	if !breached[ownMove] {
		f.note(result.Warnings, "one folder to another", "a command can't rename a file from one folder to another; use Linux 5.19 or later")
	}
	for _, t := range trials {
		g := t.guarantee
		level, gap := result.Guarantees[g], result.Gaps[g]
		broken := breached[g]
		if t.lasted != nil {
			broken = t.lasted(s.props, breached[g])
		}
		if !possible[g] {
			f.Untried = append(f.Untried, g)
		} else if broken {
			level, gap = record.Unavailable, cmp.Or(gap, "the sandbox was applied, yet the trial got through; this is a fault in crate-exec or the kernel")
		}
		f.Guarantees[g] = level
		if gap != "" {
			f.Gaps[g] = gap
		}
	}
	return nil
}

// note adds the run's own warning about a subject, or else the fallback.
func (f *Findings) note(warnings []string, subject, fallback string) {
	if i := slices.IndexFunc(warnings, func(w string) bool { return strings.Contains(w, subject) }); i >= 0 {
		fallback = warnings[i]
	}
	f.Notes = append(f.Notes, fallback)
}

// perform runs the trials as any command is run.
func (s *stage) perform(mounts bool) (result record.Result, breached map[record.Guarantee]bool, err error) {
	props, _ := json.Marshal(s.props)
	planned, _ := json.Marshal(s.plan())
	cmd := exec.Command(s.Self, "--json", fmt.Sprint("--no-mounts=", !mounts), "--timeout=30s", "--", s.Self, trialArgument, string(props))
	var complaint bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = s.Workspace, bytes.NewReader(planned), &complaint
	cmd.Env = append(os.Environ(), "CRATE_HOME="+s.State)
	out, _ := cmd.Output() // the result says more than the exit code
	if json.Unmarshal(out, &result) != nil {
		return result, nil, errors.New(strings.TrimSpace(strings.TrimPrefix(complaint.String(), "crate-exec: ")))
	}
	if result.ExitCode != 0 {
		return result, nil, errors.New(cmp.Or(result.Error, fmt.Sprintf("the trial command ended with exit code %d", result.ExitCode)))
	}
	if out, err = os.ReadFile(filepath.Join(result.RunDir, record.StdoutFile)); err == nil {
		err = json.Unmarshal(out, &breached)
	}
	return result, breached, err
}

// WriteTable prints the findings for a person.
func (f *Findings) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	var remedies []string
	for _, t := range trials {
		promise := t.promise
		if slices.Contains(f.Untried, t.guarantee) {
			promise += " (no trial is possible here)"
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", t.guarantee, f.Guarantees[t.guarantee], promise)
		if gap := f.Gaps[t.guarantee]; gap != "" {
			remedies = append(remedies, string(t.guarantee)+": "+gap)
		}
	}
	if len(f.Mechanisms) > 0 {
		_, _ = fmt.Fprintf(table, "\nApplied: %s\n", strings.Join(f.Mechanisms, ", "))
	}
	for _, line := range append(remedies, f.Notes...) {
		_, _ = fmt.Fprintln(table, text.Printable(line))
	}
	return table.Flush()
}
