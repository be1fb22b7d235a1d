package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
)

var (
	comment  = regexp.MustCompile(`(?m)^ *<!--.*-->\n`)
	pageLink = regexp.MustCompile(`\[([^\]]+)\]\([\w./#-]+\)`)
	picture  = regexp.MustCompile(`(?m)^!\[.*\n`)
	section  = regexp.MustCompile(`(?m)^## (.*)$`)
)

// manual turns a page of docs/ into roff. The page opens with its title and
// then a sentence that says what the program does.
func manual(c command, page, release string) string {
	_, body, _ := strings.Cut(page, "\n\n")
	opening, _, _ := strings.Cut(body, "\n\n")
	summary := firstSentence(strings.NewReplacer("\n", " ", "`", "").Replace(opening))
	summary = strings.TrimPrefix(summary, c.name+" ")
	summary = strings.TrimPrefix(summary, strings.ReplaceAll(c.name, "-", " ")+" ") // as in "crate agent"
	body = picture.ReplaceAllString(body, "")
	body = comment.ReplaceAllString(body, "")
	body = pageLink.ReplaceAllString(body, "$1")
	body = section.ReplaceAllStringFunc(body, func(line string) string { return strings.ToUpper(line[1:]) })
	usage, _, _ := strings.Cut(c.help, "\n")
	_, usage, _ = strings.Cut(usage, ": ")
	return string(md2man.Render(fmt.Appendf(nil, `%% %s 1 "" "%s" "Crate and Quellis"

# NAME

%s - %s

# SYNOPSIS

`+"`%s`"+`

# DESCRIPTION

%s

# OPTIONS

%s
# SEE ALSO

The rest of the manual is installed in share/doc/crate-quellis/docs.
`, strings.ToUpper(c.name), release, c.name, summary, usage, listsForTables(body), options(c))))
}

func options(c command) string {
	var s strings.Builder
	for _, f := range c.flags {
		name := "--" + f.long
		if f.short != "" {
			name = "-" + f.short + ", " + name
		}
		fmt.Fprintf(&s, "`%s`\n: %s\n\n", strings.TrimSpace(name+" "+f.value), plain(f.about))
	}
	for _, sub := range c.subcommands {
		fmt.Fprintf(&s, "### %s %s\n\n%s\n\n%s", c.name, sub.name, plain(sub.about), options(sub))
	}
	return s.String()
}

// plain keeps help text from being read as Markdown.
func plain(text string) string {
	return strings.NewReplacer("*", `\*`, "_", `\_`, "<", `\<`).Replace(text)
}

var table = regexp.MustCompile(`(?m)^\|.*\n\|[-:| ]+\n(\|.*\n)+`)

// listsForTables rewrites each table as a list of definitions, since roff's
// tables don't wrap their cells to fit a terminal.
func listsForTables(page string) string {
	return table.ReplaceAllStringFunc(page, func(text string) string {
		lines := strings.Split(strings.TrimSpace(text), "\n")
		head := cells(lines[0])
		var list strings.Builder
		for _, line := range lines[2:] {
			row := cells(line)
			var parts []string
			for i, cell := range row[1:min(len(row), len(head))] {
				if cell != "" && len(head) > 2 {
					cell = head[i+1] + ": " + strings.TrimSuffix(cell, ".") + "."
				}
				parts = append(parts, cell)
			}
			fmt.Fprintf(&list, "%s\n: %s\n\n", row[0], strings.Join(parts, " "))
		}
		return list.String()
	})
}

func cells(line string) []string {
	row := strings.Split(strings.ReplaceAll(strings.Trim(line, " |"), `\|`, "\x00"), "|")
	for i, cell := range row {
		row[i] = strings.ReplaceAll(strings.TrimSpace(cell), "\x00", "|")
	}
	return row
}
