package stop

import (
	"slices"
	"strings"

	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/internal/shell"
)

// activity is the most that the agent has done in a turn.
type activity int

const (
	talked   activity = iota // it used no tool
	read                     // with the client's own tools
	searched                 // with commands that only show files or history
	acted
)

// after takes in a tool's result.
func (a activity) after(s *transcript.Step) activity {
	switch {
	case a == acted: // spares the parser
	case slices.Contains([]string{"Read", "Grep", "Glob", "read_file", "read_many_files", "list_directory", "glob", "grep_search", "view", "grep", "rg"}, s.Tool):
		return max(a, read)
	case s.Command != "" && onlyShows(s.Command):
		return searched
	}
	return acted
}

func onlyShows(script string) bool {
	commands, err := shell.Parse(script, "/")
	return err == nil && !slices.ContainsFunc(commands, func(c shell.Command) bool {
		if slices.ContainsFunc(c.Writes, func(w shell.Write) bool { return !strings.HasPrefix(w.Path, "/dev/") }) {
			return true
		}
		switch c.Name() {
		case "cat", "cd", "echo", "find", "grep", "head", "ls", "nl", "pwd", "rg", "sed", "sort", "tail", "tree", "wc":
			return false
		case "git":
			operands := c.Operands()
			return len(operands) == 0 || !slices.Contains([]string{"blame", "diff", "grep", "log", "ls-files", "show", "status"}, operands[0])
		}
		return true
	})
}
