package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/crate/internal/crate/changeset/summary"
	"example.com/crate/internal/crate/checkpoint"
	"example.com/crate/internal/crate/denial"
	"example.com/crate/internal/quellis/weakened"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
)

// This file words the sections that rest on what was seen from outside.

func (d *Day) weakenedSection() section {
	s := section{Topic: TopicWeakened, Title: "Test code"}
	// What has changed since the last checkpoint of a run that has not ended is not looked through.
	if d.Observed.Checkpoints && (d.State == Ended || !slices.ContainsFunc(d.Observed.ChangedAfter, weakened.MayHoldTests)) {
		s.none = "weakened tests"
	}
	var counts []string
	for _, kind := range []weakened.Kind{weakened.Deleted, weakened.Skipped, weakened.Weakened} {
		before := len(s.Items)
		for _, w := range d.Observed.Weakened {
			if w.Kind == kind {
				s.add(w.line())
			}
		}
		if n := len(s.Items) - before; n > 0 {
			counts = append(counts, text.Count(n, "test")+" "+string(kind))
		}
	}
	if counts != nil {
		s.brief = strings.Join(counts, ", ")
		s.Lead = say(s.brief, ".")
	}
	return s
}

func (w WeakenedTest) line() line {
	l := say(string(w.Kind), " ")
	if w.Test != "" {
		l = say(l, code(w.Test), " in ")
	}
	if w.Kind == weakened.Deleted || w.Line == 0 {
		return say(l, code(w.Path))
	}
	l = say(l, code(fmt.Sprint(w.Path, ":", w.Line)))
	if w.Kind == weakened.Weakened {
		l = say(l, ": ", w.Detail)
	}
	return l
}

func (d *Day) putBackSection() section {
	s := section{Topic: TopicPutBack, Title: "Put back", none: "files put back"}
	if n := len(d.Observed.PutBack); n > 0 {
		s.brief = text.Count(n, "protected file") + " put back"
		s.Lead = say("The agent changed ", text.Count(n, "protected file"), ". If you wanted that, see ", code("crate restore"), ".")
	}
	for _, p := range d.Observed.PutBack {
		s.add(d.clock(p.Time), " ", code(p.Path), times(p.Count))
	}
	return s
}

func (d *Day) sentSection() section {
	s := section{Topic: TopicSent, Title: "Sent out", none: "traffic off this machine"}
	var hosts []string
	for _, h := range d.Observed.Hosts {
		hosts = append(hosts, shortHost(h.Target))
	}
	for _, sent := range slices.Backward(d.Observed.Sent) {
		s.add(d.clock(sent.Time), " ", sent.line())
	}
	const named = 4
	switch {
	case d.Observed.Unwatched:
		s.Lead = say("The network was open, so the hosts that it reached are unknown.")
	case hosts != nil:
		s.Lead = say("Reached ", some(hosts, named), ".")
		for _, host := range hosts[min(len(hosts), named):] {
			s.add("also reached ", code(host))
		}
	case s.Items != nil:
		s.Lead = say("To a server on this machine.")
	}
	return s
}

func shortHost(target string) string { return strings.TrimSuffix(target, ":443") }

func (s Sent) line() line {
	verb, what := "changed ", say(code(s.What), " on ", code(shortHost(s.Host)))
	ref := code(strings.TrimPrefix(s.What, "refs/heads/"))
	switch {
	case s.Deleted:
		verb, what = "deleted ", say(ref, " on ", code(shortHost(s.Host)))
	case s.Action == record.UsePush:
		verb, what = "pushed ", say(ref, " at ", code(s.Commit[:min(len(s.Commit), 7)]), " to ", code(shortHost(s.Host)))
	case s.Action == record.UsePullRequest:
		verb, what = "opened pull request ", say(code(s.What))
	case s.Action == record.UseIssue:
		verb, what = "opened issue ", say(code(s.What))
	}
	if s.Failed {
		return say("not accepted: ", verb, what, times(s.Count))
	}
	return say(verb, what, times(s.Count))
}

func (d *Day) refusalsSection() section {
	s := section{Topic: TopicRefusals, Title: "Refused"}
	// Landlock tells nobody of a file that it refuses, so those are known only through hooks.
	s.none = "refused connections"
	if d.Claimed.Hooks == HooksHeard {
		s.none = "refusals"
	}
	open := d.openRefusals()
	granted := len(d.Observed.Refusals) - len(open)
	s.brief = text.Count(len(open), "refusal")
	switch {
	case len(open) > 0:
		s.Lead = say("The sandbox refused ", text.Count(len(open), "request"), ". Allow only what you expected.")
	case granted > 0:
		s.Lead = say(text.Count(granted, "request"), ", which you have allowed since.")
	}
	// What has no way to allow it, such as a key, is the more alarming.
	slices.SortStableFunc(open, func(a, b Refusal) int { return cmp.Compare(min(len(a.Allow), 1), min(len(b.Allow), 1)) })
	for _, r := range open {
		s.Items = append(s.Items, item{say(d.clock(r.Time), " ", r.line()), r.Allow})
	}
	for _, r := range d.Observed.Refusals {
		if r.Granted {
			s.add(d.clock(r.Time), " ", r.line())
		}
	}
	return s
}

