package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"example.com/crate/internal/text"
)

// A timeline is the steps, with what else happened between them.
type timeline struct {
	// Parts holds the moments, the oldest first. Those of a long day are folded into several.
	Parts []part
	// Earlier counts the moments that are past the page's limit.
	Earlier     int
	Columns     []column
	First, Last string
}

// A part is a stretch of the timeline.
type part struct {
	Title   string
	Moments []moment
}

// A moment is a step if it has a Step, and otherwise an event.
type moment struct {
	at    time.Time
	Clock string
	Text  line
	// Tag names the kind of an event.
	Tag     string
	Mood    mood
	Claimed bool

	Step      *Step
	Lines     Lines
	Files     []pageFile
	MoreFiles int
}

// sent is the colour of what left the machine.
const sent mood = "sent"

func (d *Day) pageTimeline() timeline {
	events := d.events()
	t := timeline{Columns: d.columns(events), First: d.clock(d.Started), Last: d.clock(d.Until)}
	moments := slices.Concat(d.stepMoments(), events[max(len(events)-pageEvents, 0):])
	t.Earlier = len(d.steps) + len(events) - len(moments)
	sortMoments(moments)
	for i := range moments {
		m := &moments[i]
		m.Clock, m.Text = d.clock(m.at), m.Text.fit(pageWidth)
	}
	size := 100
	if len(moments) < 2*size {
		size *= 2
	}
	for chunk := range slices.Chunk(moments, size) {
		t.Parts = append(t.Parts, part{partTitle(chunk), chunk})
	}
	return t
}

// sortMoments goes by milliseconds, as the trail does, so that a step stays before the events of its call.
func sortMoments(moments []moment) {
	slices.SortStableFunc(moments, func(a, b moment) int { return cmp.Compare(a.at.UnixMilli(), b.at.UnixMilli()) })
}

func partTitle(moments []moment) string {
	title := moments[0].Clock + " to " + moments[len(moments)-1].Clock
	steps := slices.DeleteFunc(slices.Clone(moments), func(m moment) bool { return m.Step == nil })
	if len(steps) == 0 {
		return title
	}
	return fmt.Sprintf("%s, steps %d to %d", title, steps[0].Step.Step, steps[len(steps)-1].Step.Step)
}

// stepMoments gives the newest steps the first claim on the page's room.
func (d *Day) stepMoments() (moments []moment) {
	first := max(len(d.steps)-pageSteps, 0)
	room, work := pageStepRoom, budget(48<<20)
	for i := len(d.steps) - 1; i >= first; i-- {
		step := &d.Observed.Steps[i]
		m := moment{at: step.Time, Step: step, Text: say(code(step.Label))}
		var used int
		m.Files, m.MoreFiles, used = d.stepFiles(i, share(room, i-first+1), &work)
		room -= used
		for _, f := range m.Files {
			if m.MoreFiles == 0 {
				m.Lines.add(f.Lines)
			}
		}
		moments = append(moments, m)
	}
	slices.Reverse(moments)
	return moments
}

// Size says how much a step changed.
func (m moment) Size() string {
	n := m.Step.Changes.Created + m.Step.Changes.Modified + m.Step.Changes.Deleted
	switch {
	case n == 0 && m.Step.Git:
		return "git"
	case n == 0:
		return "folders"
	case m.Step.Git:
		return text.Count(n, "file") + ", git"
	}
	return text.Count(n, "file")
}

// events lists all but the steps, the oldest first.
func (d *Day) events() (events []moment) {
	add := func(at time.Time, tag string, m mood, claimed bool, words line) {
		events = append(events, moment{at: at, Tag: tag, Mood: m, Claimed: claimed, Text: words})
	}
	for i := range d.Claimed.Checks {
		c := &d.Claimed.Checks[i]
		m := neutral
		if c.passed() {
			m = good
		} else if c.failed() {
			m = bad
		}
		tag := "check"
		if c.isTests() {
			tag = "tests"
		}
		add(c.Time, tag, m, true, c.line(""))
	}
	for _, c := range d.Claimed.Claims {
		add(c.Time, "unbacked", warning, true, say(quote(c.Text)))
	}
	for _, b := range d.Claimed.Blocks {
		add(b.Time, "stopped", warning, true, b.line())
	}
	for _, p := range d.Observed.PutBack {
		add(p.Time, "put back", warning, false, say(code(p.Path), times(p.Count)))
	}
	for _, r := range d.Observed.Refusals {
		add(r.Time, "refused", warning, false, r.line())
	}
	for _, s := range d.Observed.Sent {
		add(s.Time, "sent", sent, false, s.line())
	}
	sortMoments(events)
	return events
}

// A column is a slice of time in the picture of the day, in the units of that picture.
type column struct {
	X, Y, Height int
	// Mood is that of its weightiest event, if it has one.
	Mood mood
}

func (d *Day) columns(events []moment) []column {
	const count, width, height = 72, 10, 40
	length := max(d.Until.Sub(d.Started), time.Second)
	place := func(t time.Time) int { return min(max(int(t.Sub(d.Started)*count/length), 0), count-1) }
	var steps [count]int
	for _, s := range d.Observed.Steps {
		steps[place(s.Time)]++
	}
	columns := make([]column, count)
	busiest := max(slices.Max(steps[:]), 2)
	for i, n := range steps {
		tall := 1 + (n*(height-1)+busiest-1)/busiest
		columns[i] = column{X: i * width, Y: height - tall, Height: tall}
	}
	weights := []mood{"", good, bad, warning, sent}
	for _, e := range events {
		if c := &columns[place(e.at)]; slices.Index(weights, e.Mood) > slices.Index(weights, c.Mood) {
			c.Mood = e.Mood
		}
	}
	return columns
}
