// Package learn writes the profile that would have let a watched run through.
package learn

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"example.com/crate/internal/crate/denial"
	"example.com/crate/internal/crate/secretfile"
	"example.com/crate/internal/crate/stack"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/internal/tree"
	"example.com/crate/pkg/record"
)

// maxNotes bounds the list of what was refused and is not proposed.
const maxNotes = 10

// A proposal collects what a run was refused.
type proposal struct {
	in    denial.Input
	judge *denial.Judge
	home  string

	read, write           grants
	hosts, ports, sockets []string
	direct, debug         bool
	notes                 []string
	// wholes remembers which folders can be proposed whole.
	wholes map[string]bool
}

// Propose prints a TOML profile that extends the run's own with what the
// command was refused. in.Seen holds every path that it tried, allowed or not.
func Propose(w io.Writer, in denial.Input) error {
	p := &proposal{in: in, judge: denial.NewJudge(in), home: paths.Home(), read: grants{}, write: grants{}, wholes: map[string]bool{}}
	tried := map[record.Denial]bool{}
	for _, seen := range in.Seen {
		if seen.Access == record.Connect || tried[seen] || p.inPrivateTmp(seen) {
			continue
		}
		tried[seen] = true
		if seen.Access == record.Write && paths.IsDir(seen.Target) {
			continue // mkdir -p tries every folder on its way
		}
		if d, ok := p.judge.File(seen.Target, seen.Access); ok && !denial.Harmless(d) {
			p.addFile(d)
		}
	}
	// Without a broker to watch, the output is all there is.
	in.Seen = slices.DeleteFunc(slices.Clone(in.Seen), func(d record.Denial) bool { return d.Access != record.Connect })
	for _, d := range denial.Explain(in) {
		switch dir := filepath.Dir(d.Target); {
		case d.Access == record.Connect || !filepath.IsAbs(d.Target):
			p.addOther(d)
		case d.Credential:
			p.note(d, d.Reason)
		case paths.Exists(d.Target) && d.Flag == "--write "+text.ShellWord(dir): // only the output tells a removal
			d.Target = dir
			p.addFile(d)
		case len(tried) == 0 || strings.HasPrefix(d.Flag, "--direct"):
			p.addFile(d)
		}
	}
	for _, d := range p.judge.Secrets(p.sourceRead(tried)) {
		p.addOther(d)
	}
	p.merge()
	_, err := io.WriteString(w, p.String())
	return err
}

// inPrivateTmp reports whether an access was served by the command's own /tmp.
// A file that it wrote there is its own, whatever the host has by that name.
func (p *proposal) inPrivateTmp(seen record.Denial) bool {
	if !p.in.PrivateTmp() || !paths.Within(seen.Target, "/tmp") || paths.Within(seen.Target, p.in.Root) {
		return false
	}
	dir := filepath.Dir(seen.Target)
	return seen.Target == "/tmp" || seen.Access == record.Write && (dir == "/tmp" || !paths.IsDir(dir))
}

// sourceRead joins the project's own files that the command opened. A variable
// that one of them names is likely to be wanted, even if no message says so.
func (p *proposal) sourceRead(tried map[record.Denial]bool) string {
	const maxFile, maxAll = 256 << 10, 16 << 20
	var source strings.Builder
	for seen := range tried {
		rel, inside := strings.CutPrefix(filepath.Clean(seen.Target), p.in.Root+"/")
		downloaded := slices.ContainsFunc(strings.Split(rel, "/"), func(name string) bool { return slices.Contains(stack.Folders.Downloads, name) })
		if inside && seen.Access == record.Read && !downloaded && !secretfile.MayBe(filepath.Base(rel)) && source.Len() < maxAll {
			data, _ := tree.ReadFile(p.in.Root, rel, maxFile)
			source.Write(append(data, '\n'))
		}
	}
	return source.String()
}

