package shell

import (
	"cmp"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
)

// output is what c prints, as far as its arguments tell.
func (w *walker) output(c *Command) string {
	args := c.Args[1:]
	switch c.Name() {
	case "echo":
		end, escapes := "\n", false
		for ; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == ""; args = args[1:] {
			escapes = escapes || strings.Contains(args[0], "e")
			if strings.Contains(args[0], "n") {
				end = ""
			}
		}
		if escapes {
			return unescape(strings.Join(args, " ")) + end
		}
		return strings.Join(args, " ") + end
	case "printf":
		return w.printf(args)
	case "tee":
		return cmp.Or(c.Stdin, Unknown)
	case "cat":
		var out strings.Builder
		if len(args) == 0 {
			args = []string{"-"}
		}
		for _, arg := range args {
			text := cmp.Or(w.written[paths.From(c.Dir, arg)], Unknown)
			if arg == "-" {
				text = cmp.Or(c.Stdin, Unknown)
			}
			out.WriteString(text)
			if !w.spend(len(text)) {
				break
			}
		}
		return out.String()
	case "sed", "awk", "perl":
		return Unknown + scriptText(c)
	case "which", "command":
		return "/" + Unknown + "/" + c.Args[len(c.Args)-1] + "\n"
	case "pwd":
		return c.Dir + "\n"
	case "git":
		if slices.Contains(args, "--show-toplevel") { // which is where agents nearly always are
			return c.Dir + "\n"
		}
	case "mktemp":
		return "/tmp/" + Unknown + "\n"
	case "find":
		return findPattern(c) + "\n"
	case ":", "true", "cd", "mkdir", "set", "test", "[":
		return ""
	}
	return Unknown
}

// printf follows the plain verbs, and ignores widths.
func (w *walker) printf(args []string) string {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return ""
	}
	pieces, args := strings.Split(unescape(strings.ReplaceAll(args[0], "%%", separator)), "%"), args[1:]
	var out strings.Builder
	for {
		start := out.Len()
		out.WriteString(pieces[0])
		for _, piece := range pieces[1:] {
			if len(args) > 0 {
				out.WriteString(args[0])
				args = args[1:]
			}
			piece = strings.TrimLeft(piece, "-+#.0123456789")
			out.WriteString(piece[min(1, len(piece)):])
		}
		if len(args) == 0 || len(pieces) == 1 || !w.spend(out.Len()-start+len(pieces)) {
			return strings.ReplaceAll(out.String(), separator, "%")
		}
	}
}
