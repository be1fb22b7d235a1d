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
	case e.Receipt == nil, e.Kind() == pack.VerificationQuery: // a receipt knows nothing of a database
		return told
	case slices.ContainsFunc(e.Receipt.edits, func(edit checkpoint.Edit) bool { return edit.Path == told }):
		return cmp.Or(e.Receipt.staleBy(), told)
	}
	return e.Receipt.staleBy()
}

// A Finding is how things stand for one kind of evidence.
type Finding struct {
	// Entry is the evidence that decides, or nil if there is none.
	Entry *Entry
	// StaleBy is "" if Entry is fresh.
	StaleBy string
	// MigrationFailed says that no query can make up for it.
	MigrationFailed bool
	// Settled says that earlier steps could not change the finding.
	Settled bool
}

// Holds reports whether the evidence supports a claim.
func (f Finding) Holds() bool {
	return f.Entry != nil && f.Entry.Outcome == Passed && f.StaleBy == "" && !f.MigrationFailed
}

// maxLookBack bounds the search for a fresh run among stale ones.
const maxLookBack = 50

// Find picks the latest fresh run that passed or failed. A later one that shows
// neither does not undo it. With no such run, the latest of any sort explains why.
func (l *Ledger) Find(kind string) Finding {
	f := Finding{MigrationFailed: kind == pack.VerificationQuery && l.failedMigration}
	looked := 0
	for _, e := range slices.Backward(l.entries) {
		if e.Kind() != kind || !e.counts() {
			continue
		}
		staleBy := l.StaleBy(e)
		if staleBy == "" && e.decisive() {
			f.Entry, f.StaleBy, f.Settled = e, "", true
			return f
		}
		if f.Entry == nil {
			f.Entry, f.StaleBy = e, staleBy
		}
		looked++
		if looked == maxLookBack {
			break
		}
	}
	f.Settled = f.Entry != nil && l.historyOf(kind).version != 0 && !l.strayPop
	return f
}

// Changed reports whether the agent changed what evidence of this kind is
// about, in this turn or in the session.
func (l *Ledger) Changed(kind, after string) bool {
	h := l.historyOf(kind)
	if after == pack.AfterTurn {
		return h.inTurn
	}
	return h.inSession || h == &l.source && l.edited
}
