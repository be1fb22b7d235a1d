package report

import (
	"slices"
	"strings"

	"example.com/crate/internal/crate/changeset/summary"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/patch"
	"example.com/crate/internal/quellis/weakened"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/snapshot"
)

// addChanges fills in what the checkpoints tell. It returns nil if the workspace can't be read.
func (d *Day) addChanges(calls map[int64]*record.ToolCall) *sourceStates {
	t := d.timeline
	all := t.All()
	ours := func(s *checkpoint.Step) bool { return s.Run == d.Run }
	first, last := slices.IndexFunc(all, ours), len(all)-1
	for d.State != Running && !ours(all[last]) {
		last--
	}
	during := all[first : last+1]
	// Before its start, a run's first checkpoint takes in what others had changed.
	if start := slices.IndexFunc(during, func(s *checkpoint.Step) bool { return ours(s) && s.Kind == checkpoint.Start }); start >= 0 {
		first, during = first+start, during[start+1:]
	} else {
		d.warn("the first checkpoints of this run are no longer kept, so earlier changes are missing")
	}

	d.addSteps(during, calls)
	d.changes = visible(checkpoint.Combine(during))
	d.addFiles()
	d.addWeakened()

	pending, err := t.Pending()
	if err != nil {
		d.warn("the workspace can't be compared with its checkpoints: " + err.Error())
		return nil
	}
	states := newSourceStates(d, append(slices.Clone(all[first:]), pending))
	d.changedSource = states.sums[0] != states.sums[states.now()]
	for _, c := range visible(checkpoint.Combine(states.steps[last+1-first:])) {
		if !states.isPage(c.Path) {
			d.Observed.ChangedAfter = append(d.Observed.ChangedAfter, d.redact(c.Path))
		}
	}
	return states
}

// visible keeps the changes to files and links outside git folders.
func visible(changes []checkpoint.Change) (files []checkpoint.Change) {
	for _, c := range changes {
		if (isFile(c.Before) || isFile(c.After)) && !c.Before.Same(c.After) && checkpoint.GitFolder(c.Path) == "" {
			files = append(files, c)
		}
	}
	return files
}

func isFile(v checkpoint.Version) bool { return v.Exists && !v.Mode.IsDir() }

func kindOf(c checkpoint.Change) snapshot.Kind {
	return snapshot.NewChange(c.Path, c.Before.Stat(), c.After.Stat()).Kind
}

func (d *Day) addSteps(during []*checkpoint.Step, calls map[int64]*record.ToolCall) {
	inGit := func(c checkpoint.Change) bool { return checkpoint.GitFolder(c.Path) != "" }
	for _, s := range during {
		if s.Number == 0 {
			continue
		}
		call := calls[s.Number]
		d.steps = append(d.steps, s)
		d.Observed.Steps = append(d.Observed.Steps, Step{
			Step: s.Number, Time: s.Time.UTC(), Label: d.redact(s.Label), ByHook: call != nil, Failed: call != nil && call.Claimed.Failed,
			Changes: summary.Count(checkpoint.Files(visible(s.Changes))), Git: slices.ContainsFunc(s.Changes, inGit),
		})
	}
}

// A fileDiff is one file's hunks, or why there are none.
type fileDiff struct {
	hunks string
	// why is a few words of ours.
	why string
	// compared is false for a file whose lines were not looked at.
	compared bool
}

// A budget is how many bytes of files may still be compared. It keeps a report quick whatever the agent wrote.
type budget int64

// spend takes the cost of comparing a file's versions, if that much is left.
func (b *budget) spend(c checkpoint.Change) bool {
	const perFile = 2 << 10
	cost := budget(c.Before.Size + c.After.Size + perFile)
	if cost > *b {
		return false
	}
	*b -= cost
	return true
}

var omissions = map[patch.Omission]string{
	patch.Unknown: "a version is unknown",
	patch.Unsaved: "a version was not saved",
	patch.Binary:  "binary, or over 8 MiB",
	patch.Ignored: "ignored by git, so not shown",
	patch.Secret:  "holds secrets, so not shown",
}

const tooMuch = "left out to keep the page small"

func (d *Day) diff(c checkpoint.Change, b *budget) (diff fileDiff) {
	if !b.spend(c) {
		return fileDiff{why: tooMuch}
	}
	for part := range d.patches.Of([]checkpoint.Change{c}) {
		diff.hunks, diff.why = diff.hunks+part.Hunks, omissions[part.Omitted]
	}
	diff.compared = diff.why == ""
	switch {
	case !diff.compared || diff.hunks != "":
	case c.Before.Exists && c.After.Exists:
		diff.why = "only its mode changed"
	default:
		diff.why = "an empty file"
	}
	return diff
}

func (f fileDiff) lines() *Lines {
	if !f.compared {
		return nil
	}
	// Hunks begin with a line of @@.
	return &Lines{Added: strings.Count(f.hunks, "\n+"), Removed: strings.Count(f.hunks, "\n-")}
}

func (d *Day) addFiles() {
	left := budget(16 << 20)
	for _, c := range d.changes {
		diff := d.diff(c, &left)
		d.diffs = append(d.diffs, diff)
		d.Observed.Files = append(d.Observed.Files, File{Path: d.redact(c.Path), Change: kindOf(c), Lines: diff.lines()})
	}
}

func (d *Day) addWeakened() {
	left := budget(64 << 20)
	var files []weakened.File
	for _, c := range d.changes {
		if !weakened.MayHoldTests(c.Path) || !c.Before.Source && !c.After.Source {
			continue
		}
		before, hasBefore := d.content(c.Before)
		after, hasAfter := d.content(c.After)
		if !left.spend(c) {
			d.warn("too much has changed to look through all of it for weakened tests")
			break
		}
		if hasBefore && hasAfter {
			files = append(files, weakened.File{Path: c.Path, Before: before, After: after})
		}
	}
	for _, f := range weakened.All(files) {
		d.Observed.Weakened = append(d.Observed.Weakened, WeakenedTest{d.redact(f.Path), f.Line, f.Kind, d.redact(f.Test), f.Detail})
	}
}

// content is empty where there is no regular file.
func (d *Day) content(v checkpoint.Version) (content string, known bool) {
	if !v.Exists || !v.Mode.IsRegular() {
		return "", true
	}
	content, err := d.timeline.Content(v)
	return content, err == nil
}
