package report

import (
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf8"
)

// TextOptions shape the report for a terminal.
type TextOptions struct {
	// Width is the terminal's, or zero.
	Width  int
	Colour bool
	// All lists everything, however long that takes.
	All bool
}

const (
	// screenLines is what a report tries to stay within.
	screenLines = 40
	// margin is the width of the column of titles.
	margin = 13
)

// WriteText writes the report for a terminal.
func (d *Day) WriteText(w io.Writer, o TextOptions) error {
	if o.Width == 0 {
		o.Width = 100
	}
	o.Width = min(max(o.Width, 40), 120)
	g := d.digest()
	var out string
	if o.All {
		out = d.layOut(g.fit(math.MaxInt-1, 1000), o)
	}
	// The verdict's lists get as much of the screen as there is.
	for items := 8; !o.All && items >= 2 && (out == "" || strings.Count(out, "\n") > screenLines); items-- {
		short := g
		short.Steps = g.Steps.fit(min(items-1, 3), o.Width)
		short.Files = g.Files.fit(items-1, o.Width)
		out = d.layOut(short.fit(items, max(o.Width-margin-25, 30)), o)
	}
	_, err := io.WriteString(w, out)
	return err
}

// A screen is text being laid out for a terminal.
type screen struct {
	strings.Builder
	TextOptions
	// cut says that some list is not whole.
	cut bool
}

const (
	bold = "1"
	dim  = "2"
	cyan = "36"
)

var (
	colours = map[mood]string{good: "1;32", neutral: bold, warning: "1;33", bad: "1;31"}
	signs   = map[mood]string{good: "✓", neutral: " ", warning: "!", bad: "✗"}
)

func (d *Day) layOut(g digest, o TextOptions) string {
	s := &screen{TextOptions: o}
	s.wrap("", 0, g.Title.plain()+": "+g.When.plain(), "")
	s.wrap("", 0, g.Verdict, colours[g.Mood])
	s.WriteString("\n")
	for _, sec := range g.Sections {
		s.section(sec)
	}
	if g.Quiet != "" {
		s.wrap(s.paint(colours[good], signs[good])+" ", 2, g.Quiet, "")
	}
	s.WriteString("\n")
	s.section(g.Files)
	s.section(g.Steps)
	if o.All && d.Claimed.LastMessage != "" {
		s.section(section{Title: "Last said", Mood: neutral, Claimed: true, Lead: say(quote(d.Claimed.LastMessage)).fit(2000)})
	}
	s.WriteString("\n")
	if g.Sources != "" {
		s.wrap("", 0, "* "+g.Sources, dim)
	}
	s.wrap("", 0, d.nextCommands(s.cut), dim)
	return s.String()
}

func (d *Day) nextCommands(cut bool) string {
	next := []string{"crate report --html FILE"}
	if cut {
		next = []string{"crate report --all (or --html FILE)"}
	}
	return "Next: " + strings.Join(append(next, d.stepCommands()...), ", ")
}

func (s *screen) section(sec section) {
	if sec.Lead == nil {
		return
	}
	title := signs[sec.Mood] + " " + sec.Title
	if sec.Claimed {
		title += "*"
	}
	s.wrap(s.paint(colours[sec.Mood], fmt.Sprintf("%-*s", margin, title)), margin, sec.Lead.plain(), "")
	indent := strings.Repeat(" ", margin+2)
	const hanging = margin + 2 + len("15:04 ")
	for _, it := range sec.Items {
		s.wrapFrom(indent, len(indent), hanging, it.Text.plain(), "")
		if it.Run != "" {
			// On one line, so that it can be copied.
			fmt.Fprintf(s, "%*s%s\n", hanging, "", s.paint(cyan, it.Run))
		}
	}
	if sec.More > 0 {
		s.cut = true
		s.wrap(indent, len(indent), fmt.Sprintf("and %d more", sec.More), dim)
	}
}

// wrap writes words after a head of that width, and indents further lines as far.
func (s *screen) wrap(head string, width int, words, style string) {
	s.wrapFrom(head, width, width, words, style)
}

func (s *screen) wrapFrom(head string, used, indent int, words, style string) {
	for s.WriteString(head); words != ""; used = indent {
		row := firstRow(words, s.Width-used)
		s.WriteString(s.paint(style, row) + "\n")
		words = strings.TrimLeft(words[len(row):], " ")
		if words != "" {
			s.WriteString(strings.Repeat(" ", indent))
		}
	}
}

// firstRow is as many words as fit. It cuts a word that is longer than a row, which
// a terminal would carry on in its first column, where it could pass for a line of ours.
func firstRow(words string, width int) string {
	if utf8.RuneCountInString(words) <= width {
		return words
	}
	runes := []rune(words)
	if space := strings.LastIndexByte(string(runes[:width+1]), ' '); space > 0 {
		return words[:space]
	}
	return string(runes[:width])
}

func (s *screen) paint(style, words string) string {
	if !s.Colour || style == "" {
		return words
	}
	return "\x1b[" + style + "m" + words + "\x1b[0m"
}

// plain gives a fitted line with no markup.
func (l line) plain() string {
	var b strings.Builder
	for _, s := range l {
		if s.Kind == quoted {
			s.Text = `"` + s.Text + `"`
		}
		b.WriteString(s.Text)
	}
	return b.String()
}
