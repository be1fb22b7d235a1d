// Package filter builds the seccomp program: an allowlist of system calls,
// checks on the arguments of a few, and the calls that go to the broker.
package filter

import (
	"fmt"
	"slices"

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

// An action is what the filter answers.
type action uint32

// Verdicts, with Linux's error numbers, which this package can't take from
// its host: its tests run on macOS too.
const (
	allow  = action(0x7fff0000)
	notify = action(0x7fc00000)
	kill   = action(0x80000000)
	fail   = action(0x00050000) // with an error number in its low bits

	pretend         = fail // the call is not made, and returns 0
	eperm           = fail | 1
	eacces          = fail | 13
	ebusy           = fail | 16
	enodev          = fail | 19
	enosys          = fail | 38
	enoprotoopt     = fail | 92
	eprotonosupport = fail | 93
	eopnotsupp      = fail | 95
	eafnosupport    = fail | 97
)

// Offsets in struct seccomp_data.
const (
	numberOffset = 0
	archOffset   = 4
	argsOffset   = 16
)

// Build returns the program for a little-endian 64-bit architecture, by its Go name.
func Build(goarch string, o Options) ([]bpf.RawInstruction, error) {
	info := tableFor(goarch)
	if info == nil {
		return nil, fmt.Errorf("no seccomp filter for %s, so nothing was run; use amd64 or arm64", goarch)
	}
	program := slices.Concat(
		code{
			bpf.LoadAbsolute{Off: archOffset, Size: 4},
			// A foreign ABI has other numbers, and couldn't even exit on ENOSYS.
			bpf.JumpIf{Cond: bpf.JumpEqual, Val: info.ID, SkipTrue: 1},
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
func spans(info *table, rules []rule) []span {
	const numbers = 512
	byName := make(map[string]code, numbers)
	for _, r := range rules {
		for _, name := range r.calls {
			byName[name] = r.code
		}
	}
	var byNumber [numbers + 1]code
	for number, name := range info.Names {
		byNumber[number] = byName[name]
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
