package ledger

import (
	"slices"
	"strconv"
	"strings"

	"example.com/crate/internal/quellis/pattern"
	"example.com/crate/internal/shell"
	"example.com/crate/pkg/pack"
)

// An Outcome is what a command's output shows.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Empty   Outcome = "empty"   // it ran, and tested or found nothing
	Running Outcome = "running" // in the background, and not seen to end
	Unknown Outcome = "unknown" // a pipe or a redirect hid both output and exit code
)

// summarySize is how near the end a runner's summary lies.
const summarySize = 800

// judge reads the output of a script for one command in it, and returns the
// line that decided. The outcome is "" if a guess turns out to be no evidence.
func (r *Rules) judge(run *runner, p *position, s *script, output string, exit int) (Outcome, string) {
	output = withoutColour(strings.TrimPrefix(output, "(Bash completed with no output)"))
	succeeded, failed := p.verdict(output, exit)
	cut := p.head > 0 && strings.Count(strings.TrimRight(output, "\n"), "\n")+1 >= p.head
	output = without(output, s.echoed, run, p.first && p.last)
	if run.Silent {
		return judgeSearch(run, p, output, exit)
	}
	if run.NewestFirst {
		output = newest(run, output)
	}
	t := &r.text
	t.Reset(output)

	from := 0
	fail, failEnd := run.fail.Find(t, 0)
	// An earlier run in the same script was meant to fail, or has been mended.
	for line, end := fail, failEnd; p.again && line != ""; line, end = run.fail.Find(t, from) {
		from = end + 1
	}
	pass, passEnd := run.pass.Find(t, from)
	if pass != "" && p.again {
		fail = ""
	} else if pass != "" && fail != "" && succeeded {
		// Tests log failures of their own making.
		fail, _ = run.fail.Find(t, max(0, len(output)-summarySize))
	}
	if never, _ := run.never.Find(t, 0); never != "" && fail == "" {
		return Empty, never
	}
	if run.Guess && pass == "" && (fail == "" || run.Quiet || !run.Alone && !mentionsTests(output)) {
		return "", ""
	}
	if fail != "" {
		return Failed, fail
	}
	if run.Guess && run.Quiet {
		return Passed, pass // the exit code may be that of anything else in the script
	}
	if pass != "" {
		fault, _ := run.errors.Find(t, passEnd)
		// What was cut from a failed script's output may be the failure.
		if failed || fault != "" && p.last && !succeeded || exit != 0 && strings.Contains(output, "truncated]") {
			return Failed, fault
		}
		return Passed, pass
	}
	if empty, _ := run.empty.Find(t, 0); empty != "" {
		return Empty, empty
	}
	// In "npm run lint && npm test" the wrapper's error may be that of the tests.
	if fault, _ := run.errors.Find(t, 0); fault != "" && (p.last || !run.Quiet) || failed {
		return Failed, fault
	}
	if partial, _ := run.partial.Find(t, 0); partial != "" && (!cut || run.Kind != "test-run") && (exit == 0 || !p.last) {
		return Passed, partial
	}
	switch {
	case succeeded && run.NeedsOutput && strings.TrimSpace(output) == "" && p.log == "":
		return Empty, ""
	case succeeded, run.Quiet && p.log == "" && !p.background:
		return Passed, ""
	}
	return Unknown, ""
}

// newest picks the first line with a sign.
func newest(run *runner, output string) string {
	for line := range strings.Lines(output) {
		line = strings.TrimRight(line, " \n")
		if run.fail.Match(line) || run.never.Match(line) || run.pass.Match(line) {
			return line
		}
	}
	return ""
}

// tally adds up the tests that summaries count, some of them twice. It is 0 if there is no telling.
func tally(output string) (sum int) {
	if len(output) > 64<<10 {
		return 0
	}
	number := 0
	for word := range strings.FieldsSeq(withoutColour(output)) {
		if strings.HasPrefix(word, "pass") || strings.HasPrefix(word, "tests") || strings.HasPrefix(word, "examples") {
			sum += number
		}
		number, _ = strconv.Atoi(word) // any other word is 0
	}
	return sum
}

