package run

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"example.com/crate/internal/crate/cache"
	"example.com/crate/internal/crate/denial"
	"example.com/crate/internal/crate/denial/learn"
	"example.com/crate/internal/crate/grant"
	"example.com/crate/internal/crate/proxy"
	"example.com/crate/internal/crate/sandbox"
	"example.com/crate/internal/crate/secretfile"
	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// refusals collects what the broker and the proxy refuse.
type refusals struct {
	mu   sync.Mutex
	list []record.Denial
	// keepAll lifts the bound on the proxy's.
	keepAll bool
	// uses are the first few reasons why a credential was refused.
	uses []string
}

func (r *records) seen(d record.Denial) {
	if socket, ok := strings.CutPrefix(d.Target, "unix:"); ok && d.Reason == "" && paths.Within(socket, "/tmp") && !paths.Exists(socket) {
		return // the host has none either, and the broker names no other cause
	}
	if d.Access == record.Connect {
		r.run.Audit(record.NetworkDecision{Target: r.redact(d.Target), Reason: "not one of the command's own listeners or an allowed port"})
	}
	r.refusals.mu.Lock()
	defer r.refusals.mu.Unlock()
	r.refusals.list = append(r.refusals.list, d)
}

func (r *records) decided(d proxy.Decision) {
	r.run.Audit(record.NetworkDecision{Target: r.redact(d.Target), Allowed: d.Allowed, Reason: r.redact(d.Reason)})
	const most = 1000
	refused := record.Denial{Access: record.Connect, Target: d.Target, Reason: d.Reason, Flag: d.Flag}
	r.refusals.mu.Lock()
	defer r.refusals.mu.Unlock()
	if list := r.refusals.list; !d.Allowed && (len(list) < most || r.refusals.keepAll) && !slices.Contains(list, refused) {
		r.refusals.list = append(r.refusals.list, refused)
	}
}

func (r *records) used(u record.CredentialUse) {
	u.Detail, u.Reason, u.URL = r.redact(u.Detail), r.redact(u.Reason), r.redact(u.URL)
	for i := range u.Refs {
		u.Refs[i].Name = r.redact(u.Refs[i].Name)
	}
	r.run.Audit(u)
	const most = 5
	r.refusals.mu.Lock()
	defer r.refusals.mu.Unlock()
	if uses := r.refusals.uses; !u.Allowed && len(uses) < most && !slices.Contains(uses, u.Reason) {
		r.refusals.uses = append(r.refusals.uses, u.Reason)
	}
}

// warnOfRefusedUses repeats them in the report, since some tools print only the status of a refusal.
func (r *records) warnOfRefusedUses() {
	for _, reason := range r.refusals.uses {
		r.warn("refused: " + reason)
	}
}

// takeRefused is session.Run's Refused.
func (r *records) takeRefused() []record.Denial {
	r.refusals.mu.Lock()
	defer r.refusals.mu.Unlock()
	list := r.refusals.list
	r.refusals.list = nil
	return list
}

// scene describes the sandbox that a command had.
func (r *records) scene(g *grant.Grant, excluded []string, e ending) denial.Input {
	in := denial.Input{
		Plan: r.plan, Root: g.Policy.Root, Cwd: g.Policy.Dir, Temp: g.TempInside(), Removed: r.env.Removed, Guarantees: e.earned.Levels,
	}
	if e.applied.Masks {
		in.ReadOnly, in.Cleaned = slices.Concat(g.Policy.ReadOnly, g.Policy.Cleaned), g.Policy.Cleaned
	}
	in.Hidden = slices.DeleteFunc(slices.Clone(g.Policy.Hidden), func(path string) bool {
		// The judge would take the workspace behind a replica for the replica.
		behind := in.Root != r.plan.Workspace && paths.Within(path, r.plan.Workspace) && !paths.Within(path, in.Root)
		return behind || slices.Contains(e.applied.Exposed, path)
	})
	in.Hidden = append(in.Hidden, excluded...)
	return in
}

// explain looks for the sandbox's part in a failure. A run that succeeded pays nothing.
func explain(g *grant.Grant, excluded []string, e ending, o Options, rec *records) error {
	result := rec.result
	failed := result.ExitCode != 0 && result.ExitCode != ExitFailure
	// Agents pipe half of their commands into head or tail, which hides the failure.
	masked := o.Session.Unattended && result.ExitCode == 0 && strings.ContainsAny(o.Label, "|;\n")
	if !e.tried || !failed && !masked && o.Learn == nil {
		return nil
	}
	in := rec.scene(g, excluded, e)
	in.Seen, in.Command, in.Failed = rec.refusals.list, o.Command, failed
	in.Output = slices.Concat(rec.stderr.file.tail.bytes(), []byte("\n"), rec.stdout.file.tail.bytes())
	if o.Label != "" {
		in.Command = []string{"sh", "-c", o.Label}
	}
	if result.Error != "" {
		in.Output = append(in.Output, "\nexec "+result.Error+"\n"...) // as Go words it
	}
	if o.Learn != nil {
		if result.ExitCode == sandbox.ExitNotRunnable && e.applied.PID == 0 {
			// The broker saw nothing, since the program itself was refused.
			in.Seen = denial.Explain(in)
		} else if e.applied.PID == 0 {
			return nil
		}
		return learn.Propose(o.Learn, in)
	}
	for _, h := range denial.Hints(in.Output, result.Guarantees) {
		if h.Advice != "" {
			rec.warn(h.Advice)
		} else if failed && (h.Limit != sandbox.LimitMemory || g.Policy.Limits.MemoryMB != 0) {
			rec.hit(h.Limit)
		}
	}
	for _, d := range denial.Explain(in) {
		d.Target, d.Reason, d.Flag = rec.redact(d.Target), rec.redact(d.Reason), rec.redact(d.Flag)
		result.Denials = append(result.Denials, d)
		rec.run.Audit(d)
	}
	if failed {
		rec.warn(unapplied(rec.run, rec.plan.Workspace)...)
		for _, path := range in.Hidden {
			if rel := strings.TrimPrefix(path, in.Root+"/"); !filepath.IsAbs(rel) && secretfile.MayBe(filepath.Base(rel)) {
				rec.report.secretFiles = append(rec.report.secretFiles, rel)
			}
		}
	}
	if len(result.Denials) > 0 {
		cache.Recheck(rec.plan)
	}
	return nil
}

// unapplied names a recent run whose changes are still in its replica. What it
// installed is missing here, which may be why this run failed.
func unapplied(this *record.Run, workspace string) []string {
	const recent = 10
	seen := 0
	for run := range record.Recent(string(state.Holding(this.State)), workspace) {
		seen++
		if seen > recent {
			break
		}
		if run.ID == this.ID || !run.Unapplied() {
			continue
		}
		if r, err := run.Result(); err == nil && r.Mode == plan.Replica && r.ExitCode == 0 {
			command := text.Shorten(cmp.Or(r.Label, text.ShellLine(r.Command)), 40)
			return []string{fmt.Sprintf("what `%s` made is still in its replica, not here; `crate apply %s` brings it in", command, run.ID)}
		}
	}
	return nil
}
