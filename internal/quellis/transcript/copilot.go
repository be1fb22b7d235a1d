package transcript

import (
	"strings"
	"time"
)

// copilot reads Copilot CLI's events.jsonl, which holds its subagents' rows too.
func (d *decoder) copilot(r *row) {
	switch r.kind {
	case "session.start", "session.resume":
		d.cwd = strings.Clone(r.data.get("context", "cwd").str())
	case "user.message":
		// Nothing else tells a hook's words from the user's.
		if text := r.data.get("content").str(); strings.HasPrefix(text, "[quellis:") {
			d.say(Feedback, text)
		} else if r.data.get("source") == "" { // which a skill, a subagent or the client itself would be
			d.say(Prompt, text)
		}
	case "assistant.message":
		d.say(Say, r.data.get("content").str())
	case "tool.execution_start":
		input := r.data.get("arguments")
		s := Step{ID: r.data.get("toolCallId").str(), Tool: r.data.get("toolName").str(), Input: string(input), Cwd: d.cwd}
		if s.Tool == "bash" {
			s.Command = input.get("command").str()
		}
		d.call(s)
	case "tool.execution_complete":
		d.copilotResult(r.data)
	case "system.notification":
		if note := r.data.get("kind"); note.get("exitCode") != "" {
			d.copilotShellEnded(note.get("shellId").str(), note.get("exitCode").int(), "")
		}
	}
}

func (d *decoder) copilotResult(data value) {
	s, ok := d.answer(data.get("toolCallId").str())
	if !ok || !data.get("success").bool() { // a command that fails is still a success
		return
	}
	for edit := range data.get("fileEdits").items() {
		s.Paths = append(s.Paths, edit.get("path").str())
	}
	s.output = data.get("result", "content")
	exit := data.get("shellExecution", "exitCode")
	switch {
	case s.Command != "" && exit == "":
		s.Running = true
		shell, _, _ := strings.Cut(between(s.output.str(), "shellId: ", ">"), " ")
		d.background[shell] = s
	case s.Command != "":
		s.Exit = exit.int()
		s.setCopilotOutput(s.output)
	case exit != "":
		d.copilotShellEnded(value(s.Input).get("shellId").str(), exit.int(), s.output)
	}
	d.emit(s)
}

// copilotShellEnded gives a background command its second result. A notice of
// its end has no output, so the command is kept until the agent has read that.
func (d *decoder) copilotShellEnded(shell string, exit int, output value) {
	s, ok := d.background[shell]
	if !ok {
		return
	}
	if output != "" {
		delete(d.background, shell)
	}
	s.Running, s.Exit = false, exit
	s.setCopilotOutput(output)
	d.emit(s)
}

func (s *Step) setCopilotOutput(output value) {
	s.output = output
	if strings.HasPrefix(string(output), `"Output too large`) {
		s.outputFile = between(output.str(), "Saved to: ", "\n")
	}
	s.unwrap = func(out string) string {
		if i := strings.LastIndex(out, "\n<shellId: "); i >= 0 {
			return out[:i]
		}
		return out
	}
}

// AwaitEndOfTurn waits until a Copilot CLI transcript has caught up with the
// stop hook that is running, and reports whether it did. The client writes its
// rows about a tenth of a second late, and the hook's own start is one of them.
func AwaitEndOfTurn(path string, patience time.Duration) bool {
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		tail, _ := readTail(path, firstTail) // a first turn may have no file yet
		if at := strings.LastIndex(tail, `"hookType":"agentStop"`); at >= 0 {
			row := tail[strings.LastIndexByte(tail[:at], '\n')+1:]
			if strings.HasPrefix(row, `{"type":"hook.start"`) {
				return true
			}
		}
		if time.Now().After(deadline) {
			return false
		}
	}
}
