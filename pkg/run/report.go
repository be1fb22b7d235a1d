package run

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"example.com/crate/internal/crate/denial"
	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// A Report is what a person is told of a run.
type Report struct {
	Result *record.Result

	unattended bool
	audience   denial.Audience
	limits     plan.Limits
	timeout    time.Duration
	// notes hold for every run of this plan on this machine, warnings for this one.
	notes, warnings []string
	noView          string
	// secretFiles were kept from a command that failed.
	secretFiles []string
	tracked     bool
	changes     string
	unapplied   bool
	writable    []string
}

// Lines returns Trouble and, unless brief, Summary. What was put back comes
// last, where it is read: it may be the person's own work.
func (r *Report) Lines(brief bool) []string {
	lines := r.Trouble()
	if !brief {
		lines = append(lines, r.Summary()...)
	}
	if i := slices.Index(lines, r.putBackLine()); i >= 0 {
		lines = append(slices.Delete(lines, i, i+1), r.putBackLine())
	}
	return lines
}

// Trouble returns a line for each thing that went wrong or was refused, ended or put back.
func (r *Report) Trouble() []string {
	var lines []string
	result := r.Result
	if result.Error != "" {
		lines = append(lines, result.Error)
	}
	lines = append(lines, r.warnings...)
	const shown = 3
	for _, d := range result.Denials[:min(shown, len(result.Denials))] {
		lines = append(lines, denial.Line(d, r.audience))
	}
	if more := len(result.Denials) - shown; more > 0 {
		lines = append(lines, fmt.Sprintf("%d more refused; see denials in %s", more, r.path(record.ResultFile)))
	}
	// An agent would read the same notes after every command.
	if !r.unattended || len(result.Denials) > 0 {
		lines = append(lines, r.notes...)
	}
	for _, limit := range result.LimitsHit {
		if !r.unattended || limit != sandbox.LimitLog {
			lines = append(lines, r.limitLine(limit))
		}
	}
	if len(result.PutBack) > 0 {
		lines = append(lines, r.putBackLine())
	}
	if result.Ended > 0 {
		line := fmt.Sprintf("ended %d background process", result.Ended)
		if result.Ended > 1 {
			line += "es"
		}
		line += ": nothing outlives a run"
		if r.unattended {
			line += ". To keep a server, start it without & as a background command (run_in_background); later commands can reach it"
		}
		lines = append(lines, line)
	}
	return lines
}

