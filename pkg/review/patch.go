package review

import (
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"example.com/crate/internal/text"
	"example.com/crate/pkg/snapshot"
)

// maxPatchFile is the size of the largest file that goes into a patch.
const maxPatchFile = 8 << 20

// Why a change is not in the patch.
const (
	unknown = iota
	binary
	secret
	omissions
)

var omissionReasons = [omissions]string{
	"a version is unknown (--undoable and --replica keep both)",
	"they are binary or over 8 MiB",
	"they hold secrets",
}

// A patch writes changes in git's format.
type patch struct {
	Console
	out      io.Writer
	versions *versions
	omitted  [omissions][]string
	begun    bool
}

// A side is one version of a file as git sees it. Git knows no folders, so for
// one of those, as for no file, the mode is empty.
type side struct{ mode, content string }

func gitMode(s snapshot.Stat) string {
	switch {
	case s.Mode.Type() == fs.ModeSymlink:
		return "120000"
	case !s.Exists || !s.Mode.IsRegular():
		return ""
	case s.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

func (p *patch) add(changes []snapshot.Change) {
	for _, c := range changes {
		before, after := side{mode: gitMode(c.Before)}, side{mode: gitMode(c.After)}
		if before.mode == "" && after.mode == "" || strings.HasSuffix("/"+c.Path, "/.git") {
			continue
		}
		if why, ok := p.fill(c, &before, &after); !ok {
			p.omitted[why] = append(p.omitted[why], c.Path)
		} else if (before.mode == "120000") != (after.mode == "120000") {
			p.file(c.Path, before, side{})
			p.file(c.Path, side{}, after)
		} else {
			p.file(c.Path, before, after)
		}
	}
}

func (p *patch) fill(c snapshot.Change, before, after *side) (why int, ok bool) {
	v := p.versions
	if max(c.Before.Size, c.After.Size) > maxPatchFile {
		return binary, false
	}
	ok = true
	if after.mode != "" {
		after.content, ok = v.read(v.after, c.Path, c.After)
	}
	if ok && before.mode != "" && !strings.Contains(after.content, "\x00") {
		before.content, ok = v.read(v.before, c.Path, c.Before)
	}
	if before.mode != "" && v.secrets.SecretWith(c.Path, c.Before.Mode, before.content) ||
		after.mode != "" && v.secrets.SecretWith(c.Path, c.After.Mode, after.content) {
		return secret, false
	}
	if strings.Contains(before.content, "\x00") || strings.Contains(after.content, "\x00") {
		return binary, false
	}
	return unknown, ok
}

func (p *patch) file(path string, before, after side) {
	if before == after {
		return
	}
	from, to := quotePath("a/"+path), quotePath("b/"+path)
	head := fmt.Sprintf("diff --git %s %s\n", from, to)
	switch {
	case before.mode == "":
		head, from = head+"new file mode "+after.mode+"\n", "/dev/null"
	case after.mode == "":
		head, to = head+"deleted file mode "+before.mode+"\n", "/dev/null"
	case before.mode != after.mode:
		head += "old mode " + before.mode + "\nnew mode " + after.mode + "\n"
	case before.mode == "120000":
		head += "index 0000000..0000000 120000\n"
	}
	hunks := ""
	if before.content != after.content {
		head += "--- " + from + "\n+++ " + to + "\n"
		hunks = hunksOf(before.content, after.content)
	}
	if !p.begun && p.Terminal {
		fmt.Fprintln(p.out)
	}
	p.begun = true
	p.print(head, func(string) string { return bold })
	p.print(hunks, styleOf)
}

func hunksOf(before, after string) string {
	// Edits that udiff has just computed are consistent, so there is no error.
	diff, _ := udiff.ToUnified("a", "b", before, udiff.Lines(before, after), udiff.DefaultContextLines)
	return diff[strings.Index(diff, "\n@@")+1:]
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

func (p *patch) print(lines string, style func(line string) string) {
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

// quotePath writes a name as git does if it is more than plain ASCII.
func quotePath(path string) string {
	var b strings.Builder
	for _, c := range []byte(path) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	if b.Len() == len(path) && !strings.Contains(path, " ") {
		return path
	}
	return `"` + b.String() + `"`
}

func (p *patch) sayOmitted() {
	for why, paths := range p.omitted {
		if paths != nil {
			p.say("not in the patch, since %s: %s", omissionReasons[why], text.Some(paths))
		}
	}
}
