package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/text"
)

// A digest is a report in words, ready to be laid out.
type digest struct {
	Title, When line
	// Verdict is one sentence, and Mood its colour.
	Verdict string
	Mood    mood
	// Sections are the verdict's parts. Those with nothing to tell are named in Quiet.
	Sections []section
	Quiet    string
	// Files and Steps follow the verdict.
	Files, Steps section
	// Sources says what to believe.
	Sources string
}

// A mood is also a class of the page's style sheet.
type mood string

const (
	good    mood = "good"
	neutral mood = "neutral"
	warning mood = "warning"
	bad     mood = "bad"
)

// A section tells of one topic.
type section struct {
	Topic Topic
	Title string
	Mood  mood
	// Claimed says that it rests on the hooks' word.
	Claimed bool
	Lead    line
	// Items are the most telling first, since a short form shows only the first few.
	Items []item
	// More counts the items that were cut.
	More int
	// brief is its part of the verdict's sentence. none names it if it has nothing to tell.
	brief, none string
}

// An item is one entry of a section. Run is a command for the person, and is never shortened.
type item struct {
	Text line
	Run  string
}

func (s *section) add(parts ...any) { s.Items = append(s.Items, item{Text: say(parts...)}) }

// Unfolded is the first few items, and Folded the rest, for a form that can fold them away.
func (s section) Unfolded() []item {
	const few = 5
	if len(s.Items) <= few+1 {
		return s.Items
	}
	return s.Items[:few]
}

func (s section) Folded() []item { return s.Items[len(s.Unfolded()):] }

// Hidden counts the items that are folded or were cut.
func (s section) Hidden() int { return len(s.Folded()) + s.More }

// maxCommand is longer than any path or host that a person would allow.
const maxCommand = 400

// fit cuts a section to a number of items, and its foreign text to a width.
func (s section) fit(items, width int) section {
	// One more item takes no more room than the line that would count it.
	if len(s.Items) > items+1 {
		s.More, s.Items = s.More+len(s.Items)-items, s.Items[:items]
	}
	s.Lead, s.Items = s.Lead.fit(width), slices.Clone(s.Items)
	for i, it := range s.Items {
		// A command that had to be escaped or cut would not do what it says.
		if len(it.Run) > maxCommand || text.Printable(it.Run) != it.Run {
			it.Run = ""
		}
		s.Items[i] = item{it.Text.fit(width), inert(it.Run, maxCommand)}
	}
	return s
}

// fit is that of every section. A digest must be fitted before it is shown.
func (g digest) fit(items, width int) digest {
	g.Title, g.Files, g.Steps = g.Title.fit(width), g.Files.fit(items, width), g.Steps.fit(items, width)
	g.Sections = slices.Clone(g.Sections)
	for i, s := range g.Sections {
		g.Sections[i] = s.fit(items, width)
	}
	return g
}

func (d *Day) digest() digest {
	g := digest{
		Title: say(code(d.Client), " in ", code(d.redact(filepath.Base(d.Workspace)))), When: d.when(),
		Mood: good, Files: d.filesSection(), Steps: d.stepsSection(),
	}
	var needs, none []string
	for _, s := range []section{
		d.testsSection(), d.claimsSection(), d.weakenedSection(), d.putBackSection(),
		d.sentSection(), d.refusalsSection(), d.blocksSection(), d.recordsSection(),
	} {
		if slices.Contains(d.Attention, s.Topic) {
			needs = append(needs, s.brief)
			if s.Mood != bad {
				s.Mood = warning
			}
			if g.Mood != bad {
				g.Mood = s.Mood
			}
		} else if s.Mood == "" {
			s.Mood = neutral
		}
		if s.Lead != nil {
			g.Sections = append(g.Sections, s)
		} else if s.none != "" {
			none = append(none, s.none)
		}
	}
	g.Verdict = d.verdict(needs)
	if none != nil {
		g.Quiet = "No " + list(none, "or") + "."
	}
	if d.Claimed.Hooks == HooksHeard {
		g.Sources = "Told by hooks inside the sandbox, which an agent could fake. The rest was observed from outside."
	}
	return g
}

func (d *Day) verdict(needs []string) string {
	soFar := ""
	if d.State == Running {
		soFar = " so far"
	}
	switch {
	case needs != nil && d.Claimed.Tests == TestsPassed:
		return "The tests passed. Needs you" + soFar + ": " + strings.Join(needs, "; ") + "."
	case needs != nil:
		return "Needs you" + soFar + ": " + strings.Join(needs, "; ") + "."
	case d.Claimed.Tests == TestsPassed:
		return "Nothing needs you" + soFar + ": the tests passed on the files as they are now."
	}
	return "Nothing needs you" + soFar + ": no source file changed."
}

func (d *Day) when() line {
	start := d.Started.Local().Format("Mon Jan 2, 15:04")
	switch d.State {
	case Running:
		return say("still running, since ", start)
	case Killed:
		return say(start, ", killed after ", d.clock(d.Until))
	}
	if d.clock(d.Until) != d.clock(d.Started) {
		start += " to " + d.clock(d.Until)
	}
	l := say(start, " (", duration(d.Until.Sub(d.Started)), ")")
	if d.ExitCode != 0 {
		l = say(l, fmt.Sprintf(", exit code %d", d.ExitCode))
	}
	return l
}

// stepCommands are those that take a step's number.
func (d *Day) stepCommands() []string {
	if d.Observed.Steps == nil {
		return nil
	}
	return []string{"crate show STEP", "crate rewind STEP"}
}
