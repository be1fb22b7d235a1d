package transcript

import (
	"cmp"
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"example.com/crate/pkg/internal/text"
)

func (d *decoder) codex(r *row) {
	p := r.payload
	if r.kind == "session_meta" || r.kind == "turn_context" {
		d.cwd = cmp.Or(strings.Clone(p.Get("cwd").Str), d.cwd)
		return
	}
	switch p.Get("type").Str {
	case "item_completed":
		d.codexItem(p.Get("item"))
	case "user_message":
		d.say(Prompt, p.Get("message").Str)
	case "agent_message":
		d.say(Say, p.Get("message").Str)
	case "custom_tool_call":
		d.call(Step{ID: p.Get("call_id").Str, Tool: p.Get("name").Str, Input: commandInput(p.Get("input").Raw), Cwd: d.cwd})
	case "function_call":
		d.codexCall(p)
	case "function_call_output", "custom_tool_call_output":
		d.codexOutput(p)
	}
}

// commandInput is the input that Codex shows to hooks for a script or a patch.
func commandInput(quoted string) string { return `{"command":` + cmp.Or(quoted, `""`) + `}` }

func (d *decoder) codexCall(p gjson.Result) {
	s := Step{ID: p.Get("call_id").Str, Tool: p.Get("name").Str, Input: p.Get("arguments").Str, Cwd: d.cwd}
	if s.Tool == "exec_command" || s.Tool == "shell" || s.Tool == "shell_command" {
		args := gjson.Parse(s.Input)
		s.Command = cmp.Or(args.Get("cmd").Str, script(args.Get("command")))
		quoted, _ := json.Marshal(s.Command) // a string always encodes
		s.Tool, s.Input = "Bash", commandInput(string(quoted))
		s.Cwd = within(d.cwd, args.Get("workdir").Str)
	}
	d.call(s)
}

// codexOutput reads what the model was told. A finished command or patch has
// been taken by its item already, unless the version writes none.
func (d *decoder) codexOutput(p gjson.Result) {
	s, ok := d.answer(p.Get("call_id").Str)
	if !ok {
		return
	}
	s.output = p.Get("output")
	if s.Command != "" || s.Tool == "apply_patch" {
		head, output, _ := strings.Cut(textOf(s.output), "Output:\n")
		code, exited := numberAfter(head, "exited with code ")
		if !exited {
			code, exited = numberAfter(head, "Exit code: ")
		}
		s.Running = strings.Contains(head, "Process running with session ID")
		if !exited && !s.Running {
			return
		}
		s.Exit, s.output = code, gjson.Result{Str: output}
		if _, files, ok := strings.Cut(output, "Updated the following files:\n"); ok && s.Command == "" {
			for line := range strings.Lines(files) {
				_, path, _ := strings.Cut(strings.TrimSpace(line), " ")
				s.Paths = append(s.Paths, path)
			}
		}
	}
	d.emit(s)
}

func (d *decoder) codexItem(item gjson.Result) {
	switch item.Get("type").Str {
	case "UserMessage":
		d.say(Prompt, textOf(item.Get("content")))
	case "HookPrompt":
		d.say(Feedback, textOf(item.Get("fragments")))
	case "AgentMessage":
		d.say(Say, textOf(item.Get("content")))
	case "CommandExecution":
		s := d.codexResult(item, "Bash")
		status := ""
		for key, value := range item.ForEach {
			switch key.Str {
			case "command":
				s.Command = script(value)
			case "cwd":
				if u, err := url.Parse(value.Str); err == nil {
					s.Cwd = u.Path
				}
			case "aggregated_output":
				s.output = value
			case "exit_code":
				s.Exit = int(value.Int())
			case "status":
				status = value.Str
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
		for path, change := range item.Get("changes").ForEach {
			s.Paths = append(s.Paths, path.Str)
			if to := change.Get("move_path").Str; to != "" {
				s.Paths = append(s.Paths, to)
			}
		}
		if status := item.Get("status").Str; status != "failed" && status != "declined" {
			d.emit(s)
		}
	case "CollabAgentToolCall":
		for _, thread := range item.Get("receiver_thread_ids").ForEach {
			d.reader.findCodexThread(thread.Str)
		}
	}
}

// codexResult begins the result for an item, which stands without its call.
func (d *decoder) codexResult(item gjson.Result, tool string) Step {
	id := item.Get("id").Str
	s, ok := d.answer(id)
	if !ok {
		s = Step{Kind: Result, ID: id, Cwd: d.cwd, Started: d.now}
	}
	s.Tool = tool
	return s
}

// script gives the shell text for a command that is a string or an argv.
func script(command gjson.Result) string {
	if !command.IsArray() {
		return command.Str
	}
	argv := command.Array()
	if len(argv) == 3 && (argv[1].Str == "-lc" || argv[1].Str == "-c") && strings.HasSuffix(argv[0].Str, "sh") {
		return argv[2].Str
	}
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = text.ShellWord(arg.Str)
	}
	return strings.Join(words, " ")
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
