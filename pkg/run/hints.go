package run

import (
	"bytes"
	"slices"

	"example.com/crate/pkg/record"
)

// A hint explains a refusal that no flag lifts, and that is therefore no denial.
type hint struct {
	// under is the guarantee that causes the refusal.
	under record.Guarantee
	// One line of the output, in lower case, holds a word from each of the two lists.
	subjects, complaints []string
	advice               string
}

var notPermitted = []string{"not permitted"}

var knownHints = []hint{
	{
		record.Signals, []string{"kill:", "killing "}, notPermitted,
		"a command can't signal processes outside its run; stop them from outside, as with a client's tool for background commands",
	},
	{
		record.Syscalls, []string{"leaksanitizer"}, []string{"fatal error"},
		"LeakSanitizer needs ptrace, which the sandbox refuses; set LSAN_OPTIONS=detect_leaks=0",
	},
	{
		record.Syscalls, []string{"ptrace"}, notPermitted,
		"the sandbox refuses ptrace, so debuggers and tracers must run outside it",
	},
	{
		record.Syscalls, []string{"sudo:"}, []string{"no new privileges", "must be owned by uid 0"},
		"sudo can't gain rights in the sandbox; do that step outside it",
	},
	{
		record.Syscalls, []string{"unshare", "new namespace"}, notPermitted,
		"the sandbox refuses new namespaces; turn off the program's own sandbox, as with Chromium's --no-sandbox",
	},
	{
		record.Syscalls, []string{"tar:"}, []string{"cannot change ownership"},
		"root has no capabilities in the sandbox; give tar --no-same-owner",
	},
	{
		record.Network, []string{"write udp", "sendto"}, []string{"permission denied", "broken pipe"},
		"UDP can't be sent unless the network is open, not even to the command itself",
	},
}

// hints takes output in lower case.
func hints(output []byte, guarantees map[record.Guarantee]record.Level) (advice []string) {
	for _, h := range knownHints {
		if guarantees[h.under] != record.Enforced || !says(output, h.complaints...) {
			continue
		}
		for line := range bytes.Lines(output) {
			if says(line, h.subjects...) && says(line, h.complaints...) {
				advice = append(advice, h.advice)
				break
			}
		}
	}
	return advice
}

func says(text []byte, signs ...string) bool {
	return slices.ContainsFunc(signs, func(sign string) bool { return bytes.Contains(text, []byte(sign)) })
}
