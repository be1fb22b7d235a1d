package transcript

import (
	"cmp"
	"strconv"
	"strings"
)

// cursor reads Cursor's transcript, as others have described it; no real one
// has been tried. It lists the calls but not what came of them, so each is taken
// to have succeeded: a claim with no run behind it shows, and a failed run does not.
func (d *decoder) cursor(r *row) {
	for _, b := range r.blocks {
		switch {
		case b.kind == "tool_use":
			d.cursorCall(b)
		case r.role == "assistant":
			d.say(Say, strings.TrimSpace(strings.TrimSuffix(b.text, "[REDACTED]")))
		case strings.Contains(b.text, "[quellis:"):
			d.say(Feedback, b.text)
		default:
			d.say(Prompt, strings.TrimSpace(cmp.Or(between(b.text, "<user_query>", "</user_query>"), b.text)))
		}
	}
}

func (d *decoder) cursorCall(b block) {
	d.calls++
	s := Step{Kind: Call, ID: strconv.Itoa(d.calls), Tool: b.name, Input: string(b.input)}
	switch b.name {
	case "Shell":
		s.Command, s.Cwd = b.input.get("command").str(), b.input.get("working_directory").str()
	case "Write", "StrReplace", "Delete":
		s.Paths = []string{cmp.Or(b.input.get("path"), b.input.get("file_path")).str()}
	}
	d.emit(s)
	s.Kind, s.Unseen = Result, true
	d.emit(s)
}
