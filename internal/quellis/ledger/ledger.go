// Package ledger keeps account of evidence: which commands ran, what their
// output showed, and whether anything that matters changed afterwards. It reads
// a transcript's steps and, where the sandbox has them, prefers its receipts.
package ledger

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/internal/shell"
	"example.com/crate/pkg/pack"
)

// How much is kept of a command and of a line of output, in bytes.
const (
	maxCommand = 400
	maxSign    = 160
)

// An Entry is one piece of evidence.
type Entry struct {
	Command string
	Outcome Outcome
	// Sign is the line of output that decided, if one did.
	Sign string
	// Time is when the command started.
	Time     time.Time
	Exit     int
	Subagent bool
	// Receipt is set if the sandbox's record stands behind the entry.
	Receipt *Receipt

	runner  *runner
	version int
}

// Kind is the kind of evidence.
func (e *Entry) Kind() string { return e.runner.Kind }

// Runner names the pack's runner that judged it.
func (e *Entry) Runner() string { return e.runner.name() }

// A Ledger follows one session.
type Ledger struct {
	rules   *Rules
	kinds   []string
	entries []*Entry

	source, schema history
	// edited says that some file of the source, code or not, was changed.
	edited bool
	// stashes holds, for each stash, the versions before and after it.
	stashes [][2]int
	// strayPop says that a stash came back that was not seen to be made.
	strayPop bool
	// failedMigration is set while the latest attempt to migrate has failed.
	failedMigration bool

	// open holds the entries of calls that went to the background, by call.
	open map[string][]*Entry
	// logged is the latest entry whose output went to a file.
	logged struct {
		entry *Entry
		name  string
	}
	root string
}

// New starts a ledger that keeps evidence of these kinds.
func New(rules *Rules, kinds ...string) *Ledger {
	return &Ledger{rules: rules, kinds: kinds, open: map[string][]*Entry{}}
}

func (l *Ledger) wants(run *runner) bool { return run != nil && slices.Contains(l.kinds, run.Kind) }

// Add takes the session's next step.
func (l *Ledger) Add(s *transcript.Step) {
	if s.Kind == transcript.Prompt && !s.Subagent {
		l.source.inTurn, l.schema.inTurn = false, false
	}
	if s.Kind != transcript.Result {
		return
	}
	// A transcript may come from another project than the one we run in.
	if paths.Within(s.Cwd, l.rules.root) {
		l.root = l.rules.root
	} else if l.root == "" && path.IsAbs(s.Cwd) {
		l.root = strings.Clone(s.Cwd)
	}
	dir := paths.From(cmp.Or(l.root, l.rules.root), s.Cwd)
	switch {
	case s.Command != "":
		l.run(s, l.rules.parse(s.Command, dir))
	case s.Paths != nil:
		for _, file := range s.Paths {
			l.write(paths.From(dir, file), true)
		}
	case slices.ContainsFunc(l.rules.formsOf(s.Tool), func(f form) bool { return l.wants(f.runner) || f.runner.Changes != "" }):
		l.run(s, l.rules.analyse([]shell.Command{{Args: toolArgs(s), Dir: dir}}))
	}
}

// toolArgs lets runners match a client's own tools, and those of MCP servers.
func toolArgs(s *transcript.Step) []string {
	input := gjson.Parse(s.Input)
	args := []string{strings.Clone(s.Tool)}
	for _, key := range []string{"pattern", "query", "sql", "path", "dir_path", "file_path"} {
		if value := input.Get(key).Str; value != "" {
			args = append(args, strings.Clone(value))
		}
	}
	return args
}

func (l *Ledger) run(s *transcript.Step, script *script) {
	var output string
	decoded := false
	judge := func(run *runner, p *position) (Outcome, string) {
		if s.Running {
			return Running, ""
		}
		if s.Unseen { // the agent is not blamed for our blindness
			return Passed, ""
		}
		if !decoded {
			output, decoded = s.Output(), true
		}
		outcome, line := l.rules.judge(run, p, script, output, s.Exit)
		if p.background && outcome != Passed && outcome != Failed && outcome != "" {
			return Running, ""
		}
		return outcome, clip(line)
	}
	// A command that ends in the background saw the source as it was at its start.
	if open, ok := l.open[s.ID]; ok && !s.Running {
		delete(l.open, s.ID)
		for i := range script.actions {
			if a := &script.actions[i]; l.wants(a.evidence) && len(open) > 0 {
				open[0].Outcome, open[0].Sign = judge(a.evidence, &a.position)
				open[0].Exit, open = s.Exit, open[1:]
			}
		}
		return
	}
	if s.Running {
		l.open[strings.Clone(s.ID)] = nil
	}
	for i := range script.actions {
		a := &script.actions[i]
		l.stash(a.stash)
		for _, w := range a.writes {
			// A runner's own output is a log, whatever its name.
			if w.Path != a.log || a.evidence == nil || a.evidence.Guess && l.rules.kindOf(path.Base(w.Path)).code {
				l.write(writtenPath(w), w.Op != shell.Restore)
			}
		}
		if a.change != nil {
			outcome, _ := judge(a.change, &a.position)
			l.changed(a, outcome)
		}
		if e := l.logged.entry; e != nil && slices.ContainsFunc(a.reads, func(file string) bool { return path.Base(file) == l.logged.name }) {
			if outcome, line := judge(e.runner, &position{last: true}); outcome == Passed || outcome == Failed {
				e.Outcome, e.Sign, l.logged.entry = outcome, line, nil
			}
		}
		if l.wants(a.evidence) {
			outcome, line := judge(a.evidence, &a.position)
			l.enter(s, a, outcome, line)
		}
	}
}

func (l *Ledger) enter(s *transcript.Step, a *action, outcome Outcome, line string) {
	if outcome == "" {
		return
	}
	e := &Entry{
		Command: a.command, Outcome: outcome, Sign: line, Time: s.Started, Exit: s.Exit, Subagent: s.Subagent,
		runner: a.evidence, version: l.historyOf(a.evidence.Kind).version,
	}
	l.entries = append(l.entries, e)
	if s.Running {
		id := strings.Clone(s.ID)
		l.open[id] = append(l.open[id], e)
	}
	if a.log != "" && a.log != "/dev/null" && (outcome == Unknown || outcome == Running) {
		l.logged.entry, l.logged.name = e, path.Base(a.log)
	}
}

func clip(line string) string {
	line = strings.TrimSpace(line)
	return strings.Clone(strings.ToValidUTF8(line[:min(len(line), maxSign)], ""))
}

// TestsFailing reports whether the latest test run in a transcript failed. A
// transcript that is not there yet has none.
func TestsFailing(transcriptPath, root string) (bool, error) {
	rules := NewRules(pack.Load(root))
	var latest *Entry
	err := transcript.SearchFile(transcriptPath, func(r *transcript.Reader) bool {
		l := New(rules, pack.TestRun)
		for s := range r.Steps() {
			l.Add(s)
		}
		latest = l.latestTest()
		return latest != nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return latest != nil && latest.Outcome == Failed, err
}

// TestsFailing reports whether the latest test run so far failed.
func (l *Ledger) TestsFailing() bool {
	e := l.latestTest()
	return e != nil && e.Outcome == Failed
}

func (l *Ledger) latestTest() *Entry {
	for _, e := range slices.Backward(l.entries) {
		if e.Kind() == pack.TestRun && e.decisive() {
			return e
		}
	}
	return nil
}
