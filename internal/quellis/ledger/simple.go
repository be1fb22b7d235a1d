package ledger

import (
	"strings"

	"example.com/crate/internal/shell"
)

// simple does what shell.Parse would for the commonest scripts: plain words and
// quotes, pipes and "&&", and programs that neither write files nor start
// others. A long session has tens of thousands, and the parser would take most
// of a search's time. It reports false for any other script.
func simple(text, dir string, commands []shell.Command) ([]shell.Command, bool) {
	words := make([]string, 0, 8)
	end := func(next string) bool {
		commands = append(commands, shell.Command{Args: words[:len(words):len(words)], Dir: dir, Next: next, Piped: next == "|"})
		ok := len(words) > 0 && selfContained(words)
		words = words[len(words):]
		return ok
	}
	for rest := text; rest != ""; {
		word, after, _ := strings.Cut(rest, " ")
		if quote := rest[:1]; quote == `"` || quote == "'" {
			var closed bool
			word, after, closed = strings.Cut(rest[1:], quote)
			if !closed || after != "" && after[0] != ' ' || quote == `"` && strings.ContainsAny(word, "$`\\") {
				return nil, false
			}
			words, rest = append(words, word), after
			continue
		}
		switch rest = after; word {
		case "", "2>&1":
		case "|", "&&":
			if !end(word) {
				return nil, false
			}
		default:
			if !plainWord(word) {
				return nil, false
			}
			words = append(words, word)
		}
	}
	ok := end("")
	return commands, ok
}

func plainWord(word string) bool {
	for _, c := range []byte(word) {
		if (c|0x20 < 'a' || c|0x20 > 'z') && (c < '*' || c > ':') && c != '_' && c != '=' {
			return false
		}
	}
	return true
}

func selfContained(args []string) bool {
	sub := ""
	if len(args) > 1 {
		sub = args[1]
	}
	switch args[0] {
	case "ls", "cat", "echo", "pwd", "head", "tail", "wc", "sleep", "which", "mkdir", "grep", "rg", "pytest":
		return true
	case "git":
		return sub == "status" || sub == "log" || sub == "diff" || sub == "show" || sub == "grep" || sub == "add"
	case "go", "cargo", "npm", "pnpm", "yarn", "make":
		return sub == "test" || sub == "build" || sub == "run"
	}
	return false
}
