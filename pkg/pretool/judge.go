// Package pretool judges what an agent is about to do, or has just done, by a
// project's triggers.
//
// [Hook] answers a client's payload, and keeps the log and the session's state.
// A [Judge] gives a verdict on one call or one fs-diff and writes nothing else.
package pretool

import (
	"slices"
	"strings"
	"sync"

	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/quellis/match"
	"example.com/crate/internal/quellis/past"
	"example.com/crate/internal/shell"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
)

// A History tells what came before a call. It is asked only when the verdict
// depends on the answer.
type History interface {
	// TestsFailing reports whether the latest test run failed.
	TestsFailing() (bool, error)
	// Prompts lists the user's recent messages, oldest first.
	Prompts() ([]string, error)
}

// A Memory keeps facts for the length of a session.
type Memory interface {
	Has(key string) bool
	Put(key, value string) error
}

// A Judge applies a project's triggers.
type Judge struct {
	Set *pack.Set
	// Session, if set, remembers the files that have met a convention.
	Session Memory
	// History, if nil, is empty.
	History History
	// Past says that the disk has moved on since the call, so that what is
	// uncommitted now shows nothing.
	Past bool

	// Mode is the client's permission mode.
	Mode string

	checkpointed bool          // the project is saved before the call runs
	only         *pack.Trigger // for an example, in place of the set's triggers
}

// Call judges a tool call before it runs.
func (j Judge) Call(call hook.Call) Verdict {
	var commands []shell.Command
	var v Verdict
	if call.Command != "" {
		var err error
		parser := shell.Parser{Programs: j.Set.Programs(), Guess: true, GitAlias: change.GitAlias}
		commands, err = parser.Parse(call.Command, call.Dir)
		if err != nil {
			v.unparsed(err)
		}
	}
	files := change.Of(call.Edits, commands)
	subjects := []match.Subject{{Call: &call}}
	for i := range commands {
		subjects = append(subjects, match.Subject{Call: &call, Command: &commands[i]})
	}
	subjects = append(subjects, j.fileSubjects(&call, files)...)

	t := j.trial(&v, files)
	defer t.commits.Close()
	triggers := []*pack.Trigger{j.only}
	if j.only == nil {
		triggers = j.Set.Triggers()
	}
	t.Commands = commands
	subjects = append(subjects, t.lossSubjects(&call, triggers)...)
	for _, trigger := range triggers {
		t.try(trigger, subjects)
	}
	v.conclude()
	if !v.Block {
		t.remember()
	}
	return v
}

func (j Judge) fileSubjects(call *hook.Call, files []*change.File) (subjects []match.Subject) {
	if len(files) == 0 {
		return nil
	}
	roots := []string{j.Set.Root, change.Real(j.Set.Root)}
	for _, f := range files {
		subjects = append(subjects, match.Subject{Call: call, Command: f.Command, File: f, Place: match.PlaceOf(f.Path, roots...)})
	}
	return subjects
}

// A trial is the state of one judgement.
type trial struct {
	Judge
	match.Context
	verdict *Verdict
	met     []string
	commits change.Commits
}

func (j Judge) trial(v *Verdict, files []*change.File) *trial {
	t := &trial{Judge: j, verdict: v}
	t.Context = match.Context{
		Root:  j.Set.Root,
		Mode:  j.Mode,
		Files: files,
		Past: sync.OnceValue(func() *past.Session {
			history, ok := j.History.(*transcriptHistory)
			if !ok {
				return &past.Session{}
			}
			recent, err := history.recent()
			v.warn(err)
			return recent
		}),
		TestsFailing: sync.OnceValue(func() bool {
			if j.History == nil {
				return false
			}
			failing, err := j.History.TestsFailing()
			v.warn(err)
			return failing || err != nil // our own fault blocks nothing
		}),
		Prompts: sync.OnceValue(func() []string {
			if j.History == nil {
				return nil
			}
			prompts, err := j.History.Prompts()
			v.warn(err)
			return prompts
		}),
	}
	return t
}

func (t *trial) try(trigger *pack.Trigger, subjects []match.Subject) {
	first := len(t.verdict.Findings)
	if trigger.Flat != nil {
		t.tryFlat(trigger, subjects)
	}
	tried := trigger.Flat != nil
	concerned := false
	for i := range subjects {
		if i == 0 || subjects[i].Command != subjects[i-1].Command { // one command may have thousands of files
			concerned = match.Concerns(trigger.When, subjects[i].Command)
		}
		// Ruling out by program and place first spares most calls every pattern, and every file.
		if !concerned || isBeyond(trigger, subjects[i].File) || !match.Possible(trigger.When, &subjects[i]) {
			continue
		}
		s := subjects[i]
		tried = true
		if !t.applies(trigger, &s) {
			continue
		}
		f := newFinding(trigger, &s, t.Root, t.isMet(trigger, &s))
		f.ask = !f.Met && (trigger.Ask || t.Any(trigger.AskWhen, &s))
		t.verdict.add(f)
	}
	if !tried {
		return
	}
	// A pattern that failed may have been the one to let the call through.
	if err := trigger.Err(); err != nil {
		t.verdict.warn(err)
		if trigger.Flat == nil {
			t.verdict.Findings = t.verdict.Findings[:first]
		}
	}
}

