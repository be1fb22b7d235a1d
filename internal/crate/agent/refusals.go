package agent

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/crate/internal/crate/agent/link"
	"example.com/crate/internal/crate/denial"
	"example.com/crate/internal/crate/login"
	"example.com/crate/internal/crate/session"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
)

const (
	// retellAfter is how soon the broker reports the same refusal again, so that a second try is explained too.
	retellAfter = 200 * time.Millisecond
	// The most refusals that wait for a call to end, that are recorded, and that one call is told of.
	maxWaiting = 200
	maxAudited = 2000
	maxTold    = 3
)

// refusals records what the sandbox refuses as it happens, and explains it to the agent.
type refusals struct {
	run     session.Run
	chatter []string
	waiting []refusal
	audited map[record.Denial]bool
	// first are the earliest few, for the lines that close the run.
	first []record.Denial
}

// A refusal is one that the broker or the proxy made.
type refusal struct {
	record.Denial
	at time.Time
}

// collect records the refusals that were observed since the last time.
func (r *refusals) collect() {
	in, started := r.run.Scene()
	if !started {
		return
	}
	in.Seen = r.run.Refused()
	if len(in.Seen) == 0 {
		return
	}
	for _, d := range in.Seen {
		r.waiting = append(r.waiting, refusal{d, time.Now()})
	}
	r.waiting = r.waiting[max(0, len(r.waiting)-maxWaiting):]
	in.Output = []byte("nothing yet\n") // programs try a resolver in passing, and silence would count as a failure
	for _, d := range denial.NewJudge(in).Connections() {
		if host, _, _ := strings.Cut(d.Target, ":"); !slices.Contains(r.chatter, host) {
			r.audit(d)
		}
	}
}

// explain gives the lines that tell the agent what a call was refused. Its output
// is only a claim, but each refusal in it is confirmed against the plan and the disk.
func (r *refusals) explain(c record.CallClaim, began time.Time) (lines []string) {
	r.collect()
	in, started := r.run.Scene()
	command, output := c.Command[:min(len(c.Command), link.MaxText)], c.Output[max(0, len(c.Output)-link.MaxText):]
	r.waiting = slices.DeleteFunc(r.waiting, func(w refusal) bool {
		// The client's own traffic is no business of the agent's, unless it asked for it.
		host, _, _ := strings.Cut(w.Target, ":")
		concerns := w.at.After(began) || strings.Contains(command, host) || strings.Contains(output, host)
		if concerns {
			in.Seen = append(in.Seen, w.Denial)
		}
		return concerns
	})
	// A pipe or a list hides a failure, and some clients give no exit code.
	mayHaveFailed := c.Failed || c.ExitCode == nil || strings.ContainsAny(command, "|;\n")
	if !started || len(in.Seen) == 0 && (!mayHaveFailed || output == "") {
		return nil
	}
	in.Command, in.Output, in.Failed = []string{"sh", "-c", command}, []byte(output+"\n"), c.Failed && command != ""
	if filepath.IsAbs(c.Cwd) {
		in.Cwd = filepath.Clean(c.Cwd)
	}
	if len(c.Paths) > 0 && command == "" {
		// The redirect tells a write from a read. An editor names its temp file, which no one would grant.
		in.Command[2] = "> " + c.Paths[0]
		in.Output = regexp.MustCompile(`\.tmp\.\d+\.[0-9a-f]+`).ReplaceAll(in.Output, nil)
	}
	// A variable that has a stand-in is not missing.
	in.Removed = slices.DeleteFunc(slices.Clone(in.Removed), func(name string) bool {
		return strings.HasPrefix(name, keyPrefix) || login.Getenv(r.run.Policy.Env, name) != ""
	})
	for _, d := range denial.Explain(in) {
		r.audit(d)
		if len(lines) < maxTold {
			lines = append(lines, lineFor(d))
		}
	}
	for _, hint := range denial.Hints(in.Output, in.Guarantees) {
		if hint.Advice != "" && len(lines) < maxTold {
			lines = append(lines, hint.Advice)
		}
	}
	return lines
}

// lineFor also says whether the grant would count at once.
func lineFor(d record.Denial) string {
	line := denial.Line(d, denial.ForAgent)
	switch {
	case d.Flag == "":
		return line
	case strings.HasPrefix(d.Flag, "--allow-host ") || strings.HasPrefix(d.Flag, "--allow-port "):
		return line + " in another terminal; then try again"
	}
	return line + ", which counts from the next start of crate agent"
}

func (r *refusals) audit(d record.Denial) {
	d.Target, d.Reason, d.Flag = text.Shorten(r.run.Redact(d.Target), keptCommand), r.run.Redact(d.Reason), r.run.Redact(d.Flag)
	if r.audited[d] || len(r.audited) >= maxAudited {
		return
	}
	r.audited[d] = true
	r.run.Records.Audit(d)
	if len(r.first) < maxTold {
		r.first = append(r.first, d)
	}
}
