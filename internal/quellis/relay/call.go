package relay

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/crate/internal/client"
	"example.com/crate/internal/crate/agent/link"
	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
	"example.com/crate/pkg/record"
)

// claimOf describes a call that has yet to run.
func claimOf(call hook.Call) record.CallClaim {
	claim := record.CallClaim{Tool: call.Tool, Command: head(call.Command, link.MaxText), Cwd: call.Dir}
	for _, edit := range call.Edits[:min(len(call.Edits), maxListed)] {
		claim.Paths = append(claim.Paths, edit.Path)
	}
	return claim
}

// finished describes a call that has ended. raw is its payload.
func finished(p *hook.Payload, raw []byte) record.CallClaim {
	claim, form := claimOf(p.Call), client.Named(string(p.Client)).Outcome
	failure := textAt(raw, form.Error)
	output := strings.TrimSpace(failure + "\n" + textAt(raw, form.Output))
	claim.Failed = failure != ""
	if claim.Command == "" {
		// What an edit prints may hold the file, but also a refusal that the client took for no failure.
		if claim.Failed || len(claim.Paths) > 0 && form.InTranscript {
			claim.Output = tail(output)
		}
		return claim
	}
	code := exitIn(output, form.Exit)
	if form.Wrapping != "" {
		output = regexp.MustCompile(form.Wrapping).ReplaceAllString(output, "")
	}
	claim.Output = tail(output)
	claim.Background = slices.ContainsFunc(form.Background, func(path string) bool {
		value := gjson.GetBytes(raw, path)
		return value.Bool() || value.Str != ""
	})
	switch {
	case claim.Background:
	case form.InTranscript:
		claim.ExitCode, claim.Background = exitInTranscript(p)
	case code != nil || claim.Failed:
		claim.ExitCode = code
	default:
		claim.ExitCode = new(0)
	}
	claim.Failed = claim.Failed || claim.ExitCode != nil && *claim.ExitCode != 0
	claim.Checks = checksOf(p, claim, output)
	return claim
}

func textAt(raw []byte, paths []string) string {
	var parts []string
	for _, path := range paths {
		if text := gjson.GetBytes(raw, path).Str; text != "" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}

func exitIn(output, pattern string) *int {
	if pattern == "" {
		return nil
	}
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(output, -1)
	if found == nil {
		return nil
	}
	code, err := strconv.Atoi(found[len(found)-1][1])
	if err != nil {
		return nil
	}
	return &code
}

// exitInTranscript reads only the transcript's end, since the call has just ended.
func exitInTranscript(p *hook.Payload) (code *int, running bool) {
	_ = transcript.SearchFile(p.TranscriptPath, func(r *transcript.Reader) bool { // without it the code is unknown
		for step := range r.Steps() {
			if step.Kind == transcript.Result && step.ID == p.Call.ID {
				code, running = new(step.Exit), step.Running
			}
		}
		return true
	})
	if running {
		return nil, true
	}
	return code, false
}

// checksOf lists the tests, builds and linters that the call ran.
func checksOf(p *hook.Payload, claim record.CallClaim, output string) (checks []record.Check) {
	exit := 0
	if claim.ExitCode != nil {
		exit = *claim.ExitCode
	} else if claim.Failed {
		exit = 1
	}
	rules := ledger.NewRules(pack.Load(pack.Root(p.ProjectDir())))
	for _, run := range rules.Classify(p.Call.Command, p.Call.Dir, output, exit) {
		if claim.Background {
			run.Outcome = ledger.Running
		} else if claim.ExitCode == nil && run.Outcome == ledger.Passed && run.Sign == "" {
			run.Outcome = ledger.Unknown
		}
		const most = 2 << 10
		checks = append(checks, record.Check{
			Kind: run.Kind, Command: head(run.Command, most), Outcome: string(run.Outcome), Narrow: run.Narrow, Sign: head(run.Sign, most),
		})
	}
	return checks[max(0, len(checks)-maxListed):]
}

// head and tail cut at a space or a line's end, so that no half of a secret escapes the redactor.
func head(s string, most int) string {
	if len(s) <= most {
		return s
	}
	return s[:max(0, strings.LastIndexAny(s[:most], " \n"))] + " …"
}

func tail(s string) string {
	if len(s) <= link.MaxText {
		return s
	}
	_, rest, _ := strings.Cut(s[len(s)-link.MaxText:], "\n")
	return rest
}
