package ledger

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/pack"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/workspace"
)

// How far back the sandbox's records are read.
const (
	maxRuns     = 500
	maxReceipts = 20 // of one kind
)

// clockSlack allows for a client that stamps a call a little late.
const clockSlack = 2 * time.Second

// A Receipt is the sandbox's word on an entry.
type Receipt struct {
	// Run is the run's id.
	Run string
	// changed lists the source files that differ from what was tested.
	changed func() []string
	// edits are the files written while it ran. If the transcript has the agent
	// change one of them later, the run was in the background and may have missed that.
	edits []checkpoint.Edit
}

func (r *Receipt) staleBy() string { return r.firstChange(func(string) bool { return false }) }

func (r *Receipt) firstChange(harmless func(file string) bool) string {
	for _, file := range r.changed() {
		if !harmless(file) {
			return file
		}
	}
	return ""
}

// Records are the sandbox's runs in one workspace.
type Records struct {
	home      string
	workspace workspace.Workspace
	checker   *checkpoint.Checker
	entries   map[string][]*Entry
}

// OpenRecords finds the runs of the workspace around dir. It refuses records
// that a confined command could have written.
func OpenRecords(dir string) (*Records, error) {
	if os.Getenv("CRATE_RUN") != "" {
		return nil, errors.New("receipts can't be read from inside the sandbox; run this outside it")
	}
	home, err := record.Home()
	if err != nil {
		return nil, err
	}
	ws, err := workspace.Find(dir)
	if err != nil {
		return nil, err
	}
	if resolved, _ := filepath.EvalSymlinks(home); paths.Within(resolved, ws.Root) || paths.Within(home, ws.Root) {
		return nil, fmt.Errorf("the records in %s are inside the workspace, where a command could forge them; set CRATE_HOME to a folder outside it", home)
	}
	return &Records{home: home, workspace: ws, entries: map[string][]*Entry{}}, nil
}

// Close releases the workspace.
func (rs *Records) Close() {
	if rs.checker != nil {
		rs.checker.Close()
	}
}

// results yields the finished runs, newest first.
func (rs *Records) results() iter.Seq2[*record.Run, *record.Result] {
	return func(yield func(*record.Run, *record.Result) bool) {
		n := 0
		for run := range record.Recent(rs.home, rs.workspace.Root) {
			if result, err := run.Result(); err == nil && !yield(run, result) {
				return
			}
			n++
			if n == maxRuns {
				return
			}
		}
	}
}

// Diffs yields the id and the fs-diff.json of each direct run of an agent
// that ended after since and changed something, oldest first.
func Diffs(root string, since time.Time) iter.Seq2[string, string] {
	return func(yield func(id, path string) bool) {
		rs, err := OpenRecords(root)
		if err != nil {
			return
		}
		var runs []*record.Run
		for run, result := range rs.results() {
			if !result.Started.Add(time.Duration(result.DurationMS)*time.Millisecond + clockSlack).After(since) {
				break
			}
			if result.Mode == plan.Direct && result.Label != "" && result.Changes != (record.Counts{}) {
				runs = append(runs, run)
			}
		}
		for _, run := range slices.Backward(runs) {
			if !yield(run.ID, filepath.Join(run.State, record.DiffFile)) {
				return
			}
		}
	}
}

// evidence lists what the latest runs show of one kind, newest first.
func (rs *Records) evidence(rules *Rules, kind string) []*Entry {
	entries, ok := rs.entries[kind]
	if ok {
		return entries
	}
	for run, result := range rs.results() {
		script := rules.parse(commandOf(result), result.Cwd)
		for _, a := range slices.Backward(script.actions) {
			if a.evidence == nil || a.evidence.Kind != kind || a.evidence.Remote {
				continue
			}
			if e := rs.entry(rules, run, result, script, &a); e != nil {
				entries = append(entries, e)
			}
		}
		if len(entries) >= maxReceipts {
			break
		}
	}
	rs.entries[kind] = entries
	return entries
}

// commandOf gives a run's command as shell text.
func commandOf(result *record.Result) string {
	if result.Label != "" {
		return result.Label // the agent's own, without the client's wrapper
	}
	words := make([]string, len(result.Command))
	for i, arg := range result.Command {
		words[i] = text.ShellWord(arg)
	}
	return strings.Join(words, " ")
}

