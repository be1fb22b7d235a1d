// Package patch reads what a patch would change: a unified diff, or the format
// of the apply_patch tool. It is as lenient as the programs that apply them, since
// a patch that a model wrote often has wrong line counts.
package patch

import "strings"

// A File is one file's part of a patch.
type File struct {
	Path string
	// From is the former path of a file that moves.
	From             string
	Created, Deleted bool
	Hunks            []Hunk
}

// A Hunk is a run of lines before and after, each with its context.
type Hunk struct{ Old, New string }

type parser struct {
	files    []File
	old, new strings.Builder
}

// Parse lists the files that text changes.
func Parse(text string) []File {
	var p parser
	lines := strings.Split(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	applyPatch := strings.HasPrefix(strings.TrimSpace(text), "*** ") || strings.Contains(text, "\n*** Begin Patch")
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		switch {
		case applyPatch && p.applyPatchHeader(line):
		case !applyPatch && strings.HasPrefix(line, "--- ") && i+1 < len(lines) && strings.HasPrefix(lines[i+1], "+++ "):
			p.unifiedHeader(diffPath(line, "a/"), diffPath(lines[i+1], "b/"))
			i++
		case strings.HasPrefix(line, "@@"):
			p.endHunk()
		case strings.HasPrefix(line, "+"):
			p.new.WriteString(line[1:] + "\n")
		case strings.HasPrefix(line, "-"):
			p.old.WriteString(line[1:] + "\n")
		case strings.HasPrefix(line, " "), line == "" && i+1 < len(lines):
			line = strings.TrimPrefix(line, " ") + "\n"
			p.old.WriteString(line)
			p.new.WriteString(line)
		}
	}
	p.endHunk()
	return p.files
}

func (p *parser) applyPatchHeader(line string) bool {
	header, ok := strings.CutPrefix(strings.TrimSpace(line), "*** ")
	if !ok {
		return false
	}
	p.endHunk()
	verb, path, _ := strings.Cut(header, ":")
	path = strings.TrimSpace(path)
	switch verb {
	case "Add File", "Update File", "Delete File":
		p.files = append(p.files, File{Path: path, Created: verb == "Add File", Deleted: verb == "Delete File"})
	case "Move to":
		if n := len(p.files); n > 0 {
			p.files[n-1].From, p.files[n-1].Path = p.files[n-1].Path, path
		}
	}
	return true
}

func (p *parser) unifiedHeader(from, to string) {
	p.endHunk()
	const nothing = "/dev/null"
	f := File{Path: to, Created: from == nothing, Deleted: to == nothing}
	if f.Deleted {
		f.Path = from
	}
	p.files = append(p.files, f)
}

func diffPath(header, prefix string) string {
	path, _, _ := strings.Cut(header[len("--- "):], "\t")
	return strings.TrimPrefix(strings.Trim(path, `" `), prefix)
}

func (p *parser) endHunk() {
	if n := len(p.files); n > 0 && p.old.String() != p.new.String() {
		p.files[n-1].Hunks = append(p.files[n-1].Hunks, Hunk{p.old.String(), p.new.String()})
	}
	p.old.Reset()
	p.new.Reset()
}
