package run

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"example.com/crate/internal/crate/cache"
	"example.com/crate/internal/crate/denial"
	"example.com/crate/internal/crate/denial/learn"
	"example.com/crate/internal/crate/proxy"
	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/pkg/record"
)

// refusals collects what the broker and the proxy refuse.
type refusals struct {
	mu   sync.Mutex
	list []record.Denial
}

func (r *refusals) add(d record.Denial) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.list = append(r.list, d)
}

func (j *job) seen(d record.Denial) {
	j.refusals.add(d)
	if d.Access == record.Connect {
		j.run.Audit(record.NetworkDecision{Target: j.env.Redactor.String(d.Target), Reason: "not one of the command's own listeners or an allowed port"})
	}
}

func (j *job) decided(d proxy.Decision) {
	redact := j.env.Redactor.String
	j.run.Audit(record.NetworkDecision{Target: redact(d.Target), Allowed: d.Allowed, Reason: redact(d.Reason)})
	const most = 1000
	refused := record.Denial{Access: record.Connect, Target: d.Target, Reason: d.Reason, Flag: d.Flag}
	j.refusals.mu.Lock()
	known := len(j.refusals.list) >= most && j.Learn == nil || slices.Contains(j.refusals.list, refused)
	j.refusals.mu.Unlock()
	if !d.Allowed && !known {
		j.refusals.add(refused)
	}
}

// explain looks for the sandbox's part in a failure. A run that succeeded pays nothing.
func (j *job) explain() error {
	j.refusals.mu.Lock()
	defer j.refusals.mu.Unlock()
	failed := j.result.ExitCode != 0 && j.result.ExitCode != ExitFailure
	// Agents pipe half of their commands into head or tail, which hides the failure.
	masked := j.Agent && j.result.ExitCode == 0 && strings.ContainsAny(j.Label, "|;\n")
	if !failed && !masked && j.Learn == nil {
		return nil
	}
	in := denial.Input{
		Plan: j.plan, Root: j.policy.Root, Cwd: j.policy.Dir, Temp: j.tempInside(), Seen: j.refusals.list, Command: j.Command,
		Output: slices.Concat(j.stderr.file.tail.bytes(), []byte("\n"), j.stdout.file.tail.bytes()),
	}
	if j.Label != "" {
		in.Command = []string{"sh", "-c", j.Label}
	}
	if j.result.Error != "" {
		in.Output = append(in.Output, "\nexec "+j.result.Error+"\n"...) // as Go words it
	}
	if j.applied.Masks {
		in.ReadOnly = j.policy.ReadOnly
	}
	in.Hidden = slices.DeleteFunc(slices.Clone(j.policy.Hidden), func(path string) bool { return slices.Contains(j.applied.Exposed, path) })
	in.Hidden = append(in.Hidden, j.excluded...)
	if j.Learn != nil {
		if j.result.ExitCode == sandbox.ExitNotRunnable && j.applied.PID == 0 {
			// The broker saw nothing, since the program itself was refused.
			in.Seen = denial.Explain(in)
		} else if j.applied.PID == 0 {
			return nil
		}
		return learn.Propose(j.Learn, in)
	}
	lower := bytes.ToLower(in.Output)
	if failed {
		j.guessLimits(lower)
	}
	j.warn(hints(lower, j.result.Guarantees)...)
	redact := j.env.Redactor.String
	for _, d := range denial.Explain(in) {
		d.Target, d.Reason, d.Flag = redact(d.Target), redact(d.Reason), redact(d.Flag)
		j.result.Denials = append(j.result.Denials, d)
		j.run.Audit(d)
	}
	if len(j.result.Denials) > 0 {
		cache.Recheck(j.plan)
	}
	return nil
}

// guessLimits names the limits that the kernel enforces by failing a call, which only the command sees.
func (j *job) guessLimits(output []byte) {
	if says(output, "too many open files", "shared object file: error 24") {
		j.hit(sandbox.LimitOpenFiles)
	}
	if says(output, "fork: retry", "cannot fork", "can't fork", "fork: resource temporarily unavailable", "can't start new thread", "unable to create native thread") {
		j.hit(sandbox.LimitProcesses)
	}
	if j.report.limits.MemoryMB != 0 &&
		says(output, "memoryerror", "out of memory", "cannot allocate", "memory exhausted", "memory allocation", "bad_alloc", "allocation failed", "insufficient memory") {
		j.hit(sandbox.LimitMemory)
	}
}

func (j *job) hit(limit string) {
	if limit != "" && !slices.Contains(j.result.LimitsHit, limit) {
		j.result.LimitsHit = append(j.result.LimitsHit, limit)
		j.run.Audit(record.LimitHit{Limit: limit})
	}
}
