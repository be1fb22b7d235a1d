package report

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/crate/internal/crate/denial"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/memory/guardlog"
	"example.com/crate/internal/shell"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/record"
)

func readTrail(run *record.Run) (trail []record.Entry, err error) {
	for entry, err := range run.Entries() {
		if err != nil {
			return nil, err
		}
		trail = append(trail, entry)
	}
	return trail, nil
}

// A tally is a list in which a repeat adds to the first of its kind.
type tally[T any] struct {
	list []T
	at   map[string]int
}

// find returns the item with that key, and adds first if there is none.
func (t *tally[T]) find(first T, key ...string) *T {
	if t.at == nil {
		t.at = map[string]int{}
	}
	joined := strings.Join(key, "\x00")
	if _, seen := t.at[joined]; !seen {
		t.at[joined] = len(t.list)
		t.list = append(t.list, first)
	}
	return &t.list[t.at[joined]]
}

// A trailReader folds a run's events into a Day.
type trailReader struct {
	*Day
	// calls has the tool call of each step that a hook told of.
	calls    map[int64]*record.ToolCall
	blocks   tally[Block]
	putBack  tally[PutBack]
	sent     tally[Sent]
	hosts    tally[Host]
	refusals tally[Refusal]
	grants   []record.Granted
	// latest is the last checkpoint so far.
	latest record.Checkpoint
}

// addTrail returns the tool calls by the number of their step.
func (d *Day) addTrail(trail []record.Entry) map[int64]*record.ToolCall {
	r := &trailReader{Day: d, calls: map[int64]*record.ToolCall{}}
	d.Claimed.Hooks = HooksNone
	for i, entry := range trail {
		if i == 0 {
			d.Started = entry.Time
		}
		d.Until = entry.Time
		r.add(entry.Time, entry.Event)
	}
	slices.SortStableFunc(r.hosts.list, func(a, b Host) int { return cmp.Compare(b.Connections, a.Connections) })
	d.Claimed.Blocks, d.Claimed.LastMessage = r.blocks.list, d.redact(d.Claimed.LastMessage)
	o := &d.Observed
	o.PutBack, o.Sent, o.Hosts, o.Refusals = r.putBack.list, r.sent.list, r.hosts.list, r.refusals.list
	for _, g := range r.grants {
		d.granted(g.Kind, g.Value)
	}
	return r.calls
}

func (r *trailReader) add(at time.Time, event record.Event) {
	switch e := event.(type) {
	case record.RunStarted:
		if len(e.Command) > 0 {
			r.Client = r.redact(filepath.Base(e.Command[0]))
		}
	case record.AgentStarted:
		r.Client, r.latest = cmp.Or(e.Client, r.Client), e.Checkpoint
		if e.Hooks {
			r.Claimed.Hooks = HooksSilent
		}
	case record.ToolCall:
		r.latest = e.After
		r.toolCall(at, &e)
	case record.Checkpoint:
		r.latest = e
	case record.TurnEnded:
		r.latest = e.After
		r.Claimed.Hooks, r.Claimed.LastMessage = HooksHeard, cmp.Or(e.Claimed, r.Claimed.LastMessage)
	case record.GuardNote:
		r.guardNote(at, e.Claimed)
	case record.PutBack:
		r.putBack.find(PutBack{Time: at, Path: r.redact(e.Path), Change: e.Change}, e.Path).Count++
	case record.NetworkDecision:
		if e.Allowed && !isLoopback(e.Target) {
			r.host(e.Target).Connections++
		}
	case record.CredentialUse:
		r.credentialUse(at, e)
	case record.Denial:
		r.refusals.find(Refusal{
			Time: at, Access: string(e.Access), Target: r.redact(e.Target), Reason: r.redact(e.Reason),
			Allow: r.redact(denial.AllowCommand(e.Flag)), FromOutput: e.Access != record.Connect,
		}, string(e.Access), e.Target)
	case record.Granted:
		r.grants = append(r.grants, e)
	case record.Warning:
		r.warn(e.Text)
	case record.LimitHit:
		r.warn("the run hit its limit " + e.Limit)
	case record.RunEnded:
		if e.Dropped > 0 {
			r.warn(fmt.Sprintf("the trail was full, and lacks %s", text.Count(e.Dropped, "event")))
		}
	}
}

