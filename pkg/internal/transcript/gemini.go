package transcript

import (
	"cmp"
	"hash/maphash"
	"strings"

	"github.com/tidwall/gjson"
)

func (d *decoder) gemini(r *row) {
	// A row is written again as it fills up, and sometimes much later, when
	// the client trims old output. Only the first kind is news.
	_, known := d.seen[d.hash(r.id, "")]
	if known && r.id != d.lastRow && !r.toolCalls.Exists() {
		return
	}
	current := !known || r.id == d.lastRow
	if current {
		d.lastRow = r.id
	}
	if text := textOf(r.content); current && d.changed(r.id, "", text) {
		switch {
		case r.kind == "gemini":
			d.say(Say, text)
		// Nothing else tells a hook's words from the user's.
		case strings.HasPrefix(text, "[quellis:"):
			d.say(Feedback, text)
		case !hasAnyPrefix(text, "<session_context>", "<hook_context>"):
			d.say(Prompt, text)
		}
	}
	for _, call := range r.toolCalls.ForEach {
		d.geminiCall(r.id, call, current)
	}
}

func (d *decoder) hash(row, part string) uint64 {
	return maphash.Comparable(d.seed, [2]string{row, part})
}

// changed reports whether a part of a row differs from its last copy.
func (d *decoder) changed(row, part, value string) bool {
	key, sum := d.hash(row, part), maphash.String(d.seed, value)
	old, ok := d.seen[key]
	d.seen[key] = sum
	return !ok || old != sum || row == ""
}

func (d *decoder) geminiCall(rowID string, call gjson.Result, current bool) {
	s := Step{Kind: Call, Started: d.now}
	var args, result gjson.Result
	status := ""
	for key, value := range call.ForEach {
		switch key.Str {
		case "id":
			s.ID = value.Str
		case "name":
			s.Tool = value.Str
		case "args":
			args, s.Input = value, value.Raw
		case "status":
			status = value.Str
		case "result":
			result = value
		case "timestamp":
			s.Time = timeOf(value)
		}
	}
	switch s.Tool {
	case "run_shell_command":
		s.Command = args.Get("command").Str
	case "write_file", "replace":
		s.Paths = []string{args.Get("file_path").Str}
	}
	if d.changed(rowID, "call "+s.ID, "") {
		d.emit(s)
	}
	// A refused call has the status "error", a failed command "success".
	_, ended := d.seen[d.hash(rowID, "result "+s.ID)]
	if status != "success" || ended && !current || !d.changed(rowID, "result "+s.ID, result.Raw) {
		return
	}
	s.Kind, s.output = Result, result.Get("0.functionResponse.response.output")
	if s.Command != "" {
		s.Cwd = cmp.Or(args.Get("dir_path").Str, args.Get("directory").Str)
		geminiCommand(&s, args.Get("is_background").Bool())
	}
	d.emit(s)
}

// geminiCommand takes a command's output apart from the lines that follow it.
func geminiCommand(s *Step, background bool) {
	out := strings.TrimPrefix(s.output.Str, "<untrusted_context>\n")
	out = strings.TrimSuffix(out, "\n</untrusted_context>")
	s.Running = background && !strings.Contains(out, "Output: ") || strings.HasPrefix(out, "Command moved to background")
	if hasAnyPrefix(out, "Command was automatically cancelled", "Command was cancelled") {
		s.Exit = 1
	}
	for {
		i := strings.LastIndexByte(out, '\n')
		last := out[i+1:]
		if i < 0 || !hasAnyPrefix(last, "Exit Code: ", "Signal: ", "Process Group PGID: ", "Background PIDs: ") {
			break
		}
		if code, ok := numberAfter(last, "Exit Code: "); ok {
			s.Exit = cmp.Or(s.Exit, code)
		} else if signal, _ := numberAfter(last, "Signal: "); signal != 0 {
			s.Exit = 128 + signal
		}
		out = out[:i]
	}
	if out = strings.TrimPrefix(out, "Output: "); out == "(empty)" {
		out = ""
	}
	s.output = gjson.Result{Str: out}
}
