package transcript

import (
	"cmp"
	"hash/maphash"
	"strings"
)

func (d *decoder) gemini(r *row) {
	// A row is written again as it fills up, and sometimes much later, when
	// the client trims old output. Only the first kind is news.
	_, known := d.seen[d.hash(r.id, "")]
	if known && r.id != d.lastRow && r.toolCalls == "" {
		return
	}
	current := !known || r.id == d.lastRow
	if current {
		d.lastRow = r.id
	}
	if text := r.content.text(); current && d.changed(r.id, "", text) {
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
	for call := range r.toolCalls.items() {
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

func (d *decoder) geminiCall(rowID string, call value, current bool) {
	s := Step{Kind: Call, Started: d.now}
	var args, result value
	status := ""
	for key, v := range call.fields() {
		switch key {
		case "id":
			s.ID = v.str()
		case "name":
			s.Tool = v.str()
		case "args":
			args, s.Input = v, string(v)
		case "status":
			status = v.str()
		case "result":
			result = v
		case "timestamp":
			s.Time = timeOf(v)
		}
	}
	switch s.Tool {
	case "run_shell_command":
		s.Command = args.get("command").str()
	case "write_file", "replace":
		s.Paths = []string{args.get("file_path").str()}
	}
	if d.changed(rowID, "call "+s.ID, "") {
		d.emit(s)
	}
	// A refused call has the status "error", a failed command "success".
	_, ended := d.seen[d.hash(rowID, "result "+s.ID)]
	if status != "success" || ended && !current || !d.changed(rowID, "result "+s.ID, string(result)) {
		return
	}
	s.Kind = Result
	for part := range result.items() {
		s.output = cmp.Or(s.output, part.get("functionResponse", "response", "output"))
	}
	if s.Command != "" {
		s.Cwd = cmp.Or(args.get("dir_path").str(), args.get("directory").str())
		geminiCommand(&s, args.get("is_background").bool())
	}
	d.emit(s)
}

// geminiCommand takes a command's output apart from the lines that follow it.
func geminiCommand(s *Step, background bool) {
	out := strings.TrimPrefix(s.output.str(), "<untrusted_context>\n")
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
	out = strings.TrimPrefix(out, "Output: ")
	if out == "(empty)" {
		out = ""
	}
	s.output, s.decoded = "", out
}
