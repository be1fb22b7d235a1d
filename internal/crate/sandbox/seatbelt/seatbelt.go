// Package seatbelt turns a run's rules into a profile for macOS's sandbox-exec.
// It is plain text work, so it builds and is tested on every system. Paths are
// passed as parameters, and never appear in the profile's text.
//
// The profile has not been run on a Mac. It was compared with Codex's policies and
// with @anthropic-ai/sandbox-runtime 0.0.78, and each Mach service that it allows is
// in both. These rules have no precedent there, and so are the likeliest to need a fix:
//
//   - Hard links to files outside the writable folders are denied.
//   - DNS goes to mDNSResponder alone, and not to every socket.
//   - /bin/sh may keep its here-documents in /var/tmp/sh-thd-*.
//   - The loopback ports that netstat shows in use at the start are denied. If netstat
//     leaves out a listener of our own, only the allowed ports work.
package seatbelt

import (
	"cmp"
	_ "embed" // for base.sb
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// Program is named in full, so that nothing on PATH can stand in for it.
const Program = "/usr/bin/sandbox-exec"

//go:embed base.sb
var base string

// Rules say what a command may do. Paths are absolute and hold no symbolic link.
type Rules struct {
	// Lookup holds folders whose files can be read, and not listed.
	Lookup      []string
	Read, Write []string
	// Hidden paths are unreadable and ReadOnly paths unchangeable. Of two rules
	// that cover a file, the one with the longer path wins.
	Hidden, ReadOnly []string

	Network plan.NetworkMode
	// Ports are the host's loopback ports that the command may reach.
	Ports []uint16
	// Sockets are the host's unix sockets that it may reach.
	Sockets []string
	// Servers lets the command listen and reach its own listeners. Seatbelt cannot
	// tell those from the host's, so that opens every loopback port but Taken.
	Servers bool
	Taken   []uint16
}

// A Profile is SBPL text and the paths that it names as P0, P1 and so on. No
// path is ever part of the text, so none can change its meaning.
type Profile struct {
	Text   string
	Params []string
}

// Command gives the arguments that run argv under the profile, Program first.
func (p Profile) Command(argv []string) []string {
	args := []string{Program, "-p", p.Text}
	for i, path := range p.Params {
		args = append(args, fmt.Sprintf("-DP%d=%s", i, path))
	}
	return slices.Concat(args, []string{"--"}, argv)
}

type builder struct {
	strings.Builder
	params []string
	index  map[string]int
}

// Build makes the profile, which denies whatever r does not allow.
func Build(r Rules) Profile {
	b := &builder{index: map[string]int{}}
	b.WriteString(base)
	b.files(r)
	for _, path := range r.Sockets {
		b.line("(allow network-outbound (remote unix-socket (literal %s)))", b.param(path))
	}
	b.network(r)
	return Profile{b.String(), b.params}
}

func (b *builder) line(format string, args ...any) { fmt.Fprintf(b, format+"\n", args...) }

func (b *builder) param(path string) string {
	i, ok := b.index[path]
	if !ok {
		i = len(b.params)
		b.index[path], b.params = i, append(b.params, path)
	}
	return fmt.Sprintf(`(param "P%d")`, i)
}

// files relies on the last matching rule winning. That holds only among rules
// that spell an operation alike, since a named one outranks a wildcard.
func (b *builder) files(r Rules) {
	type rule struct{ path, text string }
	var rules []rule
	add := func(paths []string, text string) {
		for _, path := range paths {
			rules = append(rules, rule{path, text})
		}
	}
	add(r.Read, "(allow file-read* PATH)")
	add(r.Lookup, "(allow file-read* (require-all PATH (vnode-type REGULAR-FILE)))")
	add(r.Write, `(allow file-read* file-write* file-link PATH)
(allow network-bind network-inbound (local unix-socket PATH))
(allow network-outbound (remote unix-socket PATH))`)
	add(r.ReadOnly, "(deny file-write* file-link PATH)")
	add(r.Hidden, "(deny file-read* file-write* file-link PATH)\n(deny network-outbound (remote unix-socket PATH))")
	slices.SortStableFunc(rules, func(a, b rule) int { return strings.Compare(a.path, b.path) })

	b.line("\n; Grants, and the holes in them, from the outside in.")
	for _, rule := range slices.Compact(rules) {
		b.line("%s", strings.ReplaceAll(rule.text, "PATH", "(subpath "+b.param(rule.path)+")"))
	}
	if pins := pinned(r); len(pins) > 0 {
		b.line("\n; Rules go by path, so the grants and the folders above a hole must keep their names.")
		for _, dir := range pins {
			b.line("(deny file-write-unlink (literal %s))", b.param(dir))
		}
	}
}

// pinned lists the writable folders above a hole, and the outermost grants:
// Seatbelt would let a command swap one of those for a link.
func pinned(r Rules) (dirs []string) {
	for _, path := range slices.Concat(r.Hidden, r.ReadOnly) {
		for dir := filepath.Dir(path); dir != "/" && paths.WithinAny(dir, r.Write); dir = filepath.Dir(dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, path := range r.Write {
		if !paths.WithinAny(filepath.Dir(path), r.Write) {
			dirs = append(dirs, path)
		}
	}
	return sorted(dirs)
}

// network never puts a "local" filter on network-outbound: an unbound socket
// matches it, which would open every address.
func (b *builder) network(r Rules) {
	if r.Network == plan.None || r.Network == "" {
		return
	}
	b.line("\n; Network: %s.", r.Network)
	if r.Network == plan.Open || r.Network == plan.Filtered {
		b.line(`(allow mach-lookup (global-name "com.apple.trustd.agent"))`) // Go checks certificates there
	}
	if r.Network == plan.Open {
		b.line(`(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow mach-lookup
  (global-name "com.apple.dnssd.service")
  (global-name "com.apple.networkd")
  (global-name "com.apple.ocspd")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))`)
		return
	}
	if r.Servers {
		b.line(`(allow network-bind (local ip "*:*"))
(allow network-inbound (local ip "localhost:*"))
(allow network-outbound (remote tcp "localhost:*"))`)
		for _, port := range sorted(r.Taken) {
			if !slices.Contains(r.Ports, port) {
				b.line(`(deny network-outbound (remote tcp "localhost:%d"))`, port)
			}
		}
	}
	for _, port := range sorted(r.Ports) {
		if !r.Servers {
			b.line(`(allow network-bind network-inbound (local ip "localhost:%d"))`, port)
		}
		b.line(`(allow network-outbound (remote tcp "localhost:%d"))`, port)
	}
}

func sorted[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
