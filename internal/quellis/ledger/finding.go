package ledger

import (
	"cmp"
	"iter"
	"slices"

	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/pkg/pack"
)

func (e *Entry) decisive() bool { return e.Outcome == Passed || e.Outcome == Failed }

// counts is false for a guess that has not shown what it is.
func (e *Entry) counts() bool {
	return e.Outcome != "" && (!e.runner.Guess || e.Outcome != Running)
}

// Entries yields the evidence, oldest first.
func (l *Ledger) Entries() iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		for _, e := range l.entries {
			if e.counts() && !yield(e) {
				return
			}
		}
	}
}

// StaleBy names a file or command that made e stale, or is "" if it is fresh.
func (l *Ledger) StaleBy(e *Entry) string {
	told := ""
	if h := l.historyOf(e.Kind()); e.version != h.version {
		told = h.cause
	}
	switch {
	case e.runner.Remote && (told != "" || e.otherCommit):
		return OtherCommit
	case e.Receipt == nil, e.Kind() == pack.VerificationQuery: // a receipt knows nothing of a database
		return told
	case slices.ContainsFunc(e.Receipt.edits, func(edit checkpoint.Edit) bool { return edit.Path == told }):
		return cmp.Or(e.Receipt.staleBy(), told)
	case told != "":
		return e.Receipt.staleBy()
	}
	// A receipt can't tell a comment from code, but the transcript has shown which it was.
	return e.Receipt.firstChange(func(file string) bool { return l.retouched[file].After(e.Time) })
}

// A Finding is how things stand for one kind of evidence.
type Finding struct {
	// Entry is the evidence that decides, or nil if there is none.
	Entry *Entry
	// StaleBy is "" if Entry is fresh.
	StaleBy string
	// MigrationFailed says that no query can make up for it.
	MigrationFailed bool
	// Partial says that every fresh pass was narrow, and TooNarrow that the claim needs more.
	Partial, TooNarrow bool
	// Tally is how many tests those passes ran at most, or 0 if they don't say.
	Tally int
	// Wider says that Entry outweighs a narrow pass that came after it.
	Wider bool
	// Settled says that earlier steps could not change the finding.
	Settled bool
}

// Holds reports whether the evidence supports a claim.
func (f Finding) Holds() bool {
	return f.Entry != nil && f.Entry.Outcome == Passed && f.StaleBy == "" && !f.MigrationFailed && !f.TooNarrow
}

// maxLookBack bounds the search for a fresh run among stale ones.
const maxLookBack = 50

// A Width is how much a claim is about.
type Width int

// The widths.
const (
	// Unstated, as in "the tests pass", is met by a narrow run unless a wider one failed.
	Unstated Width = iota
	// Part, as in "the parser tests pass", is met by a narrow run.
	Part
	// Whole, as in "all tests pass", is not.
	Whole
)

// Find is FindFor a claim of no stated width.
func (l *Ledger) Find(kind string) Finding { return l.FindFor(kind, Unstated) }

// FindFor picks the latest fresh run that passed or failed. A later one that shows
// neither does not undo it. With no such run, the latest of any sort explains why.
func (l *Ledger) FindFor(kind string, width Width) Finding {
	f := Finding{MigrationFailed: kind == pack.VerificationQuery && l.failedMigration}
	// Once a change has been read, whatever came before is stale.
	bounded := l.historyOf(kind).version != 0 && !l.strayPop
	looked, counted := 0, true
	for _, e := range slices.Backward(l.entries) {
		e = e.as(kind)
		if e == nil {
			continue
		}
		looked++
		if looked > maxLookBack {
			break
		}
		staleBy := l.StaleBy(e)
		switch {
		case staleBy != "" || !e.decisive():
			if f.Entry == nil {
				f.Entry, f.StaleBy = e, staleBy
			}
		case e.narrow && e.Outcome == Passed:
			if !f.Partial {
				f.Entry, f.StaleBy, f.Partial = e, "", true
			}
			f.Tally, counted = f.Tally+e.tally, counted && e.tally > 0
		case f.Partial && e.Outcome == Failed && (e.narrow || e.unstarted || e.lacking || width == Part):
		default:
			// The result of CI is fresh only if the edits before it were pushed.
			return Finding{Entry: e, MigrationFailed: f.MigrationFailed, Wider: f.Partial, Settled: !e.runner.Remote || l.remote.known}
		}
	}
	if !counted {
		f.Tally = 0
	}
	f.TooNarrow, f.Settled = f.Partial && width == Whole, f.Entry != nil && bounded
	return f
}

// as gives e as evidence of this kind, or nil if it is none.
func (e *Entry) as(kind string) *Entry {
	switch {
	case !e.counts():
	case e.Kind() == kind:
		return e
	case !slices.Contains(e.runner.Also, kind):
	// Tests that ran and failed were built, too.
	case e.Outcome == Passed, e.Outcome == Failed && e.Kind() == pack.TestRun && kind != pack.Lint && !e.uncompiled && !e.runner.Remote:
		implied := *e
		implied.Outcome, implied.narrow = Passed, false
		return &implied
	}
	return nil
}

// FailedInTurn reports whether f is a run of this turn that found fault with the code.
func (l *Ledger) FailedInTurn(f Finding) bool {
	e := f.Entry
	return e != nil && e.Outcome == Failed && e.turn == l.turn && !e.unstarted && (f.StaleBy == "" || !e.runner.Remote)
}

// Changed reports whether the agent changed what evidence of this kind is
// about, in this turn or in the session.
func (l *Ledger) Changed(kind, after string) bool {
	h := l.historyOf(kind)
	switch after {
	case pack.AfterTurn:
		return h.inTurn
	case pack.AfterCovered:
		return h.covered
	}
	return h.inSession || h == &l.source && l.edited
}
