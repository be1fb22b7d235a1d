package agent

import (
	"strings"

	"example.com/crate/internal/crate/agent/link"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
)

// How much of a claim is recorded: characters of each kind of text, and items of a list.
const (
	keptName    = 200
	keptLine    = 400
	keptCommand = 2000
	keptOutput  = 1500
	keptItems   = 20
)

// A cleaner makes what arrives on the socket fit to record. It redacts before it
// cuts, since the redactor would not know half of a secret.
type cleaner struct {
	redact    func(string) string
	workspace string
}

func (c cleaner) start(s string, kept int) string {
	return text.Shorten(c.redact(s[:min(len(s), 2*link.MaxText)]), kept)
}

func (c cleaner) name(s string) string { return c.start(s, keptName) }

func (c cleaner) end(s string) string {
	s = c.redact(s[max(0, len(s)-2*link.MaxText):])
	if len(s) > keptOutput {
		s = "…" + strings.ToValidUTF8(s[len(s)-keptOutput:], "")
	}
	return s
}

func (c cleaner) call(in record.CallClaim) record.CallClaim {
	out := record.CallClaim{
		Tool: c.name(in.Tool), Command: c.start(in.Command, keptCommand), Failed: in.Failed, ExitCode: in.ExitCode, Background: in.Background,
	}
	if in.Command != "" {
		out.Cwd = c.start(in.Cwd, keptLine)
	}
	if in.Failed || len(in.Checks) > 0 {
		out.Output = c.end(in.Output)
	}
	for _, path := range in.Paths[:min(len(in.Paths), keptItems)] {
		out.Paths = append(out.Paths, c.start(strings.TrimPrefix(path, c.workspace+"/"), keptLine))
	}
	for _, check := range in.Checks[max(0, len(in.Checks)-keptItems):] {
		out.Checks = append(out.Checks, record.Check{
			Kind: c.name(check.Kind), Command: c.start(check.Command, keptLine), Outcome: c.name(check.Outcome), Narrow: check.Narrow, Sign: c.start(check.Sign, keptLine),
		})
	}
	return out
}

func (c cleaner) guard(in []record.GuardClaim) (out []record.GuardClaim) {
	for _, g := range in[:min(len(in), keptItems)] {
		out = append(out, record.GuardClaim{
			Action: c.name(g.Action), Hook: c.name(g.Hook), Trigger: c.name(g.Trigger), Match: c.start(g.Match, keptLine), Tool: c.name(g.Tool),
		})
	}
	return out
}
