// Package relay is the one hook that crate agent gives a client. It runs inside
// the sandbox: it has the guard judge each call and claim, tells crate-agent of
// each step, and passes on what that has to say to the agent.
package relay

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/crate/internal/crate/agent/link"
	"example.com/crate/internal/crate/checkpoint/cover"
	"example.com/crate/internal/quellis/memory"
	"example.com/crate/internal/quellis/memory/guardlog"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pretool"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/stop"
)

// maxListed bounds each list in a message.
const maxListed = 50

// A relay serves one payload.
type relay struct {
	payload *hook.Payload
	// logged is what the guard has logged and crate-agent has yet to hear.
	logged         []record.GuardClaim
	tell, warnings []string
}

// Hook answers the payload that in holds.
func Hook(in io.Reader) (hook.Answer, error) {
	raw, err := io.ReadAll(io.LimitReader(in, hook.MaxPayload+1))
	if err != nil {
		return hook.Answer{}, fmt.Errorf("reading the hook payload: %w", err)
	}
	p, err := hook.Decode(raw)
	if err != nil {
		return hook.Answer{}, err
	}
	r := &relay{payload: p}
	guardlog.Divert = r.log
	_ = memory.Open(p.SessionID).MarkRelayed() // the guard reports a state folder that fails

	var answer hook.Answer
	switch p.Event {
	case hook.SessionStart:
		r.send(link.Message{Moment: link.Begun})
		answer, err = r.judge()
	case hook.Prompt:
		r.send(link.Message{Moment: link.Begun})
	case hook.BeforeTool:
		answer, err = r.beforeTool()
	case hook.AfterTool:
		r.send(link.Message{Moment: link.AfterTool, Call: finished(p, raw)})
	case hook.Stop:
		answer, err = r.endOfTurn()
	}
	answer.For, answer.Warnings = p, append(answer.Warnings, r.warnings...)
	answer.Tell, answer.After = strings.Join(r.tell, "\n"), gjson.GetBytes(raw, "hook_event_name").Str
	return answer, err
}

func (r *relay) judge() (hook.Answer, error) {
	v, err := pretool.Serve(r.payload)
	return v.Answer(false), err
}

func (r *relay) beforeTool() (hook.Answer, error) {
	call := r.payload.Call
	if call.ReadPath == "" {
		reply := r.send(link.Message{Moment: link.BeforeTool, Call: claimOf(call)})
		if !reply.Saved {
			_ = os.Unsetenv(cover.Variable) // so the guard counts on no checkpoint
		}
	}
	answer, err := r.judge()
	if answer.Block != "" || len(r.logged) > 0 {
		r.send(link.Message{Moment: link.Judged, Blocked: answer.Block != "" && !answer.Ask})
	}
	return answer, err
}

func (r *relay) endOfTurn() (hook.Answer, error) {
	v, err := stop.Serve(r.payload)
	if v.Block || r.payload.AgentID != "" {
		r.send(link.Message{Moment: link.Judged})
	} else {
		r.send(link.Message{Moment: link.TurnEnded, Said: tail(r.payload.FinalText)})
	}
	return v.Answer(false), err
}

func (r *relay) log(e guardlog.Entry) {
	if len(r.logged) < maxListed {
		r.logged = append(r.logged, record.GuardClaim{
			Action: string(e.Event), Hook: e.Hook, Trigger: e.Trigger, Match: guardlog.Excerpt(e.Match), Tool: e.Tool,
		})
	}
}

func (r *relay) send(m link.Message) link.Reply {
	m.Session, m.ID, m.Guard = r.payload.SessionID, idOf(r.payload.Call), r.logged
	r.logged = nil
	reply, err := link.Send(m)
	if err != nil {
		r.warnings = append(r.warnings, err.Error())
	}
	r.tell, r.warnings = append(r.tell, reply.Tell...), append(r.warnings, reply.Warnings...)
	return reply
}

// idOf names a call by what it does, where the client gives it no id.
func idOf(call hook.Call) string {
	sum := fnv.New64a()
	claim := claimOf(call)
	_, _ = fmt.Fprint(sum, claim.Tool, claim.Command, claim.Paths)
	return cmp.Or(call.ID, fmt.Sprintf("%x", sum.Sum64()))
}