func (r Refusal) line() line {
	verbs := map[string]string{string(record.Read): "read", string(record.Write): "write", string(record.Connect): "connect to"}
	verb := cmp.Or(verbs[r.Access], "use")
	if r.FromOutput {
		verb += "*"
	}
	l := say(verb, " ", code(shortHost(r.Target)))
	switch {
	case r.Granted:
		return say(l, ", allowed since")
	case r.Allow == "" && r.Reason != "":
		reason, _, _ := strings.Cut(r.Reason, denial.IfNeeded) // a line would cut that advice in half
		return say(l, ": ", span{reason, remark})
	}
	return l
}

func (d *Day) recordsSection() section {
	s := section{Topic: TopicRecords, Title: "Records", brief: "the records have gaps"}
	switch {
	case d.hooksFailed():
		s.brief = "the hooks were silent"
		s.Lead = say("The hooks were silent, so commands, claims, blocks and refused files are unknown. The sandbox held all the same.")
	case d.State == Killed:
		s.brief = "the run was killed"
		s.Lead = say("The run was killed, so its last step may be missing.")
	case d.Warnings != nil:
		s.Lead = say("Some of the run was not recorded as it should be.")
	}
	if d.State == Killed {
		s.add("Protected files that it left changed are put back by the next ", code("crate agent"), " or ", code("crate run"), " here.")
	}
	for _, w := range d.Warnings {
		s.add(span{w, remark})
	}
	return s
}

func (l *Lines) size() int {
	if l == nil {
		return 0
	}
	return l.Added + l.Removed
}

func (l *Lines) add(more *Lines) {
	if more != nil {
		l.Added, l.Removed = l.Added+more.Added, l.Removed+more.Removed
	}
}

func (l *Lines) String() string {
	if l.size() == 0 {
		return ""
	}
	return strings.TrimSpace(strings.NewReplacer("+0 ", "", " -0", "").Replace(fmt.Sprintf("+%d -%d", l.Added, l.Removed)))
}

func (d *Day) filesSection() section {
	s := section{Title: "Files", Mood: neutral}
	if !d.Observed.Checkpoints {
		s.Lead = say("Unknown, without checkpoints.")
		return s
	}
	var total Lines
	counted := true
	for i, f := range d.Observed.Files {
		counted = counted && d.diffs[i].why != tooMuch
		total.add(f.Lines)
	}
	s.Lead = say("None changed")
	if d.Observed.Files != nil {
		s.Lead = say(summary.Totals(summary.Count(checkpoint.Files(d.changes))))
	}
	if counted && total.size() > 0 {
		s.Lead = say(s.Lead, " (lines: ", total.String(), ")")
	}
	s.Lead = say(s.Lead, ".")
	if after := d.Observed.ChangedAfter; after != nil {
		s.Lead = say(s.Lead, " Changed after its last step: ", some(after, 2), ".")
	}
	files := slices.Clone(d.Observed.Files)
	slices.SortStableFunc(files, func(a, b File) int { return cmp.Compare(b.Lines.size(), a.Lines.size()) })
	for _, f := range files {
		s.add(fmt.Sprintf("%-9s", f.Change), code(f.Path), strings.TrimRight(" "+f.Lines.String(), " "))
	}
	return s
}

func (d *Day) stepsSection() section {
	s := section{Title: "Steps", Mood: neutral}
	steps := d.Observed.Steps
	if steps == nil {
		return s
	}
	s.Lead = say(text.Count(len(steps), "step"), " changed the workspace")
	if d.Claimed.Hooks == HooksHeard {
		s.Claimed, s.Lead = true, say(s.Lead, ", in ", text.Count(d.Claimed.Calls, "tool call"))
	}
	s.Lead = say(s.Lead, ".")
	unheard := 0
	for _, step := range slices.Backward(steps) {
		s.add(d.clock(step.Time), " step ", step.Step, " ", code(step.Label))
		if !step.ByHook {
			unheard++
		}
	}
	if unheard > 0 && d.Claimed.Hooks == HooksHeard {
		s.Lead = say(s.Lead, " No hook told of ", unheard, " of them.")
	}
	return s
}
