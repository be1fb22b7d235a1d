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

// maxBlocks bounds the memory that one row can take.
const maxBlocks = 1000

func (r *row) messageField(key string, rest value) int {
	if key != "content" {
		return 0
	}
	if !rest.is('[') {
		r.text = rest.first()
		return len(r.text)
	}
	return rest.walk(func(_ string, rest value) int {
		if !rest.is('{') || len(r.blocks) == maxBlocks {
			return 0
		}
		r.blocks = append(r.blocks, block{})
		return rest.walk(r.blocks[len(r.blocks)-1].field)
	})
}

func (b *block) field(key string, rest value) int {
	v := rest.first()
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
	return len(v)
}

// details are what the client adds to a command's result.
type details struct {
	present, interrupted bool
	task, outputFile     string
	stdout               value
}

func (d *details) field(key string, rest value) int {
	v := rest.first()
	switch d.present = true; key {
	case "backgroundTaskId":
		d.task = v.str()
	case "persistedOutputPath":
		d.outputFile = v.str()
	case "stdout":
		d.stdout = v
	case "interrupted":
		d.interrupted = v.bool()
	}
	return len(v)
}

func (d *decoder) claudeAssistant(r *row) {
	d.say(Say, r.text.str())
	for _, b := range r.blocks {
		switch b.kind {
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
	var texts []string
	results := false
	for _, b := range r.blocks {
		switch b.kind {
		case "text":
			texts = append(texts, b.text)
		case "tool_result":
			results = true
			d.claudeResult(r, b)
		}
	}
	if results {
		return
	}
	text := r.text.str() + strings.Join(texts, "\n")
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
		d.claudeCommand(&s, &r.details)
	case s.Tool == "TaskOutput", s.Tool == "BashOutput":
		d.claudeTaskOutput(value(s.Input), b.content.text())
	}
	d.emit(s)
}

// claudeCommand reads the signs that a command is not what "no error"
// suggests. A subagent's rows have no details, so the text is read too.
func (d *decoder) claudeCommand(s *Step, details *details) {
	task := details.task
	if raw := string(s.output); strings.HasPrefix(raw, `"Command running in background with ID: `) {
		task = between(s.output.str(), "ID: ", ".")
	} else if !details.present && strings.Contains(raw, "moved to the background (ID: ") {
		task = between(raw, "moved to the background (ID: ", ")")
	} else if strings.HasPrefix(raw, `"<persisted-output>`) {
		s.outputFile = between(s.output.str(), "saved to: ", "\n")
	}
	if details.outputFile != "" {
		s.outputFile, s.output = details.outputFile, cmp.Or(details.stdout, s.output)
	}
	if details.interrupted {
		s.Exit = 130
	}
	// A client whose background tasks are off runs the command at once, and gives its output.
	detached := value(s.Input).get("run_in_background").bool() && len(details.stdout) <= len(`""`)
	if task != "" || s.Tool == "Monitor" || detached && (len(s.output) <= len(`""`) || strings.Contains(string(s.output), "background")) {
		s.Log = strings.TrimSuffix(between(strings.ReplaceAll(s.output.str(), "\n", " "), "written to: ", " "), ".")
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
	inline := cmp.Or(between(text, "<result>", "</result>"), between(text, "<output>", "</output>"))
	d.claudeEnded(between(text, "<tool-use-id>", "<"), between(text, "<task-id>", "<"),
		between(text, "<status>", "<"), code, between(text, "<output-file>", "<"), inline)
	return true
}

// claudeTaskOutput ends a background command that the agent waited for, which
// then gets no notification.
func (d *decoder) claudeTaskOutput(input value, text string) {
	head, output, found := strings.Cut(text, "<output>")
	if !found {
		head, output, _ = strings.Cut(text, "<stdout>")
	}
	output = strings.NewReplacer("</output>", "", "</stdout>", "", "<stderr>", "", "</stderr>", "").Replace(output)
	task := cmp.Or(between(head, "<task_id>", "<"), input.get("bash_id").str())
	code, _ := numberAfter(head, "<exit_code>")
	d.claudeEnded("", task, between(head, "<status>", "<"), code, "", output)
}

func (d *decoder) claudeEnded(id, task, status string, code int, file, output string) {
	if status != "completed" && status != "failed" && status != "killed" && status != "stopped" {
		return
	}
	s, ok := d.background[id]
	if !ok && task != "" {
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
	s.Exit = code
	if status != "completed" {
		s.Exit = cmp.Or(code, 1)
	}
	s.Text, s.outputFile, s.decoded = "", file, output
	d.emit(s)
}
