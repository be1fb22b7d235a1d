package review

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/crate/internal/crate/changeset/summary"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/patch"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// StepSchema names this version of a line of crate timeline --json.
const StepSchema = "step.v1"

// A Step is one change to a workspace, with a checkpoint before and after it.
type Step struct {
	Schema string `json:"schema"`
	Step   int64  `json:"step"`
	// Label is the command, or the tool and its file.
	Label string `json:"label"`
	// Kind is "command", "rewind", or "outside" for what changed between two other steps.
	Kind string    `json:"kind"`
	Time time.Time `json:"time"`
	// Run is the id of the run to which a command belongs.
	Run string `json:"run,omitempty"`
	// Tree names the files that git does not ignore, as the step left them.
	Tree    string        `json:"tree"`
	Changes record.Counts `json:"changes"`
	// Paths are the first thousand of the changed entries, outside git folders.
	Paths []string `json:"paths"`
	// Git says that a git folder changed too.
	Git bool `json:"git,omitempty"`
}

// TimelineOptions shape Timeline.
type TimelineOptions struct {
	// Limit, unless it is zero, keeps to the newest steps.
	Limit int
	JSON  bool
}

// Timeline lists the steps of the workspace around the current folder, the oldest first.
func Timeline(c Console, o TimelineOptions) error {
	t, err := openTimeline()
	if errors.Is(err, ErrRefused) {
		c.say("%v", err)
		return nil
	} else if err != nil {
		return err
	}
	defer t.Close()
	steps := t.Steps()
	if len(steps) == 0 {
		c.say("no step has changed %s yet", t.Workspace)
	} else if o.Limit > 0 && len(steps) > o.Limit {
		steps = steps[len(steps)-o.Limit:]
		defer c.say("these are the newest %d; -n 0 lists all", o.Limit)
	}
	out := bufio.NewWriter(c.Out)
	lines := json.NewEncoder(out)
	start, _ := t.Start()
	for _, s := range steps {
		if o.JSON {
			_ = lines.Encode(describe(s)) // Flush reports a failure
			continue
		}
		if start != nil && s.Seq > start.Seq {
			fmt.Fprintf(out, "%5s  %s  crate agent started\n", "start", start.Time.Format(stepTime))
			start = nil
		}
		label := text.Shorten(text.Printable(s.Label), 50)
		fmt.Fprintf(out, "%s  %s  %-50s  %s\n", c.paint(bold, fmt.Sprintf("%5d", s.Number)), s.Time.Format(stepTime), label, changeLine(s))
	}
	return out.Flush()
}

const stepTime = "Jan _2 15:04"

func touchesGit(changes []checkpoint.Change) bool {
	return slices.ContainsFunc(changes, func(c checkpoint.Change) bool { return checkpoint.GitFolder(c.Path) != "" })
}

func changeLine(s *checkpoint.Step) string {
	line := summary.Line(checkpoint.Files(s.Changes))
	if touchesGit(s.Changes) {
		line = strings.TrimPrefix(line+", ~.git", ", ")
	}
	return line
}

func describe(s *checkpoint.Step) Step {
	files := checkpoint.Files(s.Changes)
	step := Step{
		Schema: StepSchema, Step: s.Number, Label: s.Label, Kind: string(s.Kind), Time: s.Time.UTC(), Tree: s.Tree,
		Changes: summary.Count(files), Paths: pathsOf(files[:min(len(files), 1000)], nil), Git: touchesGit(s.Changes),
	}
	if s.Kind == checkpoint.Command {
		step.Run = s.Run
	}
	return step
}

func openTimeline() (*checkpoint.Timeline, error) {
	if os.Getenv("CRATE_RUN") != "" {
		return nil, errors.New("checkpoints are out of reach inside the sandbox; run this outside it")
	}
	place, err := checkpoint.Locate(".")
	if err != nil {
		return nil, err
	}
	return readTimeline(place)
}

func readTimeline(place checkpoint.Place) (*checkpoint.Timeline, error) {
	t, err := checkpoint.ReadTimeline(place)
	if errors.Is(err, checkpoint.ErrNone) {
		return nil, refuse("%s has no checkpoints; crate run and crate agent take them", place.Workspace)
	} else if errors.Is(err, checkpoint.ErrDamaged) {
		return nil, fmt.Errorf("%w; to begin anew without them, remove %s", err, place.Dir())
	}
	return t, err
}