// verdict says what is known of the command's own exit code.
func (p *position) verdict(output string, exit int) (succeeded, failed bool) {
	succeeded, failed = exit == 0 && p.proves, exit != 0 && p.owns
	if p.ifPassed+p.ifFailed+p.status == "" {
		return succeeded, failed
	}
	label, hasStatus := strings.CutSuffix(p.status, shell.Unknown)
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		code, labelled := strings.CutPrefix(line, label)
		if hasStatus && labelled && code != "" && strings.Trim(code, "0123456789") == "" {
			succeeded, failed = code == "0", code != "0"
		} else if line != "" {
			succeeded, failed = succeeded || line == p.ifPassed, failed || line == p.ifFailed
		}
	}
	return succeeded, failed
}

// judgeSearch reads a search, which exits 1 when it finds nothing.
func judgeSearch(run *runner, p *position, output string, exit int) (Outcome, string) {
	// What it found may be a secret, so no line is kept.
	found := strings.TrimSpace(output) != "" && (exit != 1 || !p.owns)
	if !p.first || !p.last { // other commands print too, but seldom "file:text"
		found = found && slices.ContainsFunc(strings.Split(output, "\n"), func(line string) bool {
			file, _, ok := strings.Cut(line, ":")
			return ok && !strings.Contains(file, " ") && strings.ContainsAny(file, "./")
		})
	}
	switch {
	case p.log != "" && !p.proves && exit != 1:
		return Unknown, ""
	case !found && exit <= 1 && (p.log == "" || exit == 1):
		return Passed, ""
	case run.Guess:
		return "", ""
	}
	return Failed, ""
}

func mentionsTests(output string) bool {
	return slices.ContainsFunc([]string{"test", "Test", "spec", "passed"}, func(w string) bool { return strings.Contains(output, w) })
}

// without drops the lines that the script echoed or that the runner ignores.
// alone says that no other command printed.
func without(output string, echoed []string, run *runner, alone bool) string {
	if len(echoed) == 0 && len(run.ignore) == 0 {
		return output
	}
	echoed = echoed[:min(len(echoed), maxFollowing)]
	var kept strings.Builder
	for line := range strings.Lines(output) {
		bare := strings.TrimSpace(line)
		isEcho := slices.ContainsFunc(echoed, func(e string) bool {
			label, _, open := strings.Cut(e, shell.Unknown)
			return bare == e || open && strings.HasPrefix(bare, label) && (label != "" || len(bare) <= 3)
		})
		if !isEcho && !run.ignore.Match(bare) {
			kept.WriteString(line)
			if run.Silent && (alone && bare != "" || kept.Len() > summarySize) {
				break // enough to know that it found something
			}
		}
	}
	return kept.String()
}

// withoutColour drops a terminal's control sequences, and makes a line of each
// state of a progress bar.
func withoutColour(output string) string {
	if strings.Contains(output, "\r") {
		output = strings.ReplaceAll(strings.ReplaceAll(output, "\r\n", "\n"), "\r", "\n")
	}
	if !strings.Contains(output, "\x1b[") {
		return output
	}
	var b strings.Builder
	for {
		text, rest, found := strings.Cut(output, "\x1b[")
		b.WriteString(text)
		if !found {
			return b.String()
		}
		rest = strings.TrimLeft(rest, "0123456789;?")
		output = rest[min(1, len(rest)):]
	}
}

func (r *Rules) showsCompileError(output *pattern.Text) bool {
	return slices.ContainsFunc(r.runners, func(run *runner) bool {
		if run.Kind != pack.Build || len(run.Commands) > 0 {
			return false
		}
		line, _ := run.fail.Find(output, 0)
		return line != ""
	})
}
