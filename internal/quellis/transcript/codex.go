package transcript

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/text"
)

func (d *decoder) codex(r *row) {
	p := r.payload
	if r.kind == "session_meta" || r.kind == "turn_context" {
		d.cwd = cmp.Or(strings.Clone(p.get("cwd").str()), d.cwd)
		return
	}
	switch p.get("type").str() {
	case "item_completed":
		d.codexItem(p.get("item"))
	case "sub_agent_activity":
		d.reader.findCodexThread(p.get("agent_thread_id").str())
	case "user_message":
		d.say(Prompt, p.get("message").str())
	case "agent_message":
		d.say(Say, p.get("message").str())
	case "custom_tool_call":
		d.call(Step{ID: p.get("call_id").str(), Tool: p.get("name").str(), Input: commandInput(string(p.get("input"))), Cwd: d.cwd})
	case "function_call":
		d.codexCall(p)
	case "function_call_output", "custom_tool_call_output":
		d.codexOutput(p)
	}
}

// commandInput is the input that Codex shows to hooks for a script or a patch.
func commandInput(quoted string) string { return `{"command":` + cmp.Or(quoted, `""`) + `}` }

func (d *decoder) codexCall(p value) {
	s := Step{ID: p.get("call_id").str(), Tool: p.get("name").str(), Input: p.get("arguments").str(), Cwd: d.cwd}
	if s.Tool == "exec_command" || s.Tool == "shell" || s.Tool == "shell_command" {
		args := value(s.Input)
		s.Command = cmp.Or(args.get("cmd").str(), script(args.get("command")))
		quoted, _ := json.Marshal(s.Command) // a string always encodes
		s.Tool, s.Input = "Bash", commandInput(string(quoted))
		s.Cwd = within(d.cwd, args.get("workdir").str())
	}
	d.call(s)
}

// codexOutput reads what the model was told. A finished command or patch has
// been taken by its item already, unless the version writes none.
func (d *decoder) codexOutput(p value) {
	s, ok := d.answer(p.get("call_id").str())
	if !ok {
		return
	}
	s.output = p.get("output")
	if s.Command != "" || s.Tool == "apply_patch" {
		head, output, _ := strings.Cut(s.output.text(), "Output:\n")
		code, exited := numberAfter(head, "exited with code ")
		if !exited {
			code, exited = numberAfter(head, "Exit code: ")
		}
		s.Running = strings.Contains(head, "Process running with session ID")
		if !exited && !s.Running {
			return
		}
		s.Exit, s.output, s.decoded = code, "", output
		if _, files, ok := strings.Cut(output, "Updated the following files:\n"); ok && s.Command == "" {
			for line := range strings.Lines(files) {
				_, path, _ := strings.Cut(strings.TrimSpace(line), " ")
				s.Paths = append(s.Paths, path)
			}
		}
	}
	d.emit(s)
}

func (d *decoder) codexItem(item value) {
	switch item.get("type").str() {
	case "UserMessage":
		d.say(Prompt, item.get("content").text())
	case "HookPrompt":
		d.say(Feedback, item.get("fragments").text())
	case "AgentMessage":
		d.say(Say, item.get("content").text())
	case "CommandExecution":
		s := d.codexResult(item, "Bash")
		status := ""
		for key, v := range item.fields() {
			switch key {
			case "command":
				s.Command = script(v)
			case "cwd":
				if u, err := url.Parse(v.str()); err == nil {
					s.Cwd = u.Path
				}
			case "aggregated_output":
				s.output = v
			case "exit_code":
				s.Exit = v.int()
			case "status":
				status = v.str()
			}
		}
		if status == "failed" {
			s.Exit = cmp.Or(s.Exit, 1)
		}
		if status != "declined" {
			d.emit(s)
		}
	case "FileChange":
		s := d.codexResult(item, "apply_patch")
		s.Command = ""
		for path, change := range item.get("changes").fields() {
			s.Paths = append(s.Paths, value(`"`+path+`"`).str())
			if to := change.get("move_path").str(); to != "" {
				s.Paths = append(s.Paths, to)
			}
		}
		if status := item.get("status").str(); status != "failed" && status != "declined" {
			d.emit(s)
		}
	case "SubAgentActivity":
		d.reader.findCodexThread(item.get("agent_thread_id").str())
	case "CollabAgentToolCall":
		for thread := range item.get("receiver_thread_ids").items() {
			d.reader.findCodexThread(thread.str())
		}
	}
}

// codexResult begins the result for an item, which stands without its call.
func (d *decoder) codexResult(item value, tool string) Step {
	id := item.get("id").str()
	s, ok := d.answer(id)
	if !ok {
		s = Step{Kind: Result, ID: id, Cwd: d.cwd, Started: d.now}
	}
	s.Tool = tool
	return s
}

// script gives the shell text for a command that is a string or an argv.
func script(command value) string {
	if !command.is('[') {
		return command.str()
	}
	argv := slices.Collect(command.items())
	if len(argv) == 3 && (argv[1].str() == "-lc" || argv[1].str() == "-c") && strings.HasSuffix(argv[0].str(), "sh") {
		return argv[2].str()
	}
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = text.ShellWord(arg.str())
	}
	return strings.Join(words, " ")
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// findCodexThread finds a thread's file, which is filed by the day it began.
func (r *Reader) findCodexThread(id string) {
	if r.found[id] {
		return
	}
	r.found[strings.Clone(id)] = true
	name := "rollout-*-" + plainID(id) + ".jsonl"
	sessions := transcriptFolder("codex")
	var paths []string
	if r.path != "" {
		paths = glob(filepath.Dir(r.path), name)
		sessions = filepath.Join(r.path, "../../../..")
	}
	if paths == nil && filepath.Base(sessions) == "sessions" {
		paths = glob(sessions, "*/*/*/"+name)
	}
	for _, path := range paths {
		r.addChild(path)
	}
}
