package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"example.com/crate/internal/crate/allowed"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/patch"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/pkg/pack"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// A Day is a Report, and the open checkpoints from which its diffs come.
type Day struct {
	Report

	redactor *redactor
	rules    *ledger.Rules
	// timeline and patches are nil unless Observed.Checkpoints is set.
	timeline *checkpoint.Timeline
	patches  *patch.Reader
	// steps are the checkpoints of Observed.Steps, and changes are those of Observed.Files.
	steps   []*checkpoint.Step
	changes []checkpoint.Change
	// diffs holds the hunks of each of Observed.Files, not yet redacted.
	diffs []fileDiff
	// changedSource says that there is something to test.
	changedSource bool
}

// Open reports on the latest run of crate agent in a workspace. It works while that run goes on.
func Open(place checkpoint.Place) (*Day, error) {
	run, err := record.LatestAgent(place.Home, place.Workspace)
	if errors.Is(err, record.ErrNoRun) {
		return nil, fmt.Errorf("no agent has run in %s; start one there with: crate agent claude (or codex, or gemini)",
			paths.Shorten(place.Workspace, paths.Home()))
	} else if err != nil {
		return nil, err
	}
	set := pack.Load(place.Workspace)
	d := &Day{Report: Report{Schema: Schema, Run: run.ID, Workspace: place.Workspace}, rules: ledger.NewRules(set)}
	// In this order, a run that ends meanwhile is not taken for killed, and every checkpoint that the trail names is stored.
	running := run.Running()
	trail, err := readTrail(run)
	if err != nil {
		return nil, err
	}
	timelineErr := d.openTimeline(place)
	d.redactor = newRedactor(os.Environ(), d.patches)
	if timelineErr != nil {
		d.warn("no checkpoints: " + timelineErr.Error())
	}
	calls := d.addTrail(trail)
	d.addEnding(run, running)
	d.markGranted(place)
	if p, err := run.Plan(); err == nil {
		d.Observed.Unwatched = p.Network.Mode == plan.Open
	}
	var states *sourceStates
	if d.timeline != nil {
		states = d.addChanges(calls)
	}
	d.judgeChecks(states)
	d.judgeClaims(set, states)
	d.Attention = d.attention()
	return d, nil
}

// Close releases the checkpoints.
func (d *Day) Close() {
	if d.timeline != nil {
		d.timeline.Close()
	}
}

func (d *Day) openTimeline(place checkpoint.Place) error {
	t, err := checkpoint.ReadTimeline(place)
	if err != nil {
		return err
	}
	for _, s := range t.All() {
		if s.Run == d.Run {
			d.timeline, d.patches, d.Observed.Checkpoints = t, patch.NewReader(t), true
			return nil
		}
	}
	t.Close()
	return errors.New("those of this run were never taken, or are no longer kept")
}

func (d *Day) addEnding(run *record.Run, running bool) {
	if running {
		d.State = Running
		return
	}
	result, err := run.Result()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		d.State = Killed
	case err != nil:
		d.State = Ended
		d.warn(err.Error())
	default:
		d.State, d.ExitCode = Ended, result.ExitCode
		d.Until = result.Started.Add(time.Duration(result.DurationMS) * time.Millisecond).UTC()
		if result.Error != "" {
			d.warn(result.Error)
		}
	}
}

// markGranted spares the person a line that they have typed already.
func (d *Day) markGranted(place checkpoint.Place) {
	grants, _ := allowed.For(place.Workspace, place.Git).Read() // crate allow says what is wrong with the file
	for _, g := range grants {
		d.granted(string(g.Kind), g.Value)
	}
}