// Summary returns the lines that close every report but a quiet one. A run that went well gets one.
func (r *Report) Summary() []string {
	result := r.Result
	if len(result.Guarantees) == 0 && result.Status == record.Failed {
		return nil // it never started, and Trouble says why
	}
	line := fmt.Sprintf("exit %d", result.ExitCode)
	if result.Signal != "" {
		line += " (" + result.Signal + ")"
	}
	line += fmt.Sprintf(" after %v, profile %s", rounded(result.DurationMS), result.Profile)
	if result.Replica != "" && !r.unapplied {
		line += ", in a replica"
	}
	if result.ExitCode == 0 && len(r.missing()) > 0 {
		line += ", with fewer guarantees (`crate doctor`)"
	}
	switch c := result.Changes; {
	case r.changes != "":
		line += fmt.Sprintf("; %d created, %d modified, %d deleted", c.Created, c.Modified, c.Deleted)
	case r.tracked && len(result.PutBack) == 0:
		line += ", no files changed"
	}
	switch {
	case r.unapplied:
		line += " in a replica; see `crate show`, then `crate apply`"
	case r.changes != "":
		line += ": " + text.Shorten(r.changes, 48)
	}
	if result.ExitCode == 0 {
		return []string{line}
	}
	lines := []string{r.gapLine(), r.keptLine(), line + "; records in " + r.path("")}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

// keptLine names the secrets that a command did not get, if its failure has no other explanation.
func (r *Report) keptLine() string {
	result := r.Result
	advised := text.ContainsAny(strings.Join(r.notes, "\n"), "`crate allow ")
	if result.Status != record.Exited || advised || len(result.Denials)+len(r.warnings)+len(result.LimitsHit) > 0 {
		return ""
	}
	env, read := "`crate allow env NAME`", "`crate allow read FILE`"
	if r.audience == denial.FlagOnly {
		env, read = "--env NAME", "--read FILE"
	}
	var kept []string
	// A desktop's agents and helpers are out of reach with or without their variables.
	names := slices.DeleteFunc(slices.Clone(result.RemovedEnv), func(name string) bool {
		return text.ContainsAny(name, "_SOCK", "_AGENT_", "ASKPASS", "DBUS_", "KEYRING", "_IPC_")
	})
	if len(names) > 0 {
		kept = append(kept, text.Some(names)+" ("+env+")")
	}
	if len(r.secretFiles) > 0 {
		kept = append(kept, text.Some(r.secretFiles)+" ("+read+")")
	}
	if kept == nil {
		return ""
	}
	return "kept from the command, in case it needed them: " + strings.Join(kept, "; ")
}

// missing lists the unavailable guarantees that no other line speaks of. On macOS
// they are the same for every run, and nothing closes them.
func (r *Report) missing() (names []string) {
	for g, level := range r.Result.Guarantees {
		viewOnly := g == record.PrivateTmp || g == record.PrivateDevices || g == record.SecretFiles || g == record.DeniedPaths
		if level == record.Unavailable && g != record.Records && (r.noView == "" || !viewOnly) && runtime.GOOS == "linux" {
			names = append(names, string(g))
		}
	}
	slices.Sort(names)
	return names
}

func (r *Report) gapLine() string {
	var parts []string
	if r.noView != "" && runtime.GOOS == "linux" {
		cause, _, _ := strings.Cut(r.noView, ";")
		parts = append(parts, "no mount view ("+cause+"), so /tmp is denied: use $TMPDIR")
	}
	if missing := r.missing(); len(missing) > 0 {
		parts = append(parts, "not guaranteed here: "+strings.Join(missing, ", "))
	}
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, "; ") + "; see `crate doctor`"
}

func (r *Report) limitLine(limit string) string {
	l := r.limits
	var what string
	switch limit {
	case sandbox.LimitWall:
		return fmt.Sprintf("timed out after %v; raise --timeout or the profile's wall_seconds limit", r.timeout)
	case sandbox.LimitLog:
		return fmt.Sprintf("a log reached the log_bytes limit of %d, and holds the start and the end of the output", l.LogBytes)
	case sandbox.LimitCPU:
		what = fmt.Sprintf("CPU time limit of %d s", l.CPUSeconds)
	case sandbox.LimitOpenFiles:
		what = fmt.Sprintf("limit of %d open files", l.OpenFiles)
	case sandbox.LimitProcesses:
		what = fmt.Sprintf("limit of %d processes and threads", l.Processes)
	case sandbox.LimitMemory:
		what = fmt.Sprintf("memory limit of %d MB", l.MemoryMB)
		if l.MemoryMB == 0 {
			what = "memory limit, nine tenths of the machine's"
		}
	}
	return fmt.Sprintf("the command hit the %s; raise %s in a profile's limits", what, limit)
}

func (r *Report) putBackLine() string {
	const shown = 5
	files := r.Result.PutBack
	var names []string
	for _, f := range files[:min(shown, len(files))] {
		names = append(names, f.Path+" ("+f.Change+")")
	}
	if len(files) > shown {
		names = append(names, fmt.Sprintf("%d more", len(files)-shown))
	}
	return fmt.Sprintf("put back protected files: %s; `crate restore %s` brings the changed copies back, --write PATH allows a change",
		strings.Join(names, ", "), r.Result.ID)
}

func (r *Report) path(name string) string {
	return strings.TrimSuffix(paths.Shorten(r.Result.RunDir, paths.Home())+"/"+name, "/")
}

func rounded(ms int64) time.Duration {
	d := time.Duration(ms) * time.Millisecond
	if d > time.Second {
		return d.Round(100 * time.Millisecond)
	}
	return max(d, time.Millisecond)
}
