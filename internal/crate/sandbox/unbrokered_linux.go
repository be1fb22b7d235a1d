package sandbox

import (
	"fmt"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/crate/internal/crate/sandbox/filter"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// This file decides what a command gets where the broker can't take its sockets.

const whyNoSockets = "an outer sandbox, a container or Yama refuses pidfd_getfd; Docker needs --cap-add SYS_PTRACE, and kernel.yama.ptrace_scope must be 0 or 1"

// whyNoListener explains that another filter has the one seccomp listener, on a kernel of this name.
func whyNoListener(release string) string {
	if strings.Contains(strings.ToLower(release), "microsoft") {
		return "WSL's mirrored networking, or an outer sandbox, holds the one seccomp listener; set networkingMode=nat in .wslconfig and run wsl --shutdown"
	}
	return "an outer sandbox or container holds the one seccomp listener; run outside it"
}

func kernelRelease() string {
	var name unix.Utsname
	_ = unix.Uname(&name)
	return unix.ByteSliceToString(name.Release[:])
}

// withoutBroker gives the command what Landlock alone can bound, and records
// what is lost. Landlock knows a port but not its machine, so that is less than
// the plan's promise, and is given only for ports that the user asked for.
func withoutBroker(p *Policy, abi int, cause string, o *filter.Options, applied *Applied) {
	if !o.BrokerMetadata {
		applied.Gaps[record.Metadata] = cause
	}
	o.OwnDatagrams = false
	applied.Unbrokered = cause
	switch {
	case p.Network == plan.None:
	case p.Network == plan.Open:
		applied.Gaps[record.Listeners] = cause
	case abi < abiPorts:
		applied.note("the command has no network, not even its own loopback servers, unless you use --profile open: " + cause)
	case len(p.Ports) == 0:
		applied.note("the command has no network, not even its own loopback servers, unless you name their ports with --allow-port: " + cause)
	default:
		o.LandlockPorts = true
		gap := fmt.Sprintf("TCP is held only by port number, so the command can reach ports %v on any machine, and any machine can reach its servers: %s", p.Ports, cause)
		applied.Gaps[record.Network], applied.Gaps[record.Listeners] = gap, cause
		applied.note(gap)
	}
	switch {
	case o.LandlockSockets:
	case p.PreferSockets:
		o.AnyUnixSocket = true
		gap := "the command can reach every unix socket of the host, Docker's and your agents' too: " + cause
		applied.Gaps[record.HostSockets] = gap
		applied.note(gap)
	case len(p.Sockets) > 0:
		applied.note("no unix socket works here, not even an allowed one, unless you use --profile open: " + cause)
	}
}
