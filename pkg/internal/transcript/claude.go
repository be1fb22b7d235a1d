package transcript

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"
)

func (d *decoder) claude(r *row) {
	switch r.kind {
	case "assistant":
		d.claudeAssistant(r)
	case "user":
		d.claudeUser(r)
	case "queue-operation":
		d.claudeNotification(r.content.Str)
	case "attachment":
		if r.attachment.Get("type").Str != "queued_command" {
			return
		}
		// What the user types in mid-turn arrives this way too.
		if text := textOf(r.attachment.Get("prompt")); !d.claudeNotification(text) && !r.attachment.Get("origin").Exists() {
			d.say(Prompt, text)
		}
	}
}

// A block is one part of a message's content.
type block struct {
	kind, id, name, text string
	input, content       gjson.Result
	failed               bool
}

func blockOf(value gjson.Result) (b block) {
	for key, value := range value.ForEach {
		switch key.Str {
		case "type":
			b.kind = value.Str
		case "id", "tool_use_id":
			b.id = value.Str
		case "name":
			b.name = value.Str
		case "text":
			b.text = value.Str
		case "input":
			b.input = value
		case "content":
			b.content = value
		case "is_error":
			b.failed = value.Bool()
		}
	}
	return b
}

func (d *decoder) claudeAssistant(r *row) {
	content := r.message.Get("content")
	if !content.IsArray() {
		d.say(Say, content.Str)
		return
	}
	for _, value := range content.ForEach {
		switch b := blockOf(value); b.kind {
		case "text":
			d.say(Say, b.text)
		case "tool_use":
			s := Step{ID: b.id, Tool: b.name, Input: b.input.Raw, Cwd: r.cwd}
			switch b.name {
			case "Bash", "Monitor":
				s.Command = b.input.Get("command").Str
			case "Write", "Edit", "MultiEdit":
				s.Paths = []string{b.input.Get("file_path").Str}
			case "NotebookEdit":
				s.Paths = []string{b.input.Get("notebook_path").Str}
			case "Agent", "Task":
				d.reader.findClaudeSession(r.session)
			}
			d.call(s)
		}
	}
}

func (d *decoder) claudeUser(r *row) {
	content := r.message.Get("content")
	text := content.Str
	if content.IsArray() {
		results := false
		for _, value := range content.ForEach {
			switch b := blockOf(value); b.kind {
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
	case d.claudeNotification(text), r.origin.Get("kind").Str == "task-notification":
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
		text := textOf(b.content)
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
		d.claudeTaskOutput(textOf(b.content))
	}
	d.emit(s)
}

// claudeCommand reads the signs that a command is not what "no error"
// suggests. A subagent's rows have no details, so the text is read too.
func (d *decoder) claudeCommand(s *Step, details gjson.Result) {
	task := ""
	if text := s.output.Str; strings.HasPrefix(text, "Command running in background with ID: ") {
		task = between(text, "ID: ", ".")
	} else if strings.Contains(text, "moved to the background (ID: ") && !details.Exists() {
		task = between(text, "moved to the background (ID: ", ")")
	} else if strings.HasPrefix(text, "<persisted-output>") {
		s.outputFile = between(text, "saved to: ", "\n")
	}
	if strings.Contains(details.Raw, `"backgroundTaskId"`) {
		task = details.Get("backgroundTaskId").Str
	}
	if strings.Contains(details.Raw, `"persistedOutputPath"`) {
		s.outputFile, s.output = details.Get("persistedOutputPath").Str, details.Get("stdout")
	}
	if strings.Contains(details.Raw, `"interrupted":true`) {
		s.Exit = 130
	}
	if task != "" || strings.Contains(s.Input, "run_in_background") && gjson.Get(s.Input, "run_in_background").Bool() || s.Tool == "Monitor" {
		s.output = gjson.Result{}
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
	s.Text, s.outputFile, s.output = "", file, gjson.Result{Str: output}
	d.emit(s)
}