// addOther takes a denial of anything but a file. A secret or a login is never
// proposed, but its note says how to allow it.
func (p *proposal) addOther(d record.Denial) {
	switch name, value, _ := strings.Cut(d.Flag, " "); {
	case name == "--allow-port":
		p.ports = append(p.ports, value)
	case name == "--allow-host":
		p.hosts = append(p.hosts, quote(value))
	case name == "--allow-socket":
		p.sockets = append(p.sockets, quote(p.short(paths.Follow(strings.TrimPrefix(d.Target, "unix:"), nil))))
	case name == "--allow-debug":
		p.debug = true
	case denial.AllowCommand(d.Flag) != "":
		p.note(d, d.Reason+"; `"+denial.AllowCommand(d.Flag)+"` allows it")
	default:
		p.note(d, d.Reason)
	}
}

func (p *proposal) note(d record.Denial, why string) {
	if note := fmt.Sprintf("%s %s: %s", d.Access, p.short(d.Target), why); !slices.Contains(p.notes, note) {
		p.notes = append(p.notes, note)
	}
}

func (p *proposal) String() string {
	var b strings.Builder
	comment := func(format string, args ...any) {
		b.WriteString("# " + text.Printable(fmt.Sprintf(format, args...)) + "\n")
	}
	comment("Proposed by crate learn. Read it, then pass it to --profile.")
	if len(p.read)+len(p.write)+len(p.hosts)+len(p.ports)+len(p.sockets)+len(p.notes) == 0 && !p.direct && !p.debug {
		comment("The command was refused nothing that matters.")
	}
	fmt.Fprintf(&b, "extends = %s\n", quote(cmp.Or(p.in.Plan.ProfileFile, p.in.Plan.Profile)))
	if p.direct {
		b.WriteString("mode = \"direct\" # the command looks beside the workspace\n")
	}
	if p.debug {
		b.WriteString("debug = true # its processes trace one another\n")
	}
	if len(p.read)+len(p.write) > 0 {
		b.WriteString("\n[filesystem]\n")
		p.list(&b, "read", p.read)
		p.list(&b, "write", p.write)
	}
	if len(p.hosts)+len(p.ports)+len(p.sockets) > 0 {
		b.WriteString("\n[network]\n")
	}
	line := func(key string, values []string, what string) {
		if len(values) > 0 {
			fmt.Fprintf(&b, "%s = [%s] # %s\n", key, strings.Join(slices.Compact(slices.Sorted(slices.Values(values))), ", "), what)
		}
	}
	line("hosts", p.hosts, "through a proxy")
	line("ports", p.ports, "on the host's loopback")
	line("sockets", p.sockets, "of the host")
	if len(p.notes) > 0 {
		b.WriteString("\n")
		comment("Refused, and not proposed:")
	}
	for _, note := range p.notes[:min(len(p.notes), maxNotes)] {
		comment("  %s", note)
	}
	if more := len(p.notes) - maxNotes; more > 0 {
		comment("  and %d more", more)
	}
	return b.String()
}

func (p *proposal) list(b *strings.Builder, key string, g grants) {
	if len(g) == 0 {
		return
	}
	b.WriteString(key + " = [\n")
	for _, path := range g.sorted() {
		fmt.Fprintf(b, "  %s,", quote(p.short(path)))
		if why := g.describe(path); why != "" {
			b.WriteString(" # " + text.Printable(why))
		}
		b.WriteString("\n")
	}
	b.WriteString("]\n")
}

// short writes a path so that the profile also works on a colleague's machine.
func (p *proposal) short(path string) string {
	root := p.in.Plan.Workspace
	if parent := filepath.Dir(root); paths.Within(path, root) || paths.Within(path, parent) && !paths.TooWide(parent, p.home) {
		if rel, err := filepath.Rel(root, path); err == nil && strings.HasPrefix(rel, ".") {
			return rel
		} else if err == nil {
			return "./" + rel
		}
	}
	return paths.Shorten(path, p.home)
}

// quote writes s as a TOML string.
func quote(s string) string {
	line, _ := toml.Marshal(map[string]string{"v": strings.ToValidUTF8(s, string(utf8.RuneError))})
	return strings.TrimSpace(strings.TrimPrefix(string(line), "v = "))
}
