package review

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/crate/internal/crate/changeset"
	"example.com/crate/internal/crate/changeset/summary"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/checkpoint/rewind"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/workspace"
)

// Rewind takes the workspace around the current folder back to just before a step,
// or for "start" to where the latest crate agent began. With paths it takes only
// those. It lists what it will do and asks first, unless yes is set.
func Rewind(c Console, step string, paths []string, yes bool) error {
	t, err := openTimeline()
	if err != nil {
		return err
	}
	defer t.Close()
	seq, err := before(t, step)
	if err != nil {
		return err
	}
	picked, err := (&Review{args: paths}).selection(t.Workspace)
	if err != nil {
		return err
	}
	back := wayBack{Console: c, place: t.Place, command: commandLine("rewind", step, picked), options: MoveOptions{Yes: yes}}
	target := "just before step " + step
	if strings.EqualFold(step, "start") {
		target = "the start of crate agent"
	}
	back.question, back.past = fmt.Sprintf("Take %s back to %s?", t.Workspace, target), "rewound to "+target
	back.nothing = func() string { return "nothing to rewind: all that is covered is as it was then" }
	back.plan = func(t *checkpoint.Timeline) (*rewind.Plan, error) {
		if t.All()[0].Seq > seq+1 {
			return nil, fmt.Errorf("step %s is no longer kept", step)
		}
		if err := picked.checkAmong(t.Between(seq, t.Latest()), "has changed since then"); err != nil && !picked.exist(t) {
			return nil, err
		}
		p, err := rewind.Back(t, seq, picked.has)
		if err == nil {
			noteOutsideSteps(p, t.Range(seq, t.Latest()))
		}
		return p, err
	}
	_, err = back.travel()
	return err
}

func (s selection) exist(t *checkpoint.Timeline) bool {
	return !slices.ContainsFunc(s, func(path string) bool { return !t.Current(path).Exists })
}

// noteOutsideSteps warns that the plan takes back what may be the person's own work.
func noteOutsideSteps(p *rewind.Plan, steps []*checkpoint.Step) {
	moving := map[string]bool{}
	for _, c := range p.Changes {
		moving[c.Path] = true
	}
	var numbers []string
	for _, s := range steps {
		if s.Kind == checkpoint.Outside && s.Number > 0 && slices.ContainsFunc(s.Changes, func(c checkpoint.Change) bool { return moving[c.Path] }) {
			numbers = append(numbers, strconv.FormatInt(s.Number, 10))
		}
	}
	if numbers != nil {
		p.Notes = append(p.Notes, "this includes changes that no recorded command made, which may be your own: step "+text.Some(numbers))
	}
}

func commandLine(verb, target string, picked selection) string {
	words := []string{"crate", verb, target}
	for i, path := range picked {
		if i == 0 {
			words = append(words, "--")
		}
		words = append(words, text.ShellWord(path))
	}
	return strings.Join(words, " ")
}

// placeOf says where a run's checkpoints are.
func placeOf(run *record.Run) (checkpoint.Place, error) {
	started, err := run.Started()
	if err != nil {
		return checkpoint.Place{}, err
	}
	place := checkpoint.Place{Home: string(state.Holding(run.State)), Workspace: started.Workspace}
	if w, err := workspace.At(place.Workspace); err == nil {
		place.Git = w.Git
	}
	return place, nil
}

// stepsOf finds the steps that hold a direct run's changes. Besides its own, these
// are what another checkpoint found while it ran, or after it was killed.
func stepsOf(t *checkpoint.Timeline, run *record.Run) (steps []*checkpoint.Step) {
	started, _ := state.ParseID(run.ID)
	result, err := run.Result()
	killed := err != nil
	for _, s := range t.All() {
		meanwhile := s.Time.After(started) && (killed || s.Time.Before(result.Started.Add(time.Duration(result.DurationMS)*time.Millisecond)))
		switch {
		case len(s.Changes) == 0:
		case s.Run == run.ID && s.Kind == checkpoint.Command:
			steps = append(steps, s)
		case s.Run != run.ID && meanwhile && s.Kind == checkpoint.Outside && !s.Settled:
			steps = append(steps, s)
		}
		if killed && meanwhile && s.Run != run.ID {
			break
		}
	}
	return steps
}

// errNoSteps means that no checkpoint holds a change by the run.
var errNoSteps = errors.New("the run has no steps")

// undoSteps is Undo for a direct run that kept no copy of its own.
func (r *Review) undoSteps(o MoveOptions) error {
	place, err := placeOf(r.run)
	if err != nil || !place.HasStore() {
		return errNoSteps
	}
	picked, err := r.selection(place.Workspace)
	if err != nil {
		return err
	}
	back := wayBack{Console: r.Console, place: place, command: commandLine("undo", r.run.ID, picked), options: o}
	back.question, back.past = fmt.Sprintf(undoing.question, r.run.ID, place.Workspace), "undid run "+r.run.ID
	back.nothing = func() string { return "run " + r.run.ID + " has nothing to undo" + r.earlier("undo", undoing.fits) }
	back.plan = func(t *checkpoint.Timeline) (*rewind.Plan, error) {
		steps := stepsOf(t, r.run)
		if steps == nil {
			return nil, errNoSteps
		}
		if err := picked.checkAmong(checkpoint.Combine(steps), "was changed by run "+r.run.ID); err != nil {
			return nil, err
		}
		p, err := rewind.Undo(t, steps, picked.has)
		if _, unfinished := r.run.Result(); unfinished != nil {
			p.Notes = append(p.Notes, "the run was killed before it recorded its changes, so this includes whatever else changed until "+
				steps[len(steps)-1].Time.Format(time.DateTime))
		}
		return p, err
	}
	counts, err := back.travel()
	if errors.Is(err, errNoSteps) {
		return err
	}
	event := record.Undone{Changes: counts, Paths: picked}
	if err != nil {
		event.Error = err.Error()
	}
	if err != nil || counts != (record.Counts{}) {
		r.run.Audit(event)
	}
	return err
}

