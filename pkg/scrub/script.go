package scrub

import (
	"cmp"
	"slices"
	"strings"
)

// Shell text is split here by hand, not parsed: what reaches a record may be
// cut short or be no script at all, and its secrets must still be found.

// A span is the text from one offset up to another.
type span struct{ from, to int }

// A scriptWord is a word of shell text without its quotation marks.
type scriptWord struct {
	text string
	// offsets holds, for each byte of text, where it stands in the script.
	offsets []int
}

// maxNesting bounds the look into scripts that are quoted inside scripts.
const maxNesting = 6

// hideInScript hides the secrets that the commands in s are given.
func hideInScript(s string) string {
	var b strings.Builder
	done := 0
	for _, secret := range secretsInScript(s) {
		if secret.from >= done {
			b.WriteString(s[done:secret.from] + Marker)
		}
		done = max(done, secret.to)
	}
	return b.String() + s[done:]
}

// secretsInScript finds the secrets in shell text, in order.
func secretsInScript(script string) []span {
	found := secretsAtDepth(script, 0)
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	return found
}

func secretsAtDepth(script string, depth int) (found []span) {
	if depth == maxNesting || !strings.ContainsAny(script, " \t") {
		return nil
	}
	var echoed []span // what the command before prints, if that is all that it does
	for _, command := range splitCommands(script) {
		args := make([]string, len(command))
		for i, word := range command {
			args[i] = word.text
		}
		if readsSecret(args) {
			found = append(found, echoed...)
		}
		echoed = nil
		if last := command[len(command)-1]; len(args) > 1 && listed("echo printf", args[0]) && literal(last.text) {
			echoed = []span{last.locate(span{0, len(last.text)})}
		}

		for i, at := range secretStarts(args) {
			word := command[i]
			if at != noSecret {
				found = append(found, word.locate(span{at, len(word.text)}))
				continue
			}
			for _, inner := range secretsAtDepth(word.text, depth+1) {
				found = append(found, word.locate(inner))
			}
			if i > 0 && isSQLPassword(command[i-1].text, word, script) {
				found = append(found, word.locate(span{0, len(word.text)}))
			}
		}
	}
	return found
}

// readsSecret reports whether a command takes a secret on its standard input.
func readsSecret(args []string) bool {
	if args[0] == "sudo" && slices.Contains(args, "-S") {
		return true
	}
	return slices.ContainsFunc(args, func(arg string) bool {
		return listed("--password-stdin --with-token --passphrase-fd chpasswd", arg)
	})
}

// isSQLPassword reports whether word is the string in PASSWORD 'x' or IDENTIFIED BY 'x'.
func isSQLPassword(before string, word scriptWord, script string) bool {
	if !literal(word.text) || script[word.offsets[0]-1] != '\'' {
		return false
	}
	const identified = "IDENTIFIED BY '"
	start := word.offsets[0]
	return strings.EqualFold(before, "password") || strings.EqualFold(script[max(start-len(identified), 0):start], identified)
}

// locate turns a span of the word's text into one of the script.
func (w scriptWord) locate(s span) span { return span{w.offsets[s.from], w.offsets[s.to-1] + 1} }

// splitCommands gives the words of each simple command. None is empty.
func splitCommands(script string) (commands [][]scriptWord) {
	var command []scriptWord
	var text []byte
	var offsets []int
	add := func(i int) { text, offsets = append(text, script[i]), append(offsets, i) }
	endWord := func() {
		if len(text) > 0 {
			command = append(command, scriptWord{string(text), offsets})
		}
		text, offsets = text[:0], nil
	}
	endCommand := func() {
		endWord()
		if len(command) > 0 {
			commands, command = append(commands, command), nil
		}
	}

	var quote byte
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case c == quote && quote != 0:
			quote = 0
		case c == '\\' && quote != '\'' && i+1 < len(script):
			i++
			if script[i] != '\n' {
				add(i)
			}
		case quote != 0:
			add(i)
		case c == '"' || c == '\'':
			quote = c
		case c == ' ' || c == '\t' || c == '\r':
			endWord()
		case strings.IndexByte("\n;&|()`", c) >= 0:
			endCommand()
		default:
			add(i)
		}
	}
	endCommand()
	return commands
}
