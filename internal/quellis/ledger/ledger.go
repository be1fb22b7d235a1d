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

	runner        *runner
	version, turn int
	// narrow says that it left out some tests or files, and tally how many it ran at most, if known.
	narrow bool
	tally  int
	// unstarted marks a failure of the tool and not of the code, and uncompiled one to compile.
	unstarted, uncompiled bool
	// lacking marks a failure that an install may have mended since, with no change to the source.
	lacking bool
	// otherCommit marks a result of CI that names an earlier commit.
	otherCommit bool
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
	remote         remote
	turn           int
	// onlyEdits says that no command has acted since an editing tool changed the source.
	onlyEdits bool
	// retouched has the files whose comments or layout the agent changed, and when it last did.
	retouched map[string]time.Time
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
	return &Ledger{rules: rules, kinds: kinds, open: map[string][]*Entry{}, retouched: map[string]time.Time{}}
}

func (l *Ledger) wants(run *runner) bool {
	return run != nil && slices.ContainsFunc(l.kinds, func(kind string) bool { return kind == run.Kind || slices.Contains(run.Also, kind) })
}

// Add takes the session's next step.
func (l *Ledger) Add(s *transcript.Step) {
	if s.Kind == transcript.Prompt && !s.Subagent {
		l.source.inTurn, l.source.covered, l.schema.inTurn = false, false, false
		l.remote.yield(l.source.version)
		l.turn++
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
		l.edit(s, dir)
	case l.logged.entry != nil && slices.ContainsFunc(toolArgs(s)[1:], l.isLog):
		l.readLog(withoutLineNumbers(s.Output()), &script{})
	case slices.ContainsFunc(l.rules.formsOf(s.Tool), func(f form) bool { return l.wants(f.runner) || f.runner.Changes != "" }):
		l.run(s, l.rules.analyse([]shell.Command{{Args: toolArgs(s), Dir: dir}}))
	}
}

func (l *Ledger) edit(s *transcript.Step, dir string) {
	var retouched []string
	// Where the edit before has left nothing fresh, what this one did need not be read.
	if !l.source.covered || !l.onlyEdits {
		retouched = cosmetic(s, dir)
	}
	for _, file := range s.Paths {
		file = paths.From(dir, file)
		if slices.Contains(retouched, file) {
			remember(l.retouched, strings.Clone(strings.TrimPrefix(file, l.root+"/")), s.Time)
		} else {
			before := l.source.version
			l.write(file, true)
			l.onlyEdits = l.onlyEdits || l.source.version != before
		}
	}
}

func (l *Ledger) isLog(file string) bool { return path.Base(file) == l.logged.name }

// readLog settles the entry whose output went to a file, if that shows its end.
func (l *Ledger) readLog(output string, s *script) {
	e := l.logged.entry
	outcome, line := l.rules.judge(e.runner, &position{last: true, log: l.logged.name}, s, output, 0)
	if outcome == Passed || outcome == Failed {
		e.Outcome, e.Sign, l.logged.entry = outcome, clip(line), nil
	}
}

