package claim

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxWords cuts run-on text into pieces, which bounds the work on each.
const maxWords = 120

// A word is a token of a sentence, in the form that patterns see: lower case,
// with ` for a piece of code, " for a quotation, ✓ and ✗ for any such mark, and
// ; for whatever ends a clause.
type word struct {
	text       string
	start, end int // in the line
	at         int // the space before it, in the sentence's form
}

// A sentence is one that could assert something. Its words begin and end with ";".
type sentence struct {
	line  string
	words []word
	// form is the words with a space on either side of each.
	form string
}

// sentences reads Markdown and leaves out what is not the writer's own
// statement: code, quotations, questions, open tasks and lists of things to do.
func sentences(message string) []sentence {
	var (
		found   []sentence
		fence   string
		planned string // what opened a list of plans: "#" or ":"
		items   int
	)
	lines := strings.Split(message, "\n")
	for i, raw := range lines {
		line := strings.TrimSpace(raw)
		switch {
		case fence != "":
			if strings.HasPrefix(line, fence) {
				fence = ""
			}
			continue
		case strings.HasPrefix(line, "~~~"), strings.HasPrefix(line, "```") && strings.Count(line, "```") == 1:
			fence = line[:3]
			continue
		case line == "", line[0] == '>', i+1 < len(lines) && isTableRule(lines[i+1]):
			continue
		}
		line, listed := cutBullet(line)
		line, ticked := strings.CutPrefix(strings.Replace(line, "[X]", "[x]", 1), "[x]")
		// An item that is one word in lower case names a value.
		if hasAnyPrefix(strings.TrimSpace(line), "[ ]", "☐", "⬜", "⏳") || listed && strings.TrimFunc(line, unicode.IsLower) == "" {
			continue
		}
		heading := !listed && (strings.HasPrefix(line, "#") || strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**"))
		if heading || !listed && (planned == ":" || items > 0) {
			planned = ""
		}
		here := split(line)
		items++
		if planned == "" || ticked {
			found = append(found, here...)
		}
		if opens := strings.HasSuffix(strings.TrimRight(line, "*_ "), ":"); planned == "" && (heading || opens) && len(here) > 0 && here[len(here)-1].opensPlan() {
			planned, items = ":", 0
			if heading {
				planned = "#"
			}
		}
	}
	return found
}

func isTableRule(line string) bool {
	return strings.Contains(line, "|") && strings.Contains(line, "--") && strings.Trim(line, "|-: \t\r") == ""
}

func cutBullet(line string) (string, bool) {
	marker, rest, ok := strings.Cut(line, " ")
	number := strings.TrimRight(marker, ".)")
	if ok && (marker == "-" || marker == "*" || marker == "+" || marker == "•" || number != marker && isNumber(number)) {
		return strings.TrimSpace(rest), true
	}
	return line, line[0] == '|'
}

func isNumber(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func hasAnyPrefix(s string, prefixes ...string) bool {
	for _, p := range prefixes {
		if strings.HasPrefix(s, p) {
			return true
		}
	}
	return false
}

// split cuts a line into sentences.
func split(line string) []sentence {
	var found []sentence
	var words []word
	flush := func() {
		if len(words) > 0 {
			s := sentence{line: line, words: append(append([]word{{text: ";"}}, words...), word{text: ";"})}
			var form strings.Builder
			for i, w := range s.words {
				s.words[i].at = form.Len()
				form.WriteString(" " + w.text)
			}
			s.form = form.String() + " "
			found = append(found, s)
		}
		words = nil
	}
	for i := 0; i < len(line); {
		text, size := token(line, i)
		switch text {
		case "":
		case "?":
			words = beforeQuestion(words)
			flush()
		case ".":
			flush()
		default:
			words = append(words, word{text: text, start: i, end: i + size})
			if len(words) == maxWords {
				flush()
			}
		}
		i += size
	}
	flush()
	return found
}

// beforeQuestion keeps the statement in "Tests pass, shall I commit?".
func beforeQuestion(words []word) []word {
	for i, w := range words {
		if (i == 0 || isBreak(words[i-1].text)) && lists.QuestionOpeners.Has(w.text) {
			return words[:i]
		}
	}
	return nil
}

// token reads the token at line[i]. Its text is "" for spaces and decoration.
func token(line string, i int) (text string, size int) {
	rest := line[i:]
	r, size := utf8.DecodeRuneInString(rest)
	switch r {
	case '`':
		ticks := len(rest) - len(strings.TrimLeft(rest, "`"))
		if n := enclosed(rest[ticks:], rest[:ticks]); n >= 0 {
			return codeWord(rest[ticks : ticks+n]), n + 2*ticks
		}
		return "", ticks
	case '"', '“', '\'', '‘', '«', '~':
		opening, closing := string(r), map[rune]string{'"': `"`, '“': "”", '\'': "'", '‘': "’", '«': "»", '~': "~~"}[r]
		if r == '~' {
			opening = "~~"
		}
		if inner, ok := strings.CutPrefix(rest, opening); ok && enclosed(inner, closing) >= 0 {
			return `"`, len(opening) + enclosed(inner, closing) + len(closing)
		}
	case '.', '!', '…':
		return ".", size
	case '?', ',', ':', ';', '(', ')':
		return string(r), size
	case '|', '→', '=':
		return ":", size
	case '—', '–', '-', '·':
		return ";", size
	case '&', '+':
		return "and", size
	case '✅', '✓', '✔', '☑', '🟢':
		return "✓", size
	case '❌', '✗', '✘', '🔴':
		return "✗", size
	}
	if !isLetter(r) {
		return "", size
	}
	// Punctuation between two letters belongs to the word: thread-safe, a.go, 4/4.
	for size < len(rest) {
		r, n := utf8.DecodeRuneInString(rest[size:])
		next, _ := utf8.DecodeRuneInString(rest[size+n:])
		joins := strings.ContainsRune("-./_'’:", r) && isLetter(next) || r == ',' && unicode.IsDigit(next)
		if !isLetter(r) && !joins {
			break
		}
		size += n
	}
	return strings.ReplaceAll(strings.ToLower(rest[:size]), "’", "'"), size
}

func isLetter(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// enclosed finds the mark that closes a span, which an apostrophe does not.
func enclosed(s, closing string) int {
	s = s[:min(len(s), 1000)]
	for i := 0; ; i += len(closing) {
		n := strings.Index(s[i:], closing)
		if n < 0 {
			return -1
		}
		i += n
		next, _ := utf8.DecodeRuneInString(s[i+len(closing):])
		if closing != "'" && closing != "’" || !isLetter(next) {
			return i
		}
	}
}

// codeWord lets "`go test ./...` passes" read as "tests passes".
func codeWord(code string) string {
	code = strings.ToLower(code)
	for _, name := range []string{"test", "rspec", ".spec", "_spec", "jest", "mocha", "phpunit"} {
		if strings.Contains(code, name) && !strings.Contains(code, " pass") && !strings.Contains(code, "tested") && !strings.Contains(code, "latest") {
			return "tests"
		}
	}
	// A command has several words, or is a tool's name; `build` alone may be anything.
	words := strings.FieldsFunc(code, func(c rune) bool { return c == ' ' || c == ':' })
	switch {
	case lists.Linters.HasAny(words):
		return "lint"
	case lists.TypeCheckers.HasAny(words):
		return "typecheck"
	case len(words) > 1 && lists.Builders.HasAny(words):
		return "build"
	}
	return "`"
}

// formOf is the part of the form that holds words[from:to].
func (s *sentence) formOf(from, to int) string {
	if to >= len(s.words) {
		return s.form[s.words[from].at:]
	}
	return s.form[s.words[from].at : s.words[to].at+1]
}

// quote gives the writer's words for words[from:to], widened to their clause.
func (s *sentence) quote(from, to int) string {
	for reach := 4; reach > 0 && !isBreak(s.words[from-1].text) && s.words[from-1].text != "and"; reach-- {
		from--
	}
	for reach := 3; reach > 0 && !isBreak(s.words[to].text) && !lists.Conjunctions.Has(s.words[to].text); reach-- {
		to++
	}
	for to > from+1 && lists.Conjunctions.Has(s.words[to-1].text) {
		to--
	}
	return strings.NewReplacer("**", "", "`", "", `"`, "'").Replace(s.line[s.words[from].start:s.words[to-1].end])
}
