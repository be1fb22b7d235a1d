package match

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/pattern"
	"example.com/crate/pkg/pack"
)

// A request that names its target stands for this many of the user's messages.
// Any other is spent once they write again.
const namedRequestLasts = 3

// maxRequest is how much of each end of a message is read. Between lies pasted text.
const maxRequest = 4 << 10

// asked reports whether the user has just asked for what happens to the subject.
func (x *Context) asked(sources []string, s *Subject) bool {
	prompts := x.Prompts()
	latest := 1
	if n := len(prompts); n > 0 && isAssent(prompts[n-1]) {
		proposal := strings.ReplaceAll(x.Past().Proposal(), "?", ".")
		prompts, latest = slices.Insert(slices.Clone(prompts), n-1, proposal), 3
	}
	var marked []string
	for _, prompt := range prompts[max(len(prompts)-namedRequestLasts, 0):] {
		if len(prompt) > 2*maxRequest {
			prompt = prompt[:maxRequest] + "\n" + prompt[len(prompt)-maxRequest:]
		}
		text, spared := markTargets(prompt, s)
		marked = append(marked, text)
		if spared {
			marked = nil
		}
	}
	return slices.ContainsFunc(sources, func(source string) bool {
		if strings.Contains(source, pack.TargetMark) {
			return x.grants(source, marked)
		}
		return x.grants(source, marked[max(len(marked)-latest, 0):])
	})
}

// grants remembers its answers: the files of one folder all give the same text.
func (x *Context) grants(source string, prompts []string) bool {
	key := [2]string{source, strings.Join(prompts, "\n")}
	answer, known := x.answers[key]
	if known {
		return answer
	}
	for _, mark := range []string{pack.TargetMark, pack.CommandMark} {
		if strings.Contains(source, mark) && !strings.Contains(key[1], mark) {
			return false
		}
	}
	if x.answers == nil {
		x.answers = map[[2]string]bool{}
	}
	request := pack.Request(source)
	x.answers[key] = granted(&request, prompts)
	return x.answers[key]
}

func isAssent(prompt string) bool {
	words := lowerWords(prompt[:min(len(prompt), 200)])
	if len(words) == 0 || len(words) > 8 || consent.Negations.HasAny(words) || consent.Contrasts.HasAny(words) {
		return false
	}
	return consent.Yeses.Has(words[0]) || len(slices.DeleteFunc(words, consent.Assents.Has)) == 0
}

// markTargets puts a mark in place of each mention of the subject. It also reports
// whether a mention says to keep it.
func markTargets(prompt string, s *Subject) (marked string, spared bool) {
	if s.Command != nil {
		for _, command := range []string{s.Command.Typed, s.Command.String()} {
			if strings.Contains(command, " ") {
				prompt = strings.ReplaceAll(prompt, command, pack.CommandMark)
			}
		}
	}
	var out strings.Builder
	for line := range strings.Lines(strings.ToLower(strings.ReplaceAll(prompt, "’", "'"))) {
		fields := strings.Fields(line)
		keeping := false
		for i, field := range fields {
			quoted := strings.TrimRight(field, ".,;:!?)")
			end := field[len(quoted):]
			word := strings.Trim(quoted, "\"'`(“”")
			// An everyday word names the target only if it ends its phrase: "the
			// notes" and "the notes folder", but not "the notes heading".
			stands := word != quoted || end != "" || i == len(fields)-1 || strings.ContainsAny(word, "./-_@") ||
				consent.AfterName.Has(strings.Trim(fields[i+1], ".,;:!?")) || consent.Things.Has(strings.Trim(fields[i+1], ".,;:!?"))
			if word != "" && stands && s.isCalled(word) {
				word, spared = pack.TargetMark, spared || keeping
			}
			// A dot in a name does not end the sentence.
			out.WriteString(strings.ReplaceAll(word, ".", "_") + end + " ")
			keeping = consent.Keeps.Has(word) || keeping && end == "" && !consent.Conjunctions.Has(word)
		}
		out.WriteString("\n")
	}
	return out.String(), spared
}

// isCalled reports whether a word in lower case is a name for the subject.
func (s *Subject) isCalled(word string) bool {
	switch {
	case s.Place.abs != "":
		return s.Place.isCalled(word)
	case s.Loss != nil:
		name := strings.ToLower(s.Loss.Name)
		return word == name || word == filepath.Base(name)
	case s.Command == nil || len(word) < 2 || consent.Things.Has(word) || consent.Verbs.Has(word):
		return false
	}
	notName := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	line := strings.ToLower(strings.Join(s.Command.Args[1:], " ") + " " + s.Command.Stdin + " " + filepath.Base(s.Command.Dir))
	spaced := func(text string) string { return " " + strings.Join(strings.FieldsFunc(text, notName), " ") + " " }
	return strings.ContainsFunc(word, unicode.IsLetter) && strings.Contains(spaced(line), spaced(word))
}

func (p Place) isCalled(word string) bool {
	abs, rel := strings.ToLower(p.abs), strings.ToLower(p.Rel)
	if p.elsewhere {
		rel = strings.ToLower(paths.Shorten(p.abs, paths.Home()))
	}
	word = strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(word, "/*"), "/"), "./")
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		word = strings.ToLower(filepath.Join(cmp.Or(paths.Home(), os.DevNull), rest))
	}
	for strings.HasPrefix(word, "../") {
		word, rel = word[len("../"):], abs
	}
	name := filepath.Base(abs)
	ext := filepath.Ext(name)
	switch {
	case strings.HasPrefix(word, "/"):
		return paths.Within(abs, word)
	case strings.Contains(word, "*"):
		return len(word) > 2 && (pattern.Word(word, name) || pattern.Word(word, rel))
	}
	return word != "" && (strings.Contains("/"+rel+"/", "/"+word+"/") || strings.Contains(word, "/") && strings.Contains(abs+"/", "/"+word+"/") ||
		word == ext || word+ext == name)
}
