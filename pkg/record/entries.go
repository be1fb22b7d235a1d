package record

import (
	"bufio"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"time"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/document"
)

// An Entry is one line of audit.ndjson. Event is a value such as ToolCall, never a pointer.
type Entry struct {
	Time  time.Time
	Event Event
}

// Entries yields the trail, also of a run that is going or was killed. It passes
// over a line that was cut short and an event that this version does not know.
// An error is the last thing yielded.
func (r *Run) Entries() iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		f, err := state.Open(filepath.Join(r.State, AuditFile), os.O_RDONLY)
		if err != nil {
			yield(Entry{}, fmt.Errorf("run %s: %w", r.ID, err))
			return
		}
		defer f.Close()
		lines := bufio.NewScanner(f)
		lines.Buffer(nil, maxLine)
		for err == nil && lines.Scan() {
			var entry Entry
			entry, err = decodeEntry(lines.Bytes())
			if entry.Event != nil && !yield(entry, nil) {
				return
			}
		}
		if err == nil {
			err = lines.Err()
		}
		if err != nil {
			yield(Entry{}, fmt.Errorf("%s: %w", f.Name(), err))
		}
	}
}

// decodeEntry gives no Event for a line to pass over.
func decodeEntry(line []byte) (Entry, error) {
	var head struct {
		Schema string    `json:"schema"`
		Time   time.Time `json:"time"`
		Event  string    `json:"event"`
	}
	if whole := json.Unmarshal(line, &head) == nil; !whole {
		return Entry{}, nil
	}
	if err := document.CheckSchema(head.Schema, AuditSchema); err != nil {
		return Entry{}, err
	}
	return Entry{Time: head.Time, Event: decodeEvent(head.Event, line)}, nil
}

func decodeEvent(name string, line []byte) Event {
	for _, decode := range decoders {
		if e := decode(name, line); e != nil {
			return e
		}
	}
	return nil
}

var decoders = []func(name string, line []byte) Event{
	as[ToolCall], as[NetworkDecision], as[CredentialUse], as[Denial], as[Checkpoint], as[GuardNote], as[TurnEnded],
	as[RunStarted], as[EnvScrubbed], as[ReplicaMade], as[AgentStarted], as[SandboxApplied], as[ProcessStarted], as[Granted],
	as[Warning], as[LimitHit], as[ProcessesEnded], as[PutBack], as[RunEnded], as[Applied], as[Undone], as[Restored],
}

// as decodes line if name is that of E.
func as[E Event](name string, line []byte) Event {
	var e E
	if e.event() != name || json.Unmarshal(line, &e) != nil {
		return nil
	}
	return e
}
