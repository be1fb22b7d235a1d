package pretool

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"example.com/crate/internal/quellis/memory"
	"example.com/crate/internal/quellis/memory/guardlog"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
	"example.com/crate/pkg/snapshot"
)

// Hook answers the payload that r holds: the start of a session, or the moment
// before or after a tool. Any other event passes.
func Hook(r io.Reader) (Verdict, error) {
	p, err := hook.Read(r)
	if err != nil {
		return Verdict{}, err
	}
	if memory.Relayed(p.SessionID) {
		return Verdict{Schema: VerdictSchema, Findings: []Finding{}}, nil
	}
	return Serve(p)
}

// Serve is Hook for a payload that has been read.
func Serve(p *hook.Payload) (Verdict, error) {
	if p.Event == "" || p.Event == hook.BeforeTool && p.Call.Tool == "" {
		return Verdict{}, errors.New("the payload has no tool_name, so nothing was checked")
	}
	root, state := pack.Root(p.ProjectDir()), memory.Open(p.SessionID)
	history := newTranscriptHistory(p, root)
	j := Judge{Set: pack.Load(root), Session: state, History: history, Mode: p.PermissionMode}
	problems := j.Set.Problems

	var v Verdict
	switch p.Event {
	case hook.SessionStart:
		problems = j.Set.Verify()
		v.warn(stateFault(cmp.Or(state.Guard(root), markSeen(state, time.Now()))))
		v.conclude()
	case hook.BeforeTool:
		j.checkpointed = isCheckpointed(p, root)
		v = j.Call(p.Call)
		// A session whose start was seen has a client that is still writing.
		if v.Block && state.Has(seenKey) && history.catchUp() {
			v = j.Call(p.Call)
		}
		permit{p, state, history}.apply(&v)
	case hook.AfterTool:
		v = j.afterTool(state)
	default:
		v.conclude()
	}
	v.warn(servePrefix(&v, p))
	// Only doctor reads this mark, and SessionStart reports a state folder that fails.
	_ = state.Fired(memory.Hook{Project: root, Client: string(p.Client), Event: string(p.Event)})
	v.warn(v.log(root, p))
	v.report(problems)
	v.payload = p
	return v, nil
}

// Changes judges the fs-diff that r holds, by the packs of the tree that it
// describes, or else of the project around dir.
func Changes(r io.Reader, dir string) (Verdict, error) {
	diff, err := snapshot.ReadDiff(r)
	if err != nil {
		return Verdict{}, err
	}
	diff.Root = cmp.Or(diff.Root, pack.Root(dir))
	if _, err := os.Stat(diff.Root); err != nil {
		return Verdict{}, fmt.Errorf("the changed files are needed too: %w", err)
	}
	set := pack.Load(pack.Root(diff.Root))
	v := Judge{Set: set}.Changes(diff)
	v.report(set.Problems)
	return v, nil
}

// Answer is the verdict as a client takes it, with the verdict itself on stdout if asked.
func (v Verdict) Answer(withJSON bool) hook.Answer {
	a := hook.Answer{Block: v.Message, Ask: v.Ask, Warnings: v.Warnings, For: v.payload}
	if withJSON {
		a.Document = v
	}
	return a
}

func (v *Verdict) report(problems []error) {
	const most = 5
	for _, err := range problems[:min(len(problems), most)] {
		v.warn(fmt.Errorf("%w (the other rules are on)", err))
	}
	if len(problems) > most {
		v.warn(fmt.Errorf("and %d more; run quellis-pretool --check %s", len(problems)-most, pack.Folder))
	}
}

func stateFault(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the guard is on, but can't keep its state: %w", err)
}

// log writes one line for each trigger that blocked or was met.
func (v *Verdict) log(root string, p *hook.Payload) error {
	type outcome struct {
		id  string
		met bool
	}
	entry := guardlog.Entry{Client: string(p.Client), Hook: string(p.Event), Tool: p.Call.Tool, Session: p.SessionID}
	if v.unchecked != nil {
		entry.Event, entry.Trigger, entry.Match = guardlog.Unchecked, "loss", v.unchecked.Error()+": "+p.Call.Command
		if err := guardlog.Append(root, entry); err != nil {
			return stateFault(err)
		}
	}
	logged := map[outcome]bool{}
	for _, f := range v.Findings {
		if logged[outcome{f.ID, f.Met}] {
			continue
		}
		logged[outcome{f.ID, f.Met}] = true
		entry.Event, entry.Trigger, entry.Match = guardlog.Blocked, f.ID, f.excerpt
		if f.Met {
			entry.Event = guardlog.Suppressed
		}
		if err := guardlog.Append(root, entry); err != nil {
			return stateFault(err)
		}
	}
	return nil
}