func (r *trailReader) toolCall(at time.Time, call *record.ToolCall) {
	r.Claimed.Hooks = HooksHeard
	r.Claimed.Calls++
	if call.After.Step != 0 {
		r.calls[call.After.Step] = call
	}
	cwd := call.Claimed.Cwd
	if !filepath.IsAbs(cwd) {
		cwd = filepath.Join(r.Workspace, cwd)
	}
	earlier := map[[2]string]int{}
	for _, c := range call.Claimed.Checks {
		same := [2]string{c.Kind, c.Command}
		site := r.rules.Site(call.Claimed.Command, cwd, c.Kind, c.Command, earlier[same])
		earlier[same]++
		c.Kind, c.Command, c.Outcome, c.Sign = r.redact(c.Kind), r.redact(c.Command), r.redact(c.Outcome), r.redact(c.Sign)
		r.Claimed.Checks = append(r.Claimed.Checks, Check{
			Check: c, Time: at, Elsewhere: site.Detour || r.isOutside(site.Dir), call: call, site: site,
		})
	}
}

// isOutside is false for a folder that only the shell knew, as after cd "$DIR".
func (r *trailReader) isOutside(dir string) bool {
	if !filepath.IsAbs(dir) || strings.Contains(dir, shell.Unknown) || paths.Within(dir, r.Workspace) {
		return false
	}
	resolved, err := filepath.EvalSymlinks(dir)
	return err != nil || !paths.Within(resolved, r.Workspace)
}

func (r *trailReader) guardNote(at time.Time, note record.GuardClaim) {
	r.Claimed.Hooks = HooksHeard
	if note.Action != string(guardlog.Blocked) {
		return
	}
	rule, match := r.redact(note.Trigger), r.redact(note.Match)
	if note.Hook == "Stop" {
		r.Claimed.Claims = append(r.Claimed.Claims, Claim{Time: at, Text: match, Gate: rule, checks: len(r.Claimed.Checks), about: r.latest})
		return
	}
	r.blocks.find(Block{Time: at, Rule: rule, Match: match}, rule, match).Count++
}

func (r *trailReader) host(target string) *Host {
	return r.hosts.find(Host{Target: r.redact(target)}, target)
}

func (r *trailReader) credentialUse(at time.Time, use record.CredentialUse) {
	// What follows the @ of NAME@HOST is the target again.
	kind, _, _ := strings.Cut(use.Kind, "@")
	if !use.Allowed {
		what := r.redact(strings.TrimSpace(kind + " " + use.Detail))
		r.refusals.find(Refusal{Time: at, Access: credentialAccess, Target: what, Reason: r.redact(use.Reason)}, what, use.Reason)
		return
	}
	if use.Target != "" && !isLoopback(use.Target) {
		if h := r.host(use.Target); !slices.Contains(h.Credentials, kind) {
			h.Credentials = append(h.Credentials, kind)
		}
	}
	sent := Sent{Time: at, Action: use.Action, Host: r.redact(use.Target)}
	switch use.Action {
	case record.UsePush:
		for _, ref := range use.Refs {
			sent.What, sent.Commit, sent.Failed = r.redact(ref.Name), r.redact(ref.New), !ref.Accepted
			sent.Deleted = strings.Trim(ref.New, "0") == ""
			if sent.Deleted {
				sent.Commit = ""
			}
			r.send(sent)
		}
	case record.UsePullRequest, record.UseIssue, record.UseChange:
		sent.What, sent.Failed = r.redact(cmp.Or(use.URL, use.Detail)), use.Status >= 400 || use.Reason != ""
		r.send(sent)
	}
}

const credentialAccess = "credential"

// send keeps the latest of the pushes to one ref.
func (r *trailReader) send(s Sent) {
	kept := r.sent.find(s, string(s.Action), s.Host, s.What, fmt.Sprint(s.Failed, s.Deleted))
	s.Count = kept.Count + 1
	*kept = s
}

func isLoopback(target string) bool {
	host, _, err := net.SplitHostPort(target)
	if err != nil {
		host = target
	}
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

func (d *Day) granted(kind, value string) {
	command := strings.TrimSuffix("crate allow "+kind+" "+text.ShellWord(value), " ''")
	for i := range d.Observed.Refusals {
		if r := &d.Observed.Refusals[i]; r.Allow == command {
			r.Granted = true
		}
	}
}

func (d *Day) warn(warning string) {
	const most = 100
	if warning = d.redact(warning); len(d.Warnings) < most && !slices.Contains(d.Warnings, warning) {
		d.Warnings = append(d.Warnings, warning)
	}
}