// A wayBack is a rewind, or an undo by checkpoints.
type wayBack struct {
	Console
	place checkpoint.Place
	// command is what the person would type. It labels the move on the timeline.
	command string
	// question is asked before the move, past is said after it, and nothing if there is none to make.
	question, past string
	nothing        func() string
	options        MoveOptions
	plan           func(*checkpoint.Timeline) (*rewind.Plan, error)
}

func (b wayBack) travel() (counts record.Counts, err error) {
	mover, err := rewind.NewMover(b.place, b.Err)
	if err != nil {
		return counts, err
	}
	defer mover.Close()
	if mover.Interrupted() == b.command {
		return counts, b.resume(mover)
	}
	undone, err := mover.Abandon()
	if undone != "" {
		b.say("an earlier rewind or undo was cut short; what it took out is in %s", undone)
	}
	if err == nil {
		_, err = checkpoint.TakeThorough(b.place, checkpoint.Outside, "", b.Err)
	}
	if err != nil {
		return counts, b.failure(err)
	}
	t, err := readTimeline(b.place)
	if err != nil {
		return counts, err
	}
	defer t.Close()
	p, err := b.plan(t)
	if err != nil {
		return counts, b.failure(err)
	}
	if err := b.propose(p); err != nil || len(p.Changes) == 0 {
		return counts, err
	}
	outcome, err := mover.Do(p, b.command)
	if err != nil {
		return counts, b.failure(err)
	}
	counts = summary.Count(checkpoint.Files(p.Changes))
	totals := strings.NewReplacer("created", "restored", "modified", "reverted").Replace(summary.Totals(counts))
	if counts == (record.Counts{}) {
		totals = "only .git changed"
	}
	b.sayOutcome(outcome, totals)
	return counts, nil
}

func (b wayBack) resume(mover *rewind.Mover) error {
	if !b.options.Yes {
		if err := b.confirm("This was cut short before. Finish it?"); err != nil {
			return err
		}
	}
	outcome, err := mover.Resume()
	if err != nil {
		return b.failure(err)
	}
	b.sayOutcome(outcome, "finished what was cut short")
	return nil
}

func (b wayBack) failure(err error) error {
	switch {
	case errors.Is(err, changeset.ErrPartial):
		return fmt.Errorf("%w; nothing is lost: finish with %s", err, b.command)
	case errors.Is(err, checkpoint.ErrDamaged):
		return fmt.Errorf("%w; nothing was changed; to begin anew without them, remove %s", err, b.place.Dir())
	}
	return fmt.Errorf("%w; nothing was changed", err)
}

// propose shows the plan and returns nil if it may go ahead.
func (b wayBack) propose(p *rewind.Plan) error {
	(&Review{Console: b.Console}).sayConflicts(p.Conflicts)
	if len(p.Conflicts) > 0 && !b.options.SkipConflicts {
		return refuse("nothing was changed: %s with later work; to undo the rest, add --skip-conflicts or name the paths",
			text.Count(len(p.Conflicts), "path"))
	}
	b.list(b.Out, summary.Groups(checkpoint.Files(p.Changes)), toUndo)
	if touchesGit(p.Changes) {
		fmt.Fprintf(b.Out, "  %s  %s\n", b.paint(yellow, "revert  "), gitLine(p))
	}
	for _, note := range p.Notes {
		b.say("%s", note)
	}
	if len(p.Changes) == 0 {
		b.say("%s", b.nothing())
	}
	if len(p.Changes) == 0 || b.options.Yes {
		return nil
	}
	return b.confirm(b.question)
}

// gitLine names the git folders that change, and what people know in them.
func gitLine(p *rewind.Plan) string {
	var folders, parts []string
	for _, c := range p.Changes {
		folder := checkpoint.GitFolder(c.Path)
		if name := checkpoint.Display(folder); folder != "" && !slices.Contains(folders, name) {
			folders = append(folders, name)
		}
		for _, name := range []string{"HEAD", "index", "config"} {
			if folder != "" && strings.HasSuffix(c.Path, "/"+name) && !strings.Contains(c.Path, "/logs/") && !slices.Contains(parts, name) {
				parts = append(parts, name)
			}
		}
	}
	line := text.Some(folders)
	if parts = append(slices.Clone(p.Refs), parts...); len(parts) > 0 {
		line += " (" + text.Some(parts) + ")"
	}
	return text.Printable(line)
}

func (b wayBack) sayOutcome(o rewind.Outcome, totals string) {
	if len(o.Staying) > 0 {
		b.say("folders that stay, since they hold other files: %s", text.Some(o.Staying))
	}
	(&Review{Console: b.Console}).sayConflicts(o.Blocked)
	if o.Undone != "" {
		b.say("what this took out is in %s, until you delete that folder", o.Undone)
	}
	if o.Step == 0 {
		b.say("%s: %s", b.past, totals)
		return
	}
	b.say("%s: %s; crate rewind %d reverses that", b.past, totals, o.Step)
}
