package review

import (
	"errors"
	"fmt"
	"strings"

	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/crate/changeset/summary"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// MoveOptions shape Apply and Undo.
type MoveOptions struct {
	// Yes goes ahead without asking.
	Yes bool
	// SkipConflicts leaves out the files that hold later work, instead of refusing.
	SkipConflicts bool
}

// Apply brings a replica's changes into the workspace, or redoes those that Undo
// took out. It lists them and asks first.
func (r *Review) Apply(o MoveOptions) error { return r.move(applying, o) }

// Undo reverses an apply or a direct run. It lists what it will do and asks first.
func (r *Review) Undo(o MoveOptions) error { return r.move(undoing, o) }

// An operation is what tells apply from undo.
type operation struct {
	direction      changeset.Direction
	verb, question string
	past, opposite string
	words          wording
	possible       func(*changeset.Set) bool
	concerns       func(*record.Run) bool
	event          func(record.Applied) record.Event
}

var (
	applying = operation{
		changeset.Apply, "apply", "Apply run %s to %s?", "applied", "undo", toApply,
		(*changeset.Set).CanApply, concernsApply, func(e record.Applied) record.Event { return e },
	}
	undoing = operation{
		changeset.Undo, "undo", "Undo run %s in %s?", "undid", "apply", toUndo,
		(*changeset.Set).CanUndo, concernsUndo, func(e record.Applied) record.Event { return record.Undone(e) },
	}
)

func (r *Review) move(op operation, o MoveOptions) error {
	if err := r.choose(op.concerns); err != nil {
		return err
	}
	set, err := r.openSet()
	if errors.Is(err, changeset.ErrNone) {
		return r.moveWithoutSet(op, o)
	} else if err != nil {
		return err
	}
	picked, err := r.selection(set.Workspace)
	if err == nil {
		err = picked.check(pathsOf(set.Changes, set.Journal.Held), r.run.ID)
	}
	if err != nil {
		return err
	}
	m, err := set.Plan(op.direction, picked.has)
	if err != nil {
		return fmt.Errorf("cannot %s run %s: %w; nothing was changed", op.verb, r.run.ID, err)
	}
	defer m.Close()
	event := record.Applied{Paths: picked}
	if err = r.propose(op, set, m, picked, o); err == nil {
		err = r.carryOut(op, set, m)
	}
	if err != nil {
		event.Error = err.Error()
	} else {
		event.Changes = summary.Count(m.Changes)
	}
	if err != nil || len(m.Changes) > 0 {
		r.run.Audit(op.event(event))
	}
	return err
}

func (r *Review) openSet() (*changeset.Set, error) {
	if err := r.checkKeptHere(); err != nil {
		return nil, err
	}
	return changeset.Open(r.run)
}

// moveWithoutSet deals with a run that kept no copies of its own.
func (r *Review) moveWithoutSet(op operation, o MoveOptions) error {
	why := "changed nothing that a checkpoint holds, and was not started with --undoable"
	if started, err := r.run.Started(); err == nil && started.Mode == plan.Replica {
		why = "ended before it recorded the changes in " + changeset.ReplicaRoot(r.run, started.Workspace)
	} else if op.direction == changeset.Apply {
		why = "ran in the workspace itself"
	} else if err := r.undoSteps(o); !errors.Is(err, errNoSteps) {
		return err
	}
	return refuse("run %s %s, so there is nothing to %s%s", r.run.ID, why, op.verb, r.earlier(op.verb, op.fits))
}

func (op operation) fits(run *record.Run) bool {
	set := changeset.Peek(run)
	if set == nil && op.direction == changeset.Undo {
		result, err := run.Result()
		return err == nil && result.Step > 0
	}
	return set != nil && op.possible(set)
}

// propose shows the move and returns nil if it may go ahead.
func (r *Review) propose(op operation, set *changeset.Set, m *changeset.Move, picked selection, o MoveOptions) error {
	r.sayConflicts(m.Conflicts)
	if len(m.Conflicts) > 0 && !o.SkipConflicts {
		why := "changed on both sides"
		if op.direction == changeset.Undo {
			why = "with later work"
		}
		return refuse("nothing was changed: %s %s; to %s the rest, add --skip-conflicts or name the paths",
			text.Count(len(m.Conflicts), "path"), why, op.verb)
	}
	r.list(r.Out, summary.Groups(m.Changes), op.words)
	if len(m.Staying) > 0 {
		r.say("folders that stay, since they hold other files: %s", text.Some(m.Staying))
	}
	if len(m.Lost) > 0 {
		r.say("left out, since no copy could be kept: %s", text.Some(m.Lost))
	}
	if op.direction == changeset.Apply {
		r.sayLeftBehind(set, picked)
	} else if set.Journal.Replica == "" {
		r.sayLimitsOfUndo(set)
	}
	if len(m.Changes) == 0 || o.Yes {
		return nil
	}
	err := r.confirm(fmt.Sprintf(op.question, r.run.ID, set.Workspace))
	if errors.Is(err, errDeclined) {
		return refuse("%v; to do it later: crate %s %s", err, op.verb, r.run.ID)
	}
	return err
}

func (r *Review) sayConflicts(conflicts []changeset.Conflict) {
	const most = 20
	for _, c := range conflicts[:min(len(conflicts), most)] {
		r.say("conflict: %s %s", c.Path, c.Why)
	}
	if len(conflicts) > most {
		r.say("and %d more", len(conflicts)-most)
	}
}

func (r *Review) sayLimitsOfUndo(set *changeset.Set) {
	if set.Journal.Killed {
		r.say("the run was killed before it recorded its changes, so this includes whatever else changed until %s",
			set.Journal.Ended.Local().Format("2006-01-02 15:04:05"))
	}
	if p, err := r.run.Plan(); err == nil && p.Git != nil && !paths.Within(p.Git.Dir, set.Workspace) {
		r.say("commits, branches and the index are not undone: they are in %s, outside the workspace", p.Git.CommonDir)
	}
}

func (r *Review) carryOut(op operation, set *changeset.Set, m *changeset.Move) error {
	resumed := set.Interrupted()
	if len(m.Changes) > 0 {
		r.markStep(checkpoint.Outside, "")
		defer r.markStep(checkpoint.Command, "crate "+op.verb+" "+r.run.ID)
	}
	switch err := m.Do(r.Err); {
	case errors.Is(err, changeset.ErrPartial):
		return fmt.Errorf("%s %w; nothing is lost: finish with crate %[1]s %[3]s, or go back with crate %[4]s %[3]s", op.verb, err, r.run.ID, op.opposite)
	case err != nil:
		return fmt.Errorf("cannot %s run %s: %w; nothing was changed", op.verb, r.run.ID, err)
	}
	n := summary.Count(m.Changes)
	totals := summary.Totals(n)
	if op.direction == changeset.Undo {
		totals = strings.NewReplacer("created", "restored", "modified", "reverted").Replace(totals)
	}
	switch {
	case len(m.Changes) == 0 && resumed:
		r.say("run %s: the %s is complete", r.run.ID, op.verb)
	case len(m.Changes) == 0:
		r.say("run %s has nothing to %s%s", r.run.ID, op.verb, r.earlier(op.verb, op.fits))
	case op.direction == changeset.Undo && n.Modified+n.Deleted > 0:
		r.say("%s run %s: %s; what that replaced is in %s", op.past, r.run.ID, totals, set.AfterRoot())
	default:
		r.say("%s run %s: %s; crate %s %[2]s reverses that", op.past, r.run.ID, totals, op.opposite)
	}
	return nil
}

// markStep takes a checkpoint, so that a move is a step of its own on the timeline.
// The run keeps both versions itself, so a failure loses nothing.
func (r *Review) markStep(kind checkpoint.Kind, label string) {
	if place, err := placeOf(r.run); err == nil && place.HasStore() {
		if _, err := checkpoint.Take(place, kind, label, r.Err); err != nil {
			r.say("%v", err)
		}
	}
}
