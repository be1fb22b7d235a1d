package transcript

import (
	"cmp"
	"strings"
)

func (d *decoder) claude(r *row) {
	switch r.kind {
	case "assistant":
		d.claudeAssistant(r)
	case "user":
		d.claudeUser(r)
	case "queue-operation":
		d.claudeNotification(r.content.str())
	case "attachment":
		if r.attachment.get("type").str() != "queued_command" {
			return
		}
		// What the user types in mid-turn arrives this way too.
		if text := r.attachment.get("prompt").text(); !d.claudeNotification(text) && r.attachment.get("origin") == "" {
			d.say(Prompt, text)
		}
	}
}

// A block is one part of a message's content.
type block struct {
	kind, id, name, text string
	input, content       value
	failed               bool
}

func blockOf(v value) (b block) {
	for key, v := range v.fields() {
		switch key {
		case "type":
			b.kind = v.str()
		case "id", "tool_use_id":
			b.id = v.str()
		case "name":
			b.name = v.str()
		case "text":
			b.text = v.str()
		case "input":
			b.input = v
		case "content":
			b.content = v
		case "is_error":
			b.failed = v.bool()
		}
	}
	return b
}

func (d *decoder) claudeAssistant(r *row) {
	content := r.message.get("content")
	if !content.is('[') {
		d.say(Say, content.str())
		return
	}
	for v := range content.items() {
		switch b := blockOf(v); b.kind {
		case "text":
			d.say(Say, b.text)
		case "tool_use":
			s := Step{ID: b.id, Tool: b.name, Input: string(b.input), Cwd: r.cwd}
			switch b.name {
			case "Bash", "Monitor":
				s.Command = b.input.get("command").str()
			case "Write", "Edit", "MultiEdit":
				s.Paths = []string{b.input.get("file_path").str()}
			case "NotebookEdit":
				s.Paths = []string{b.input.get("notebook_path").str()}
			case "Agent", "Task":
				d.reader.findClaudeSession(r.session)
			}
			d.call(s)
		}
	}
}

func (d *decoder) claudeUser(r *row) {
	content := r.message.get("content")
	text := content.str()
	if content.is('[') {
		results := false
		for v := range content.items() {
			switch b := blockOf(v); b.kind {
			case "text":
				text = strings.TrimPrefix(text+"\n"+b.text, "\n")
			case "tool_result":
				results = true
				d.claudeResult(r, b)
			}
		}
		if results {
			return
		}
	}
	feedback, isFeedback := strings.CutPrefix(text, "Stop hook feedback:")
	switch {
	case isFeedback:
		d.say(Feedback, strings.TrimSpace(feedback))
	case d.claudeNotification(text), r.origin.get("kind").str() == "task-notification":
		d.emit(Step{Kind: Notice})
	case !r.meta && !hasAnyPrefix(text, "<local-command-", "<bash-std", "<system-reminder>"):
		d.say(Prompt, text)
	}
}

func (d *decoder) claudeResult(r *row, b block) {
	s, ok := d.answer(b.id)
	if !ok || r.denial != "" {
		return
	}
	s.output = b.content
	switch {
	case b.failed:
		text := b.content.text()
		if hasAnyPrefix(text, "PreToolUse:", "<tool_use_error>", "The user doesn't want", "Permission to use") {
			return
		}
		firstLine, _, _ := strings.Cut(text, "\n")
		code, _ := numberAfter(firstLine, "Exit code ")
		s.Exit, s.Paths = cmp.Or(code, 1), nil
		s.unwrap = withoutExitLine
	case s.Command != "":
		d.claudeCommand(&s, r.result)
	case s.Tool == "TaskOutput":
		d.claudeTaskOutput(b.content.text())
	}
	d.emit(s)
}

// claudeCommand reads the signs that a command is not what "no error"
// suggests. A subagent's rows have no details, so the text is read too.
func (d *decoder) claudeCommand(s *Step, details value) {
	task := ""
	if raw := string(s.output); strings.HasPrefix(raw, `"Command running in background with ID: `) {
		task = between(raw, "ID: ", ".")
	} else if details == "" && strings.Contains(raw, "moved to the background (ID: ") {
		task = between(raw, "moved to the background (ID: ", ")")
	} else if strings.HasPrefix(raw, `"<persisted-output>`) {
		s.outputFile = between(s.output.str(), "saved to: ", "\n")
	}
	for key, v := range details.fields() {
		switch {
		case key == "backgroundTaskId":
			task = v.str()
		case key == "persistedOutputPath" && v.is('"'):
			s.outputFile, s.output = v.str(), cmp.Or(details.get("stdout"), s.output)
		case key == "interrupted" && v.bool():
			s.Exit = 130
		}
	}
	if task != "" || s.Tool == "Monitor" || value(s.Input).get("run_in_background").bool() {
		s.output = ""
		ended := *s
		ended.Text = task
		d.background[s.ID] = ended
		s.Running = true
	}
}

func withoutExitLine(out string) string {
	if strings.HasPrefix(out, "Exit code ") {
		_, out, _ = strings.Cut(out, "\n")
	}
	return out
}

// claudeNotification reports whether text is the client's word on a
// background task, and ends the command that it names.
func (d *decoder) claudeNotification(text string) bool {
	if !strings.HasPrefix(text, "<task-notification>") {
		return false
	}
	code, _ := numberAfter(between(text, "<summary>", "</summary>"), "exit code ")
	d.claudeEnded(between(text, "<tool-use-id>", "<"), between(text, "<task-id>", "<"),
		between(text, "<status>", "<"), code, between(text, "<output-file>", "<"), "")
	return true
}

// claudeTaskOutput ends a background command that the agent waited for, which
// then gets no notification.
func (d *decoder) claudeTaskOutput(text string) {
	head, output, _ := strings.Cut(text, "<output>")
	code, _ := numberAfter(head, "<exit_code>")
	d.claudeEnded("", between(head, "<task_id>", "<"), between(head, "<status>", "<"), code, "", output)
}

func (d *decoder) claudeEnded(id, task, status string, code int, file, output string) {
	if status != "completed" && status != "failed" && status != "killed" && status != "stopped" {
		return
	}
	s, ok := d.background[id]
	if id == "" && task != "" {
		for _, waiting := range d.background {
			if waiting.Text == task {
				s, ok = waiting, true
			}
		}
	}
	if !ok {
		return
	}
	delete(d.background, s.ID)
	if s.Exit = code; status != "completed" {
		s.Exit = cmp.Or(code, 1)
	}
	s.Text, s.outputFile, s.decoded = "", file, output
	d.emit(s)
}
