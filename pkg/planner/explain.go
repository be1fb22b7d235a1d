package planner

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
)

// Explain prints a plan as a table for people. It shows names of variables, never values.
func Explain(w io.Writer, p *plan.Plan) error {
	t := table{w: tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), home: paths.Home()}
	files, env := p.Filesystem, p.Environment

	t.row("Profile", strings.TrimSpace(p.Profile+" "+t.short(p.ProfileFile)))
	t.row("Workspace", t.short(p.Workspace))
	if p.Mode == plan.Replica {
		t.row("Mode", "replica: runs in a copy of the workspace, until crate apply")
	} else {
		t.row("Mode", "direct: runs in the workspace")
	}
	t.row("Stacks", cmp.Or(strings.Join(p.Stacks, ", "), "none detected"))

	t.row("Write", append(t.shortAll(files.Write), "a private temp folder")...)
	if len(files.Write) > 0 && files.WriteProtected {
		t.row("Protected", "nothing: git hooks and the clients' settings can be changed")
	} else if len(files.Write) > 0 {
		t.row("Protected", "git hooks and config, the clients' settings, .envrc and the like")
	}
	var own, system []string
	for _, path := range files.Read {
		if paths.WithinAny(path, []string{"/etc", "/sys", "/var/lib", "/var/cache", "/private/etc"}) {
			system = append(system, path)
		} else {
			own = append(own, t.short(path))
		}
	}
	t.row("Read", append(own, wrap(system)...)...)
	t.row("Never read", slices.Concat(t.shortAll(files.Credentials), t.shortAll(files.Deny), []string{"anything else, and the workspace's untracked secret files"})...)
	for _, c := range files.Copies {
		t.row("Copied", strings.Join(t.shortAll(c.From), " and ")+", less credentials")
	}

	t.row("Network", network(p.Network)...)
	if p.Debug {
		t.row("Debugging", "its processes can trace one another")
	}
	for i, c := range p.Credentials {
		label, line := "", c.Kind+", with its hosts"
		if i == 0 {
			label = "Credentials"
		}
		if c.Optional {
			line += ", if you have such a login"
		}
		t.row(label, line)
	}
	t.row("  remotes", p.Remotes...)
	if env.KeepSecrets {
		t.row("Environment", "secrets are kept")
	} else {
		t.row("Environment", "secrets are removed, by name and by value")
	}
	t.row("  removes", wrap(env.Remove)...)
	t.row("  keeps", wrap(env.Keep)...)
	t.row("  sets", wrap(slices.Sorted(maps.Keys(env.Set)))...)
	t.row("Limits", limits(p.Limits)...)
	if r := p.Remembered; r != nil {
		t.row("Remembered", append([]string{"these come from crate allow, and are kept in " + t.short(r.File)}, r.Grants...)...)
	}
	t.row("Warnings", p.Warnings...)
	return t.w.Flush()
}

type table struct {
	w    *tabwriter.Writer
	home string
}

func (t table) row(label string, lines ...string) {
	for _, line := range lines {
		fmt.Fprintf(t.w, "%s\t%s\n", label, text.Printable(line))
		label = ""
	}
}

func (t table) short(path string) string { return paths.Shorten(path, t.home) }

func (t table) shortAll(paths []string) []string {
	out := make([]string, len(paths))
	for i, path := range paths {
		out[i] = t.short(path)
	}
	return out
}

func wrap(words []string) []string {
	const width = 66
	var lines []string
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func network(n plan.Network) []string {
	lines := []string{map[plan.NetworkMode]string{
		plan.None:     "none",
		plan.Loopback: "loopback: its own servers only",
		plan.Filtered: "filtered: its own servers, and these hosts through a proxy",
		plan.Open:     "open, but for the host's unix sockets",
	}[n.Mode]}
	lines = append(lines, n.Hosts...)
	for _, port := range n.Ports {
		lines = append(lines, fmt.Sprintf("the host's loopback port %d", port))
	}
	for _, path := range n.Sockets {
		lines = append(lines, "the host's socket "+path)
	}
	return lines
}

func limits(l plan.Limits) []string {
	memory := "most of the machine's memory"
	if l.MemoryMB > 0 {
		memory = fmt.Sprintf("%d MiB of memory", l.MemoryMB)
	}
	return []string{
		fmt.Sprintf("%s in all, %s, %d processes", duration(l.WallSeconds), memory, l.Processes),
		fmt.Sprintf("each process: %s of CPU, %d open files", duration(l.CPUSeconds), l.OpenFiles),
		"each log: " + size(l.LogBytes),
	}
}

func size(bytes uint64) string {
	if bytes%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}

func duration(seconds uint64) string {
	const hour = uint64(time.Hour / time.Second)
	if seconds >= hour && seconds%hour == 0 {
		return fmt.Sprintf("%d h", seconds/hour)
	}
	return fmt.Sprintf("%d s", seconds)
}