// NamesSteps reports whether an argument of show is STEP or STEP..STEP. A file of that
// name goes first, and so does the end of a run's id if there is no such step.
func NamesSteps(arg string) bool {
	if _, err := os.Lstat(arg); err == nil {
		return false
	}
	if !regexp.MustCompile(`^(\d+|start)(\.\.\d*)?$`).MatchString(arg) {
		return false
	}
	if !namesRun(arg) {
		return true
	}
	t, err := openTimeline()
	if err != nil {
		return false
	}
	defer t.Close()
	_, err = before(t, arg)
	return err == nil
}

// before finds the checkpoint just before a step, or the start.
func before(t *checkpoint.Timeline, word string) (seq int64, err error) {
	if strings.EqualFold(word, "start") {
		start, ok := t.Start()
		if !ok {
			return 0, fmt.Errorf("crate agent has not run in %s, so there is no start; crate timeline lists the steps", t.Workspace)
		}
		return start.Seq, nil
	}
	number, err := strconv.ParseInt(word, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a step; give a number that crate timeline lists, or start", word)
	}
	step, err := t.Step(number)
	if err != nil {
		return 0, err
	}
	return step.Seq - 1, nil
}

// stepRange reads STEP or STEP..STEP, which takes in both. With no end it runs to the newest.
func stepRange(t *checkpoint.Timeline, words string) (after, upTo int64, err error) {
	first, last, isRange := strings.Cut(words, "..")
	if after, err = before(t, first); err != nil {
		return 0, 0, err
	}
	switch {
	case last != "":
		upTo, err = before(t, last)
		if err == nil && upTo < after {
			err = fmt.Errorf("step %s comes before %s; write %[1]s..%[2]s", last, first)
		}
		return after, upTo + 1, err
	case isRange || first == "start":
		return after, t.Latest(), nil
	}
	return after, after + 1, nil
}

// ShowSteps is Show for STEP or STEP..STEP, perhaps narrowed to some paths.
func ShowSteps(c Console, words string, paths []string, o ShowOptions) error {
	t, err := openTimeline()
	if err != nil {
		return err
	}
	defer t.Close()
	after, upTo, err := stepRange(t, words)
	if err != nil {
		return err
	}
	picked, err := (&Review{args: paths}).selection(t.Workspace)
	if err != nil {
		return err
	}
	changes := t.Between(after, upTo)
	if err := picked.checkAmong(changes, "changed in "+words); err != nil {
		return err
	}
	changes = slices.DeleteFunc(changes, func(c checkpoint.Change) bool { return !picked.has(c.Path) })
	out := bufio.NewWriter(c.Out)
	if !o.Patch {
		files := checkpoint.Files(changes)
		fmt.Fprintln(out, c.paint(bold, stepsHeadline(t.Range(after, upTo), words, files, touchesGit(changes))))
		c.list(out, summary.Groups(files), done)
	}
	p := &printer{Console: c, out: out}
	if !o.Summary {
		for file := range patch.Of(t, changes) {
			p.file(file)
		}
	}
	if err := out.Flush(); err != nil {
		return fmt.Errorf("write the changes: %w", err)
	}
	p.sayOmitted()
	return nil
}

func stepsHeadline(steps []*checkpoint.Step, words string, files []snapshot.Change, git bool) string {
	line := "steps " + words
	if len(steps) == 1 {
		line = fmt.Sprintf("step %d: %s", steps[0].Number, text.Shorten(text.Printable(steps[0].Label), 100))
	}
	line += "\n" + summary.Totals(summary.Count(files))
	if git {
		line += "; .git changed"
	}
	return line
}

// checkAmong refuses a path that picks none of the changes: it is a typo.
func (s selection) checkAmong(changes []checkpoint.Change, where string) error {
	for i, path := range s {
		if path != "" && !slices.ContainsFunc(changes, func(c checkpoint.Change) bool { return s[i : i+1].has(checkpoint.Display(c.Path)) }) {
			return fmt.Errorf("no checkpoint shows that %s %s; crate timeline lists what did", path, where)
		}
	}
	return nil
}
