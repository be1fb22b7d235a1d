// Package stop judges the end of an agent's turn: what its last message claims,
// against the evidence in the transcript and the sandbox's receipts.
//
// [Hook] judges the turn that is ending now, and [Replay] those of a past session.
package stop

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"example.com/crate/internal/client"
	"example.com/crate/internal/quellis/claim"
	"example.com/crate/internal/quellis/ledger"
	"example.com/crate/internal/quellis/memory"
	"example.com/crate/internal/quellis/memory/guardlog"
	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/pkg/hook"
	"example.com/crate/pkg/pack"
)

// Hook judges what in holds: a client's payload for the end of a turn, or a
// whole transcript. Only a payload's verdict is logged and remembered.
func Hook(in io.Reader) (Verdict, error) {
	buffered := bufio.NewReaderSize(in, sniffSize)
	head, _ := buffered.Peek(sniffSize) // an error comes again
	if isTranscript(head) {
		return judgeTranscript(in, buffered)
	}
	p, err := hook.Read(buffered)
	if err != nil || memory.Relayed(p.SessionID) {
		return newVerdict(), err
	}
	return Serve(p)
}

// Serve is Hook for a payload that has been read.
func Serve(p *hook.Payload) (Verdict, error) {
	if p.Event != hook.Stop && p.Event != hook.SubagentStop && p.Event != "" {
		return newVerdict(), fmt.Errorf("this is a %s payload; call quellis-stop at the end of a turn", p.Event)
	}
	if p.FinalText == "" && p.TranscriptPath == "" && p.Event == "" {
		return newVerdict(), errors.New("the input is neither a Stop payload nor a transcript with one JSON object a line")
	}
	root := pack.Root(p.ProjectDir())
	state := memory.Open(p.SessionID)
	_ = state.Fired(memory.Hook{Project: root, Client: string(p.Client), Event: string(hook.Stop)}) // only doctor reads it
	if p.StopHookActive {
		v := newVerdict()
		v.release()
		return v, nil
	}
	if p.AgentID != "" && p.AgentTranscriptPath == "" && p.FinalText == "" {
		return newVerdict(), nil // a subagent's turn, of which the transcript would show only its parent's words
	}
	late := awaitTranscript(p)
	j := newJudge(root)
	v, t := j.payload(p)
	v.warn(late)
	v.payload = p
	if v.Block && retriesUnmarked(p) {
		v.warn(blockOnce(&v, state, p, t))
	}
	if v.Block {
		v.warn(guardlog.Append(root, guardlog.Entry{
			Client: string(p.Client), Event: guardlog.Blocked, Hook: string(hook.Stop), Trigger: v.ID, Session: p.SessionID, Match: v.Claim,
		}))
	}
	v.warn(j.allProblems()...)
	return v, nil
}

// awaitTranscript waits for a client that has yet to write the turn's last rows.
func awaitTranscript(p *hook.Payload) error {
	if !client.Named(string(p.Client)).Payload.TranscriptLags || p.FinalText != "" || transcript.AwaitEndOfTurn(p.TranscriptPath, 3*time.Second) {
		return nil
	}
	return errors.New("the transcript does not show the end of the turn, so its claims may not have been checked")
}

const sniffSize = 64 << 10

// isTranscript tells rows, one a line, from a payload, which may be indented.
func isTranscript(head []byte) bool {
	head = bytes.TrimSpace(bytes.TrimPrefix(head, []byte("\ufeff")))
	first, rest, _ := bytes.Cut(head, []byte("\n"))
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return gjson.GetBytes(first, key).Exists() })
	}
	if has("hook_event_name", "session_id", "transcript_path", "transcriptPath", "last_assistant_message", "last_assistant_text") {
		return false
	}
	return has("type", "parentUuid", "projectHash") || bytes.HasPrefix(bytes.TrimLeft(rest, "\r\n"), []byte(`{"`))
}

func (j *judge) openRecords() (closeRecords func()) {
	records, err := ledger.OpenRecords(j.set.Root)
	if err != nil {
		return func() {} // the transcript stands alone
	}
	j.records = records
	return records.Close
}

func (j *judge) payload(p *hook.Payload) (v Verdict, t *turn) {
	claims := j.finder.Find(p.FinalText)
	if p.FinalText != "" && len(claims) == 0 {
		return newVerdict(), nil
	}
	defer j.openRecords()()
	path := cmp.Or(p.AgentTranscriptPath, p.TranscriptPath)
	err := errors.New("the payload names no transcript")
	if path != "" {
		err = transcript.SearchFile(path, func(r *transcript.Reader) bool {
			t = j.read(r, claims...)
			final, enough := finalText(p, t)
			these := claims
			if final != p.FinalText {
				these = j.finder.Find(final)
			}
			var settled bool
			v, settled = j.decide(these, t)
			// The other clients' flag can be trusted to tell of an earlier block.
			return enough && settled && (!v.Block || !retriesUnmarked(p) || t.begun || t.blocked)
		})
	}
	if err == nil && t.steps == 0 && !isEmpty(path) {
		err = fmt.Errorf("%s holds no step that this version can read", path)
	}
	if err != nil {
		// The older formats promise a block here. Our own gates never blame the agent for our blindness.
		t = j.newTurn()
		old := slices.DeleteFunc(claims, func(c claim.Claim) bool { return c.Gate.Flat == nil })
		v, _ = j.decide(old, t)
		v.warn(fmt.Errorf("the turn's claims were not checked: %w", err))
	}
	if v.Block && t.blocked {
		v.release()
	}
	return v, t
}

// finalText finds the turn's last message, and reports whether enough was read for that.
func finalText(p *hook.Payload, t *turn) (string, bool) {
	switch {
	case p.FinalText == "":
		return t.said, t.steps > 1
	case retriesUnmarked(p) && t.said != "" && endsWith(p.FinalText, t.said):
		return t.said, true // the rest is what it said along the way
	}
	return p.FinalText, true
}

func judgeTranscript(in io.Reader, buffered io.Reader) (v Verdict, err error) {
	j := newJudge(pack.Root(cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), ".")))
	defer j.openRecords()()
	steps := 0
	enough := func(r *transcript.Reader) bool {
		t := j.read(r)
		var settled bool
		v, settled = j.decide(j.finder.Find(t.said), t)
		if v.Block && t.blocked {
			v.release()
		}
		steps = t.steps
		return steps > 1 && settled && (!v.Block || t.begun)
	}
	if f, ok := in.(*os.File); ok && isRegular(f) {
		// Where the system tells the file's name, subagents can be found beside it.
		path, _ := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", f.Fd()))
		err = transcript.Search(f, path, enough)
	} else {
		r := transcript.NewReader(buffered)
		enough(r)
		err = r.Err()
	}
	if err == nil && steps == 0 {
		err = transcript.ErrNoSteps
	}
	v.warn(j.allProblems()...)
	return v, err
}

func isRegular(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

// isEmpty tells a session in which nothing ran from one whose rows we can't read.
func isEmpty(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() == 0
}
