package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/document"
	"example.com/crate/internal/text"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
)

// pageMark opens every page.
const pageMark = "<!doctype html>\n<!-- crate report -->\n"

// These bound a page, however long the day was.
const (
	pageItems    = 200 // of each section
	pageFiles    = 1000
	pageSteps    = 5000
	pageEvents   = 2000 // on the timeline, beside the steps
	pageWidth    = 160  // of a command or a path, in characters
	pageFileRoom = 1 << 20
	pageStepRoom = 3 << 20
)

// A page is what the template lays out. It runs no script, and its policy lets it load nothing.
type page struct {
	digest
	Style       template.CSS
	Policy      string
	LastMessage string
	Changed     []pageFile
	MoreFiles   int
	Timeline    timeline
	Next        []string
}

// WritePage writes the report as one HTML file, with the timeline and the diffs.
func (d *Day) WritePage(w io.Writer) error {
	t, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	styleHash := sha256.Sum256([]byte(pageStyle))
	p := page{
		digest:      d.digest().fit(pageItems, pageWidth),
		Style:       template.CSS(pageStyle),
		Policy:      "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) + "'",
		LastMessage: inertLines(d.Claimed.LastMessage, 4000),
		Timeline:    d.pageTimeline(),
		Next:        d.stepCommands(),
	}
	p.Changed, p.MoreFiles = d.changedFiles()
	out := bufio.NewWriter(w)
	_, _ = out.WriteString(pageMark) // Flush reports a failure
	if err := t.Execute(out, p); err != nil {
		return err
	}
	return out.Flush()
}

// SavePage writes the page to a file. It replaces an earlier page, and nothing else.
func (d *Day) SavePage(path string) error {
	info, err := os.Lstat(path)
	if err == nil && !IsPage(path) && (!info.Mode().IsRegular() || info.Size() > 0) {
		return fmt.Errorf("%s exists, and is not an earlier report; give another name", path)
	}
	// The diffs are as private as the source.
	err = document.ReplaceWith(path, 0o600, d.WritePage)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, pathErr.Err)
	}
	return err
}

// IsPage reports whether a regular file holds a page that WritePage wrote.
func IsPage(path string) bool {
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	head := make([]byte, len(pageMark))
	_, err = f.ReadAt(head, 0)
	return err == nil && string(head) == pageMark
}

// inertLines is inert for text that keeps its lines.
func inertLines(s string, width int) string {
	lines := strings.Split(text.Shorten(strings.TrimSpace(s), width), "\n")
	for i, line := range lines {
		lines[i] = inert(line, width)
	}
	return strings.Join(lines, "\n")
}
