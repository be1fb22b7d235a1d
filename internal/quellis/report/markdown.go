package report

import (
	"fmt"
	"io"
	"strings"
)

// maxMarkdown leaves a person room for their own words in the 65,536 characters that GitHub takes.
const maxMarkdown = 50_000

// WriteMarkdown writes the report for a pull request.
func (d *Day) WriteMarkdown(w io.Writer) error {
	g := d.digest()
	var out string
	for items := 128; out == "" || len(out) > maxMarkdown && items > 0; items /= 2 {
		out = markdown(g.fit(items, 120))
	}
	_, err := io.WriteString(w, out)
	return err
}

var emoji = map[mood]string{good: "✅", neutral: "ℹ️", warning: "⚠️", bad: "❌"}

func markdown(g digest) string {
	var b strings.Builder
	fmt.Fprintf(&b, "### Agent report: %s\n\n**%s**\n\n%s\n\n", g.Title.markdown(), g.Verdict, capital(g.When.markdown()))
	for _, s := range g.Sections {
		fmt.Fprintf(&b, "%s **%s**%s: %s\n\n", emoji[s.Mood], s.Title, s.star(), s.Lead.markdown())
		if len(s.Folded()) == 0 {
			markdownItems(&b, s.Items, s.More)
			continue
		}
		markdownItems(&b, s.Unfolded(), 0)
		fold(&b, fmt.Sprint(s.Hidden(), " more"), s.Folded(), s.More)
	}
	if g.Quiet != "" {
		fmt.Fprintf(&b, "%s %s\n\n", emoji[good], say(g.Quiet).markdown())
	}
	for _, s := range []section{g.Files, g.Steps} {
		if s.Lead != nil {
			fmt.Fprintf(&b, "**%s**%s: %s\n\n", s.Title, s.star(), s.Lead.markdown())
		}
		if s.Items != nil {
			fold(&b, "List the "+strings.ToLower(s.Title), s.Items, s.More)
		}
	}
	if g.Sources != "" {
		fmt.Fprintf(&b, "<sub>\\* %s</sub>\n", g.Sources)
	}
	return b.String()
}

func (s section) star() string {
	if s.Claimed {
		return `\*`
	}
	return ""
}

// capital is for words of our own.
func capital(s string) string { return strings.ToUpper(s[:1]) + s[1:] }

func fold(b *strings.Builder, title string, items []item, more int) {
	fmt.Fprintf(b, "<details><summary>%s</summary>\n\n", title)
	markdownItems(b, items, more)
	b.WriteString("</details>\n\n")
}

func markdownItems(b *strings.Builder, items []item, more int) {
	for _, it := range items {
		b.WriteString("- " + it.Text.markdown())
		if it.Run != "" {
			b.WriteString(" — to allow it: " + codeSpan(it.Run))
		}
		b.WriteString("\n")
	}
	if more > 0 {
		fmt.Fprintf(b, "- and %d more\n", more)
	}
	if items != nil {
		b.WriteString("\n")
	}
}

// markdown puts all foreign text of a fitted line into code spans. Escapes would
// not do: GitHub finds mentions, issue numbers and links in any other text.
func (l line) markdown() string {
	var b strings.Builder
	for _, s := range l {
		if s.Kind == own {
			b.WriteString(strings.ReplaceAll(s.Text, "*", `\*`))
		} else {
			b.WriteString(codeSpan(s.Text))
		}
	}
	return b.String()
}

// codeSpan takes one line of text.
func codeSpan(s string) string {
	fence := "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	// Some renderers know no fence longer than 80.
	if len(fence) > 8 {
		return codeSpan(strings.ReplaceAll(s, "`", `\x60`))
	}
	if s == "" || strings.Trim(s, "` ") != s {
		s = " " + s + " "
	}
	return fence + s + fence
}