// withoutLineNumbers undoes what a client's tool for reading adds.
func withoutLineNumbers(output string) string {
	var text strings.Builder
	for line := range strings.Lines(output) {
		rest := strings.TrimLeft(line, " 0123456789")
		if strings.HasPrefix(rest, "\t") || strings.HasPrefix(rest, "→") {
			line = strings.TrimPrefix(strings.TrimPrefix(rest, "→"), "\t")
		}
		text.WriteString(line)
	}
	return text.String()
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
	var text string
	decoded := false
	output := func() string {
		if !decoded {
			text, decoded = s.Output(), true
		}
		return text
	}
	judge := func(run *runner, p *position) (Outcome, string) {
		if s.Running {
			return Running, ""
		}
		if s.Unseen && run.Guess && strings.HasPrefix(p.command, "git ") { // most have no hook
			return "", ""
		}
		if s.Unseen { // the agent is not blamed for our blindness
			return Passed, ""
		}
		outcome, line := l.rules.judge(run, p, script, output(), s.Exit)
		if p.background && outcome != Passed && outcome != Failed && outcome != "" {
			return Running, ""
		}
		return outcome, clip(line)
	}
	// A command that ends in the background saw the source as it was at its start.
	if open, ok := l.open[s.ID]; ok && !s.Running {
		delete(l.open, s.ID)
		for i := range script.actions {
			a := &script.actions[i]
			if !l.wants(a.evidence) || len(open) == 0 {
				continue
			}
			e := open[0]
			// Its file of output may be gone, though the agent has read that.
			if outcome, line := judge(a.evidence, &a.position); !e.decisive() || outcome == Passed || outcome == Failed {
				e.Outcome, e.Sign = outcome, line
				l.describe(e, output)
			}
			e.Exit, open = s.Exit, open[1:]
		}
		return
	}
	if s.Running {
		l.open[strings.Clone(s.ID)] = nil
	}
	for i := range script.actions {
		a := &script.actions[i]
		l.onlyEdits = l.onlyEdits && a.evidence == nil && a.change == nil && a.program == "" && a.stash == 0
		l.stash(a.stash)
		for _, w := range a.writes {
			// A runner's own output is a log, whatever its name.
			if w.Path != a.log || a.evidence == nil || a.evidence.Guess && l.rules.kindOf(path.Base(w.Path)).code {
				l.write(writtenPath(w), w.Op != shell.Restore)
			}
		}
		if a.change != nil {
			outcome, _ := judge(a.change, &a.position)
			l.changed(a, outcome, output)
		}
		if l.logged.entry != nil && !s.Running && slices.ContainsFunc(a.reads, l.isLog) {
			l.readLog(output(), script)
		}
		if a.program != "" && !s.Running && l.wants(l.rules.anyProgram) && l.isOwnProgram(a.program) {
			a = &action{evidence: l.rules.anyProgram, position: a.position}
		}
		if l.wants(a.evidence) {
			outcome, line := judge(a.evidence, &a.position)
			l.enter(s, a, outcome, line, output)
		}
	}
}

func (l *Ledger) enter(s *transcript.Step, a *action, outcome Outcome, line string, output func() string) {
	if outcome == "" {
		return
	}
	e := &Entry{
		Command: a.command, Outcome: outcome, Sign: line, Time: s.Started, Exit: s.Exit, Subagent: s.Subagent,
		runner: a.evidence, version: l.historyOf(a.evidence.Kind).version, turn: l.turn, narrow: a.narrow(),
	}
	if a.evidence.Remote {
		e.version = l.remote.pushed
	}
	l.describe(e, output)
	l.entries = append(l.entries, e)
	if s.Running {
		id := strings.Clone(s.ID)
		l.open[id] = append(l.open[id], e)
	}
	log := cmp.Or(a.log, s.Log)
	if log == "" || log == "/dev/null" || outcome != Unknown && outcome != Running {
		return
	}
	// Of the kinds that one command gives, the log settles the main one.
	if old := l.logged.entry; old == nil || old.Command != e.Command || old.runner == e.runner || old.runner.Guess && !e.runner.Guess {
		l.logged.entry, l.logged.name = e, strings.Clone(path.Base(log))
	}
}

// describe notes what else an entry's output shows.
func (l *Ledger) describe(e *Entry, output func() string) {
	switch {
	case e.runner.Remote:
		e.otherCommit = l.remote.isOfOtherCommit(e.Command + "\n" + output())
	case e.Outcome == Passed && e.narrow:
		e.tally = tally(output())
	case e.Outcome == Failed:
		e.unstarted = !e.runner.fail.Match(e.Sign) && e.runner.errors.Match(e.Sign)
		l.rules.text.Reset(withoutColour(output()))
		lack, _ := e.runner.lacks.Find(&l.rules.text, 0)
		e.lacking = lack != ""
		e.uncompiled = len(e.runner.Also) > 0 && (e.unstarted || e.Sign == "" || l.rules.showsCompileError(&l.rules.text))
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
