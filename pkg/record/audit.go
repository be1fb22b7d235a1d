package record

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"example.com/crate/internal/crate/state"
	"example.com/crate/internal/document"
)

// AuditSchema names this version of audit.ndjson's lines.
const AuditSchema = "audit.v1"

const (
	// maxRepeatable bounds the events that a command can cause at will.
	maxRepeatable = 32 << 20
	// maxLine is above what the kernel takes as a command line, escaped.
	maxLine = 64 << 20
)

// A trail is audit.ndjson, open for appending. A run with --out has two.
type trail struct {
	mu      sync.Mutex
	files   []*os.File
	written int
	claimed int
	dropped int
	err     error
}

// Audit appends e to audit.ndjson. It is safe for concurrent use. A failure to
// write is reported by Finish or Close.
func (r *Run) Audit(e Event) {
	t := &r.trail
	t.mu.Lock()
	defer t.mu.Unlock()
	// What hooks claim is counted apart, so that it cannot crowd out what is observed.
	written := &t.written
	if claimed(e) {
		written = &t.claimed
	}
	if (claimed(e) || repeatable(e)) && *written > maxRepeatable {
		t.dropped++
		return
	}
	var line bytes.Buffer
	if t.err != nil {
		line.WriteByte('\n') // the last line may have been cut short
	}
	fmt.Fprintf(&line, `{"schema":%q,"time":%q,"run":%q,"event":%q`,
		AuditSchema, time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), r.ID, e.event())
	head := line.Len()
	enc := json.NewEncoder(&line)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(e); err != nil {
		t.err = cmp.Or(t.err, err)
		return
	}
	// The event's own keys carry on the object that the head opened.
	if line.Bytes()[head+1] == '}' {
		line.Truncate(head)
		line.WriteString("}\n")
	} else {
		line.Bytes()[head] = ','
	}
	*written += line.Len()
	if len(t.files) == 0 {
		t.err = cmp.Or(t.err, fmt.Errorf("%s is not open for writing", AuditFile))
	}
	for _, f := range t.files {
		_, err := f.Write(line.Bytes())
		t.err = cmp.Or(t.err, err)
	}
}

// repeatable reports whether a command can cause e at will. What changed
// something on another machine is never dropped, so a flood cannot hide it.
func repeatable(e Event) bool {
	switch e := e.(type) {
	case Denial, NetworkDecision:
		return true
	case CredentialUse:
		return !e.Allowed || e.Action == UseRequest || e.Action == UseFetch
	}
	return false
}

func claimed(e Event) bool {
	switch e.(type) {
	case ToolCall, GuardNote, TurnEnded:
		return true
	}
	return false
}

// status gives the number of dropped events and the first failure, once.
func (t *trail) status() (dropped int, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	err, t.err = t.err, nil
	return t.dropped, err
}

// Started reads the event that opens the run's trail.
func (r *Run) Started() (*RunStarted, error) {
	_, started, err := readOpening(r.State)
	return started, err
}

func readOpening(dir string) (id string, started *RunStarted, err error) {
	f, err := state.Open(filepath.Join(dir, AuditFile), os.O_RDONLY)
	if err != nil {
		return "", nil, err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	lines.Buffer(nil, maxLine)
	if !lines.Scan() {
		return "", nil, fmt.Errorf("%s: %w", f.Name(), cmp.Or(lines.Err(), errors.New("it is empty")))
	}
	var line struct {
		Schema string `json:"schema"`
		Run    string `json:"run"`
		RunStarted
	}
	if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
		return "", nil, fmt.Errorf("%s: %w", f.Name(), err)
	}
	if err := document.CheckSchema(line.Schema, AuditSchema); err != nil {
		return "", nil, fmt.Errorf("%s: %w", f.Name(), err)
	}
	return line.Run, &line.RunStarted, nil
}
