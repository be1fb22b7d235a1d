package report

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"example.com/crate/internal/text"
)

// A line is a sentence in parts, so that each form knows which of them to keep inert.
type line []span

// A span is a part of a line. Only an own span is free of what an agent may have written.
type span struct {
	Text string
	Kind spanKind
}

type spanKind int

const (
	own spanKind = iota
	// literal is a command, a path or a name.
	literal
	// quoted is what the agent said.
	quoted
	// remark is a sentence from the records, which may hold names that the agent chose.
	remark
)

// code and quote mark text that is not ours.
func code(s string) span  { return span{s, literal} }
func quote(s string) span { return span{s, quoted} }

// say builds a line from strings of our own, spans and other lines.
func say(parts ...any) (l line) {
	for _, part := range parts {
		switch p := part.(type) {
		case span:
			l = append(l, p)
		case line:
			l = append(l, p...)
		default:
			l = append(l, span{Text: fmt.Sprint(p)})
		}
	}
	return l
}

// IsLiteral and IsQuoted are for the page's template.
func (s span) IsLiteral() bool { return s.Kind == literal }
func (s span) IsQuoted() bool  { return s.Kind == quoted }

// fit makes each foreign span one printable line, of at most width characters or for a sentence twice that.
func (l line) fit(width int) line {
	fitted := slices.Clone(l) // no line stays no line
	for i, s := range l {
		switch s.Kind {
		case literal:
			s.Text = inert(s.Text, width)
		case quoted, remark:
			s.Text = inert(strings.Join(strings.Fields(s.Text), " "), 2*width)
		}
		fitted[i] = s
	}
	return fitted
}

// inert also leaves out the home folder's name, since a report is often passed on.
func inert(s string, width int) string {
	if home := os.Getenv("HOME"); len(home) > 1 {
		s = strings.ReplaceAll(" "+s, " "+home+"/", " ~/")[1:]
	}
	return text.Shorten(text.Printable(text.Shorten(s, width)), width)
}

// some names the first few of a list.
func some(names []string, most int) (l line) {
	for i, name := range names[:min(len(names), most)] {
		if i > 0 {
			l = say(l, ", ")
		}
		l = say(l, code(name))
	}
	if len(names) > most {
		l = say(l, " and ", len(names)-most, " more")
	}
	return l
}

func times(n int) string {
	if n < 2 {
		return ""
	}
	return fmt.Sprintf(" (%d times)", n)
}

// clock gives a local time, with its day only if the run spans several.
func (d *Day) clock(t time.Time) string {
	if t.Local().Format(time.DateOnly) != d.Started.Local().Format(time.DateOnly) {
		return t.Local().Format("Jan 2 15:04")
	}
	return t.Local().Format("15:04")
}

func duration(length time.Duration) string {
	switch minutes := int(length.Minutes()); {
	case minutes < 1:
		return fmt.Sprintf("%d s", max(int(length.Seconds()), 1))
	case minutes < 60:
		return fmt.Sprintf("%d min", minutes)
	default:
		return fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
	}
}

// list joins words of our own: "a, b and c".
func list(words []string, last string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + last + " " + words[len(words)-1]
}
