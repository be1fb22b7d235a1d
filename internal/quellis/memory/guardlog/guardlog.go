// Package guardlog records each block and suppression, one JSON line apiece.
//
// A project with a .quellis folder keeps its own log there. Every other project
// shares one in the user's state folder, so that nothing is created in it.
package guardlog

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"example.com/crate/internal/quellis/memory"
)

// Schema names this version of a line.
const Schema = "log.v1"

// An Entry is one line of the log. Its keys are in sorted order.
type Entry struct {
	// Client is the name that quellis init --client takes.
	Client string `json:"client,omitempty"`
	Event  Event  `json:"event_type"`
	Branch string `json:"git_branch"`
	// Hook is PreToolUse, PostToolUse or Stop, whatever the client calls it.
	Hook string `json:"hook"`
	// Match is the command, path or claim that met the trigger.
	Match   string `json:"match_text"`
	Project string `json:"project,omitempty"`
	Schema  string `json:"schema_version"`
	Session string `json:"session_id"`
	// Timestamp is RFC 3339 in UTC, with milliseconds.
	Timestamp    string `json:"timestamp"`
	Tool         string `json:"tool,omitempty"`
	Trigger      string `json:"trigger_id"`
	UserResponse string `json:"user_response"`
}

// An Event is what the guard did.
type Event string

// The events.
const (
	Blocked    Event = "fire"
	Suppressed Event = "suppressed_compliant" // the trigger matched and its convention was met
	Unchecked  Event = "unchecked"            // the look at what a command deletes failed, and the call went on
)

// Append adds e to the log of the project at root. The caller sets Client,
// Event, Hook, Match, Session, Tool and Trigger; Match is redacted and cut here.
func Append(root string, e Entry) error {
	if e.Session == memory.Canary {
		return nil
	}
	if Divert != nil {
		Divert(e)
		return nil
	}
	return write(root, e, projectDir)
}

// Divert gets the entries in place of the log, if it is set. It is for a hook inside a sandbox.
var Divert func(Entry)

// AppendShared is Append for one who must not write in the project.
func AppendShared(root string, e Entry) error {
	return write(root, e, func(string) (*os.File, error) { return nil, os.ErrNotExist })
}

func write(root string, e Entry, ownDir func(root string) (*os.File, error)) error {
	e.Schema, e.UserResponse = Schema, "unknown"
	e.Timestamp = time.Now().UTC().Format("2006-01-02T15:04:05.000Z")
	e.Branch, e.Match = branch(root), Excerpt(e.Match)

	dir, err := ownDir(root)
	if err != nil {
		e.Project = root
		dir, err = sharedDir(true)
	}
	if err == nil {
		defer dir.Close()
		line, _ := json.Marshal(e) // strings always encode
		err = appendLine(dir, append(line, '\n'))
	}
	if err != nil {
		return fmt.Errorf("cannot write the log: %w", err)
	}
	return nil
}