// tryFlat runs a pretool.v1 trigger on each call among the subjects. A file's
// exceptions, which config.toml may add, are those of the call that changes it.
func (t *trial) tryFlat(trigger *pack.Trigger, subjects []match.Subject) {
	for i, whole := range subjects {
		if whole.Command != nil || whole.File != nil || whole.Loss != nil {
			continue
		}
		searched, matched, suppressed := match.Flat(trigger.Flat, whole.Call)
		if !matched {
			continue
		}
		parts := subjects[i+1:]
		if end := slices.IndexFunc(parts, func(s match.Subject) bool { return s.Call != whole.Call || s.Loss != nil }); end >= 0 {
			parts = parts[:end]
		}
		f := Finding{ID: trigger.ID, Type: trigger.Type, Met: suppressed, trigger: trigger, excerpt: searched, subject: searched}
		if files := slices.DeleteFunc(slices.Clone(parts), func(s match.Subject) bool { return s.File == nil }); len(files) > 0 {
			parts, f.Path = files, files[0].Place.Rel
		}
		if len(parts) == 0 || slices.ContainsFunc(parts, func(s match.Subject) bool { return !t.Any(trigger.Except, &s) }) {
			t.verdict.add(f)
		}
	}
}

// isBeyond reports whether a file only goes away or comes back, which matters
// only to a trigger that protects it. f may be nil.
func isBeyond(trigger *pack.Trigger, f *change.File) bool {
	return f != nil && !trigger.Protect && (f.Kind == change.Deleted || f.Kind == change.Restored)
}

func (t *trial) applies(trigger *pack.Trigger, s *match.Subject) bool {
	f := s.File
	if f == nil || trigger.Protect {
		return t.covers(trigger, s) && (!t.verdict.done || f == nil || t.alters(f))
	}
	if s.Place.Outside || !t.covers(trigger, s) {
		return false
	}
	if f.Kind == change.Carried { // code that was under the rule already is not new to it
		before := *s
		before.Place = match.PlaceOf(f.From, t.Root)
		if !before.Place.Outside && t.covers(trigger, &before) {
			return false
		}
	}
	return t.alters(f)
}

func (t *trial) covers(trigger *pack.Trigger, s *match.Subject) bool {
	if s.File == nil {
		return t.Any(trigger.When, s) && !t.Any(trigger.Except, s)
	}
	// Exceptions come first, so that no file is read for a trigger that exempts its folder.
	return !t.Any(trigger.Except, s) && t.Any(trigger.When, s)
}

// alters tells an edit from a write of the same text, and from a formatter's work.
func (t *trial) alters(f *change.File) bool {
	before, after := f.Texts().Before, f.Texts().After
	if t.verdict.done {
		before, after = strings.Join(strings.Fields(before), ""), strings.Join(strings.Fields(after), "")
	}
	return before != after || len(f.Dependencies) > 0
}

func (t *trial) isMet(trigger *pack.Trigger, s *match.Subject) bool {
	if !trigger.Remember || s.File == nil {
		return t.Any(trigger.Unless, s)
	}
	key := "met:" + trigger.ID + ":" + change.Real(s.File.Path)
	if t.Session != nil && t.Session.Has(key) {
		return true
	}
	if t.Any(trigger.Unless, s) || t.metByUncommitted(trigger, *s) {
		t.met = append(t.met, key)
		return true
	}
	return false
}

// metByUncommitted takes the file's uncommitted lines for part of this edit, so
// that the work can go on in another session.
func (t *trial) metByUncommitted(trigger *pack.Trigger, s match.Subject) bool {
	path, after := s.File.Path, s.File.Texts().After
	with := func(text string) bool {
		s.File = change.New(path, func() change.Texts { return change.Texts{After: after, New: text} })
		return t.Any(trigger.Unless, &s)
	}
	if t.Judge.Past || t.verdict.done || !with(after) { // which spares most blocks a run of git
		return false
	}
	committed, err := t.commits.Head(path)
	return err == nil && with(change.Texts{Before: committed, After: after}.Added())
}

func (t *trial) remember() {
	for _, key := range t.met {
		if t.Session != nil {
			t.verdict.warn(stateFault(t.Session.Put(key, "")))
		}
	}
}
