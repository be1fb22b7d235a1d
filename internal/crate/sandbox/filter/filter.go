// Package filter builds the seccomp program: an allowlist of system calls,
// checks on the arguments of a few, and the calls that go to the broker.
package filter

import (
	"fmt"
	"slices"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/net/bpf"
)

// Options say what the plan allows and what else confines the command.
type Options struct {
	OpenNetwork bool
	// BrokerMetadata and BrokerSockets say which calls the broker can answer.
	BrokerMetadata, BrokerSockets bool
	// BrokerMoves has the broker make renames and links. It needs BrokerMetadata.
	BrokerMoves bool
	// OwnDatagrams shows the broker every send that may name an address. It needs
	// BrokerSockets, and a Landlock that refuses those sends on a UDP socket.
	OwnDatagrams bool
	// With no broker, LandlockPorts leaves TCP to Landlock's port rules, and
	// AnyUnixSocket leaves unix sockets unguarded.
	LandlockPorts, AnyUnixSocket bool
	// Debug allows tracing, which Landlock holds to the run's own processes.
	Debug bool
	// Watch shows the broker every path. It needs BrokerMetadata.
	Watch bool
	// Witness shows the broker every call that may change a file. It needs BrokerMetadata.
	Witness bool
	// These say that Landlock guards truncation, ioctls on devices, and unix sockets of both kinds.
	LandlockTruncate, LandlockDevices, LandlockSockets bool
}

// UnbrokeredSend is a flag, MSG_EOR, with which sendmsg never waits for the broker.
// The listener is passed with it, before there is a broker to answer.
const UnbrokeredSend = 0x80

// Verdicts, with Linux's error numbers, which this package can't take from
// its host: its tests run on macOS too.
const (
	allow  = seccomp.ActionAllow
	notify = seccomp.Action(0x7fc00000)
	kill   = seccomp.ActionKillProcess

	pretend         = seccomp.ActionErrno // the call is not made, and returns 0
	eperm           = seccomp.ActionErrno | 1
	eacces          = seccomp.ActionErrno | 13
	ebusy           = seccomp.ActionErrno | 16
	enodev          = seccomp.ActionErrno | 19
	enosys          = seccomp.ActionErrno | 38
	enoprotoopt     = seccomp.ActionErrno | 92
	eprotonosupport = seccomp.ActionErrno | 93
	eopnotsupp      = seccomp.ActionErrno | 95
	eafnosupport    = seccomp.ActionErrno | 97
)

// Offsets in struct seccomp_data.
const (
	numberOffset = 0
	archOffset   = 4
	argsOffset   = 16
)

// Build returns the program for a little-endian 64-bit architecture, by its Go name.
func Build(goarch string, o Options) ([]bpf.RawInstruction, error) {
	info := map[string]*arch.Info{"amd64": arch.X86_64, "arm64": arch.AARCH64}[goarch]
	if info == nil {
		return nil, fmt.Errorf("no seccomp filter for %s, so nothing was run; use amd64 or arm64", goarch)
	}
	program := slices.Concat(
		code{
			bpf.LoadAbsolute{Off: archOffset, Size: 4},
			// A foreign ABI has other numbers, and couldn't even exit on ENOSYS.
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(info.ID), SkipTrue: 1},
		},
		ret(kill),
		code{bpf.LoadAbsolute{Off: numberOffset, Size: 4}},
		search(spans(info, rules(o))),
	)
	return bpf.Assemble(program)
}

// A span is a run of call numbers, from first up to the next span's, with one rule.
type span struct {
	first uint32
	rule  code
}

// spans orders the rules by number. Every other number, x32's too, gets ENOSYS,
// on which C libraries fall back to older calls.
func spans(info *arch.Info, rules []rule) []span {
	const numbers = 512
	var byNumber [numbers + 1]code
	for _, r := range rules {
		for _, name := range r.calls {
			if number, ok := info.SyscallNames[name]; ok { // arm64 lacks the oldest calls
				byNumber[number] = r.code
			}
		}
	}
	unknown := ret(enosys)
	var list []span
	for number, c := range byNumber {
		if c == nil {
			c = unknown
		}
		if number == 0 || !slices.Equal(c, list[len(list)-1].rule) {
			list = append(list, span{uint32(number), c})
		}
	}
	return list
}

// search compiles a binary search. The kernel runs a new filter once for each
// call number, so a plain list would be paid for at every start.
func search(list []span) code {
	if len(list) == 1 {
		return list[0].rule
	}
	half := len(list) / 2
	return branch(bpf.JumpLessThan, list[half].first, search(list[:half]), search(list[half:]))
}
