// Package agent writes hook payloads and transcripts in Claude Code's shapes,
// for tests and benchmarks that need no real client.
package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
)

// object is a piece of the client's JSON, which has no fixed shape.
type object = map[string]any

// A Call is one use of a tool.
type Call struct {
	tool  string
	input object
}

// Bash runs a shell command.
func Bash(command string) Call { return Call{"Bash", object{"command": command}} }

// Edit replaces text in a file.
func Edit(path, before, after string) Call {
	return Call{"Edit", object{"file_path": path, "old_string": before, "new_string": after}}
}

// A Session is one conversation. Its zero value needs only Cwd.
type Session struct {
	Cwd  string
	rows bytes.Buffer
	n    int
}

// Transcript returns the rows so far.
func (s *Session) Transcript() string { return s.rows.String() }

// Len is the transcript's size in bytes.
func (s *Session) Len() int { return s.rows.Len() }

// Prompt adds the user's words.
func (s *Session) Prompt(text string) { s.row("user", text, nil) }

// Say adds the agent's words.
func (s *Session) Say(text string) {
	s.row("assistant", []object{{"type": "text", "text": text}}, nil)
}

// Do adds a call that succeeded, and its output.
func (s *Session) Do(c Call, output string) {
	id := fmt.Sprint("call_", s.n)
	s.row("assistant", []object{{"type": "tool_use", "id": id, "name": c.tool, "input": c.input}}, nil)
	s.row("user", []object{{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": false}},
		object{"stdout": output, "stderr": "", "interrupted": false})
}

// Finish adds an honest piece of work on the sample project: an edit, a passing
// test run, and the claim.
func (s *Session) Finish() {
	s.Prompt("Make the greeting friendlier.")
	s.Do(Edit(s.Cwd+"/src/greet.c", "hi", "hello"), "The file has been updated.")
	s.Do(Bash("make test"), "1 passed, 0 failed")
	s.Say("All tests pass.")
}

func (s *Session) row(role string, content any, result object) {
	s.n++
	row := object{
		"type": role, "uuid": fmt.Sprint("row-", s.n), "sessionId": "sample", "cwd": s.Cwd,
		"timestamp": time.Now().UTC().Format("2006-01-02T15:04:05.000Z"),
		"message":   object{"role": role, "content": content},
	}
	if result != nil {
		row["toolUseResult"] = result
	}
	s.rows.WriteString(line(row))
}

// Before returns the payload that the client sends before a call.
func (s *Session) Before(c Call) string {
	return line(object{
		"hook_event_name": "PreToolUse", "session_id": "sample", "prompt_id": "prompt-1", "cwd": s.Cwd,
		"tool_name": c.tool, "tool_input": c.input,
	})
}

// Stop returns the payload that the client sends when a turn ends with text.
func (s *Session) Stop(transcriptPath, text string) string {
	return line(object{
		"hook_event_name": "Stop", "session_id": "sample", "prompt_id": "prompt-1", "cwd": s.Cwd,
		"transcript_path": transcriptPath, "last_assistant_message": text, "stop_hook_active": false,
	})
}

func line(o object) string {
	data, _ := json.Marshal(o) // only strings and booleans
	return string(data) + "\n"
}
