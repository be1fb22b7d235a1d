package transcript

import (
	"errors"
	"hash/maphash"
	"io"
	"strings"
	"time"
)

// maxWaiting bounds the memory held by calls whose results never come.
const maxWaiting = 8 << 20

// A decoder turns the rows of one file into steps. Each row tells which
// client wrote it, so decoding can begin at any line.
type decoder struct {
	reader   *Reader
	lines    *lines
	closer   io.Closer
	subagent bool
	// now is the latest time seen, for ordering rows that have none.
	now time.Time

	ahead *readAhead
	row   row
	queue []Step
	read  int // how much of queue has been handed out

	rowSize     int
	waiting     map[string]Step
	waitingSize int
	background  map[string]Step

	cwd     string // Codex gives it once a turn
	lastRow string // Gemini writes a row again as it changes
	calls   int    // Cursor gives them no id
	seen    map[uint64]uint64
	seed    maphash.Seed
}

func (r *Reader) newDecoder(in io.Reader, closer io.Closer, subagent bool) *decoder {
	return &decoder{
		reader: r, lines: newLines(in), closer: closer, subagent: subagent,
		waiting: map[string]Step{}, background: map[string]Step{},
		seen: map[uint64]uint64{}, seed: maphash.MakeSeed(),
	}
}

// peek returns the next step, or nil at the end.
func (d *decoder) peek() *Step {
	for d.read == len(d.queue) {
		if d.lines == nil {
			return nil
		}
		clear(d.queue)
		d.queue, d.read = d.queue[:0], 0
		line, err := d.nextRow()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				d.reader.err = err
			}
			d.reader.skipped = d.reader.skipped || d.lines.skipped
			d.close()
			return nil
		}
		d.reader.rows++
		d.reader.held += len(line)
		d.decode(line)
	}
	return &d.queue[d.read]
}

// nextRow begins to read ahead once the transcript has proved long.
func (d *decoder) nextRow() (string, error) {
	const long = 2000 // rows
	if d.ahead == nil && !d.subagent && d.reader.rows > long {
		d.ahead = newReadAhead(d.lines)
	}
	if d.ahead != nil {
		return d.ahead.next()
	}
	line, err := d.lines.next()
	return string(line), err
}

func (d *decoder) close() {
	if d.ahead != nil {
		close(d.ahead.quit)
	}
	if d.closer != nil {
		_ = d.closer.Close() // only read
	}
	d.lines, d.ahead, d.closer = nil, nil, nil
}

// A row holds the fields that any client's steps are made from.
type row struct {
	kind, role, id, cwd, session, denial                        string
	meta, sidechain, agent, hasMessage                          bool
	time, payload, data, content, toolCalls, attachment, origin value
	// Claude Code's message is text or blocks.
	text    value
	blocks  []block
	details details
}

// field reads one of a row's fields, for walk.
func (r *row) field(key string, rest value) int {
	switch {
	case key == "$set":
		r.kind = key
		return len(rest)
	case key == "message" && rest.is('{'):
		r.hasMessage = true
		return rest.walk(r.messageField)
	case key == "toolUseResult" && rest.is('{'):
		return rest.walk(r.details.field)
	}
	v := rest.first()
	switch key {
	case "type":
		r.kind = v.str()
		if !r.known() {
			return len(rest)
		}
	case "role":
		r.role = v.str()
	case "data":
		r.data = v
	case "agentId":
		r.agent = true
	case "id":
		r.id = v.str()
	case "cwd":
		r.cwd = v.str()
	case "sessionId":
		r.session = v.str()
	case "toolDenialKind":
		r.denial = v.str()
	case "isMeta", "isCompactSummary":
		r.meta = r.meta || v.bool()
	case "isSidechain":
		r.sidechain = v.bool()
	case "timestamp":
		r.time = v
	case "payload":
		r.payload = v
	case "content":
		r.content = v
	case "toolCalls":
		r.toolCalls = v
	case "attachment":
		r.attachment = v
	case "origin":
		r.origin = v
	}
	return len(v)
}

func (r *row) known() bool {
	switch r.kind {
	case "user", "assistant", "attachment", "queue-operation", "gemini", "event_msg", "response_item", "session_meta", "turn_context",
		"session.start", "session.resume", "user.message", "assistant.message", "tool.execution_start", "tool.execution_complete", "system.notification":
		return true
	case "":
		return r.role != "" && r.hasMessage
	}
	return false
}

func (d *decoder) decode(line string) {
	r := &d.row
	*r = row{blocks: r.blocks[:0]}
	value(line).walk(r.field)
	if !r.known() {
		return
	}
	if t := timeOf(r.time); !t.IsZero() {
		d.now = t
	}
	d.rowSize = len(line)
	switch {
	case r.kind == "":
		d.cursor(r)
	case strings.Contains(r.kind, "."):
		first := len(d.queue)
		d.copilot(r)
		for i := first; r.agent && i < len(d.queue); i++ {
			d.queue[i].Subagent = true
		}
	case r.payload != "":
		d.codex(r)
	case r.kind == "gemini", r.kind == "user" && !r.hasMessage:
		d.gemini(r)
	default:
		first := len(d.queue)
		d.claude(r)
		if main := d.reader; d == main.main && !main.partial && !main.begun && len(d.queue) > first {
			main.begun, main.ofSubagent = true, r.sidechain
		}
		// Early versions kept subagents in the parent's file.
		for i := first; r.sidechain && !d.reader.ofSubagent && i < len(d.queue); i++ {
			d.queue[i].Subagent = true
		}
	}
}

func (d *decoder) emit(s Step) {
	if s.Time.IsZero() {
		s.Time = d.now
	}
	s.Subagent = d.subagent
	d.queue = append(d.queue, s)
}

func (d *decoder) say(kind Kind, text string) {
	if text != "" {
		d.emit(Step{Kind: kind, Text: text})
	}
}

// call emits a call and keeps it until its result comes.
func (d *decoder) call(s Step) {
	s.Kind, s.Started = Call, d.now
	d.emit(s)
	d.waitingSize += d.rowSize
	if d.waitingSize > maxWaiting {
		clear(d.waiting)
		d.waitingSize = d.rowSize
	}
	s.Kind = Result
	d.waiting[s.ID] = s
}

// answer takes the call that a result belongs to.
func (d *decoder) answer(id string) (Step, bool) {
	s, ok := d.waiting[id]
	delete(d.waiting, id)
	if len(d.waiting) == 0 {
		d.waitingSize = 0
	}
	return s, ok
}