func (rs *Records) entry(rules *Rules, run *record.Run, result *record.Result, script *script, a *action) *Entry {
	tree, err := checkpoint.Read(run)
	if err != nil || result.Status == record.Failed {
		return nil
	}
	stdout, outErr := transcript.ReadTail(filepath.Join(run.Dir, record.StdoutFile))
	stderr, errErr := transcript.ReadTail(filepath.Join(run.Dir, record.StderrFile))
	if outErr != nil || errErr != nil {
		return nil
	}
	p := a.position
	// A run that was cut short failed, whatever it had printed by then.
	p.owns = p.owns || result.Status != record.Exited
	outcome, line := rules.judge(a.evidence, &p, script, stderr+"\n"+stdout, result.ExitCode)
	if outcome == Passed && !p.proves && slices.Contains(result.LimitsHit, "log_bytes") {
		outcome, line = Unknown, ""
	}
	if outcome == "" {
		return nil
	}
	changed := sync.OnceValue(func() []string {
		if file := editedBy(rules, tree, &p); file != "" {
			return []string{file}
		}
		return rs.changedSince(rules, tree)
	})
	return &Entry{
		Command: a.command, Outcome: outcome, Sign: clip(line), Time: result.Started, Exit: result.ExitCode, runner: a.evidence,
		Receipt: &Receipt{run.ID, changed, tree.Edits}, turn: -1, narrow: a.narrow(),
	}
}

// editedBy names a source file that a run may have changed after testing it.
// The receipt has the tree as the run ended, which then is not what was tested.
func editedBy(rules *Rules, tree *checkpoint.Receipt, p *position) string {
	if !p.first && p.last && !tree.Replica {
		return "" // as in "gofmt -w . && go test"
	}
	for _, e := range tree.Edits {
		// Tests leave files of their own behind, and rewrite generated ones.
		if kind := rules.kindOf(e.Path); kind.source && (!p.last || !e.Same && !kind.scratch && (kind.code || !e.Created)) {
			return e.Path
		}
	}
	if tree.MoreEdits {
		return "the source"
	}
	return ""
}

// changedSince names the source files that differ now from the receipt.
func (rs *Records) changedSince(rules *Rules, tree *checkpoint.Receipt) []string {
	if rs.checker == nil {
		rs.checker = checkpoint.NewChecker(rs.home, rs.workspace.Root, rs.workspace.Git)
	}
	changed, err := rs.checker.Changed(tree)
	if err != nil {
		return []string{"the source"} // with nothing to compare, nothing is proved
	}
	return slices.DeleteFunc(changed, func(path string) bool { return !rules.IsSource(path) })
}

// Prefer puts the sandbox's records in place of the transcript's account of the
// same runs. Of the runs that the transcript lacks, it adds the fresh ones, or all.
func (l *Ledger) Prefer(rs *Records, kind string, all bool) {
	told := l.entries
	for _, recorded := range rs.evidence(l.rules, kind) {
		var same *Entry
		for _, e := range slices.Backward(told) {
			if e.Kind() == kind && e.Command == recorded.Command && e.Receipt == nil && !e.Time.After(recorded.Time.Add(clockSlack)) {
				// The next call may be within the slack too.
				if same == nil || !e.Time.After(recorded.Time) && recorded.Time.Sub(e.Time) < same.Time.Sub(recorded.Time) {
					same = e
				}
				if !e.Time.After(recorded.Time) {
					break
				}
			}
		}
		switch {
		case same != nil:
			same.Receipt, same.Exit = recorded.Receipt, recorded.Exit
			// The agent may have gone on to read a log that the run wrote.
			if recorded.Outcome != Unknown {
				same.Outcome, same.Sign = recorded.Outcome, recorded.Sign
			}
		case all || kind != pack.VerificationQuery && recorded.Receipt.staleBy() == "":
			added := *recorded
			added.version = l.historyOf(kind).version
			l.entries = append(l.entries, &added)
		}
	}
	if len(l.entries) > len(told) {
		slices.SortStableFunc(l.entries, func(a, b *Entry) int { return a.Time.Compare(b.Time) })
	}
}
