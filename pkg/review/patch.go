package review

import (
	"fmt"
	"io"
	"strings"

	"example.com/crate/internal/crate/patch"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/snapshot"
)

// A printer writes a patch to the console.
type printer struct {
	Console
	out      io.Writer
	versions *versions
	omitted  [patch.Secret + 1][]string
	begun    bool
}

func (p *printer) add(changes []snapshot.Change) {
	for _, c := range changes {
		before, after := patch.Side{Mode: patch.ModeOf(c.Before)}, patch.Side{Mode: patch.ModeOf(c.After)}
		if before.Mode == "" && after.Mode == "" || strings.HasSuffix("/"+c.Path, "/.git") {
			continue
		}
		if why, ok := p.fill(c, &before, &after); !ok {
			p.file(patch.File{Path: c.Path, Omitted: why})
			continue
		}
		for _, file := range patch.Between(c.Path, before, after) {
			p.file(file)
		}
	}
}

func (p *printer) fill(c snapshot.Change, before, after *patch.Side) (why patch.Omission, ok bool) {
	v := p.versions
	if max(c.Before.Size, c.After.Size) > patch.MaxFile {
		return patch.Binary, false
	}
	ok = true
	if after.Mode != "" {
		after.Content, ok = v.read(v.after, c.Path, c.After)
	}
	if ok && before.Mode != "" && !strings.Contains(after.Content, "\x00") {
		before.Content, ok = v.read(v.before, c.Path, c.Before)
	}
	if before.Mode != "" && v.secrets.SecretWith(c.Path, c.Before.Mode, before.Content) ||
		after.Mode != "" && v.secrets.SecretWith(c.Path, c.After.Mode, after.Content) {
		return patch.Secret, false
	}
	if strings.Contains(before.Content, "\x00") || strings.Contains(after.Content, "\x00") {
		return patch.Binary, false
	}
	return patch.Unknown, ok
}

func (p *printer) file(f patch.File) {
	if f.Omitted != 0 {
		p.omitted[f.Omitted] = append(p.omitted[f.Omitted], f.Path)
		return
	}
	if !p.begun && p.Terminal {
		fmt.Fprintln(p.out)
	}
	p.begun = true
	p.print(f.Head, func(string) string { return bold })
	p.print(f.Hunks, styleOf)
}

func styleOf(line string) string {
	switch line[0] {
	case '+':
		return green
	case '-':
		return red
	case '@':
		return cyan
	}
	return ""
}

func (p *printer) print(lines string, style func(line string) string) {
	if !p.Terminal {
		_, _ = io.WriteString(p.out, lines)
		return
	}
	for line := range strings.Lines(lines) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i := range cells {
			cells[i] = text.Printable(cells[i])
		}
		fmt.Fprintln(p.out, p.paint(style(line), strings.Join(cells, "\t")))
	}
}

func (p *printer) sayOmitted() {
	for why, paths := range p.omitted {
		if paths != nil {
			p.say("not in the patch, since %s: %s", patch.Omission(why), text.Some(paths))
		}
	}
}
