package report

import (
	"cmp"
	"html"
	"html/template"
	"strings"

	"example.com/crate/internal/text"
	"example.com/crate/pkg/snapshot"
)

// A pageFile is one file's diff on the page.
type pageFile struct {
	Path   string
	Change snapshot.Kind
	Lines  *Lines
	Diff   template.HTML
	// Note says why there is no diff, or no more of it.
	Note string
}

// changedFiles gives the diff of the whole run, and counts the files that are past the page's limit.
func (d *Day) changedFiles() (files []pageFile, more int) {
	shown := min(len(d.changes), pageFiles)
	room := pageFileRoom
	for i, f := range d.Observed.Files[:shown] {
		file := d.pageFile(f.Path, f.Change, d.diffs[i], share(room, shown-i))
		room -= len(file.Diff)
		files = append(files, file)
	}
	return files, len(d.changes) - shown
}

// share is what one of so many diffs may take of the room that is left. Most take far less than their part.
func share(room, among int) int { return min(room, max(4*room/among, 2<<10), 128<<10) }

// stepFiles gives a step's diff in about that many bytes, and counts the files that it leaves out.
func (d *Day) stepFiles(index, room int, work *budget) (files []pageFile, more, used int) {
	const perFile = 200 // for its markup
	changes := visible(d.steps[index].Changes)
	for _, c := range changes {
		if used >= room {
			break
		}
		file := d.pageFile(d.redact(c.Path), kindOf(c), d.diff(c, work), room-used)
		used += perFile + len(file.Path) + len(file.Diff)
		files = append(files, file)
	}
	return files, len(changes) - len(files), used
}

func (d *Day) pageFile(path string, change snapshot.Kind, diff fileDiff, room int) pageFile {
	file := pageFile{Path: inert(path, pageWidth), Change: change, Lines: diff.lines(), Note: diff.why}
	// A line is cut twice, so that the cut which shows can't leave half of a secret.
	const redactedWidth, shownWidth = 8000, 400
	var kept strings.Builder
	for line := range strings.Lines(diff.hunks) {
		if kept.Len() >= room {
			file.Note = "the rest is " + tooMuch
			break
		}
		kept.WriteString(strings.TrimSuffix(line[:min(len(line), redactedWidth)], "\n") + "\n")
	}
	classes := map[byte]string{'+': "<ins>", '-': "<del>", '@': "<b>"}
	var markup strings.Builder
	for line := range strings.Lines(d.redactHunks(kept.String())) {
		if markup.Len() >= room {
			file.Note = "the rest is " + tooMuch
			break
		}
		open := cmp.Or(classes[line[0]], "<span>")
		line = strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"), "\t", "    ")
		markup.WriteString(open + html.EscapeString(text.Shorten(text.Printable(line), shownWidth)) + "</" + open[1:])
	}
	file.Diff = template.HTML(markup.String()) // each line is escaped above
	return file
}
