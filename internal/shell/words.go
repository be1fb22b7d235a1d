package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Marks inside expanded text. The expand package can't stand in for this file:
// it takes an unknown value for an empty one ("$dir/.env" is not "/.env"), and
// it compiles patterns at every start.
const (
	wildcard  = "\uFDD0" // the word holds an unquoted *, ? or [
	separator = "\uFDD1" // an unquoted expansion splits here
)

// fields expands words into arguments, and notes those that hold wildcards.
func (w *walker) fields(words []*syntax.Word, s scope) (args []string, globs map[string]bool) {
	for _, word := range words {
		for _, word := range braces(word) {
			expanded := w.parts(word.Parts, s, false)
			for field := range strings.SplitSeq(expanded, separator) {
				if field == "" && (expanded != "" || !isQuoted(word)) {
					continue
				}
				arg := strings.ReplaceAll(field, wildcard, "")
				if arg != field {
					if globs == nil {
						globs = map[string]bool{}
					}
					globs[arg] = true
				}
				args = append(args, arg)
				if !w.spend(64) {
					return args, globs
				}
			}
		}
	}
	return args, globs
}

func isQuoted(word *syntax.Word) bool {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			return true
		case *syntax.Lit:
			if strings.Contains(part.Value, `\`) {
				return true
			}
		}
	}
	return false
}

// braces expands a{b,c}, but neither ranges nor products that grow large.
func braces(word *syntax.Word) []*syntax.Word {
	split := *word
	if len(word.Parts) > 8 || !slices.ContainsFunc(word.Parts, hasBraces) || !syntax.SplitBraces(&split) {
		return []*syntax.Word{word}
	}
	words := []*syntax.Word{{}}
	for _, part := range split.Parts {
		choices := []*syntax.Word{{Parts: []syntax.WordPart{part}}}
		if list, ok := part.(*syntax.BraceExp); ok && !list.Sequence {
			choices = list.Elems
		}
		if len(words)*len(choices) > maxItems {
			return []*syntax.Word{word}
		}
		var longer []*syntax.Word
		for _, start := range words {
			for _, choice := range choices {
				longer = append(longer, &syntax.Word{Parts: slices.Concat(start.Parts, choice.Parts)})
			}
		}
		words = longer
	}
	return words
}

func hasBraces(part syntax.WordPart) bool {
	lit, ok := part.(*syntax.Lit)
	return ok && len(lit.Value) < 1024 && strings.Contains(lit.Value, "{")
}

// text expands a word that is not split.
func (w *walker) text(word *syntax.Word, s scope) string {
	if word == nil {
		return ""
	}
	return strings.ReplaceAll(w.parts(word.Parts, s, false), separator, " ")
}

func (w *walker) heredoc(r *syntax.Redirect, s scope) string {
	switch {
	case r.Hdoc == nil:
		return ""
	case isQuoted(r.Word):
		return r.Hdoc.Lit()
	}
	return strings.ReplaceAll(w.parts(r.Hdoc.Parts, s, true), wildcard, "")
}

func (w *walker) parts(parts []syntax.WordPart, s scope, quoted bool) string {
	var b strings.Builder
	for i, part := range parts {
		value, split := Unknown, false
		switch part := part.(type) {
		case *syntax.Lit:
			value = literal(part.Value, quoted)
			if i == 0 && !quoted && (part.Value == "~" || strings.HasPrefix(part.Value, "~/")) {
				value = s.vars["HOME"] + value[1:]
			}
		case *syntax.SglQuoted:
			value = part.Value
			if part.Dollar {
				value = unescape(value)
			}
		case *syntax.DblQuoted:
			value = w.parts(part.Parts, s, true)
		case *syntax.ParamExp:
			value = w.parameter(part, s)
			split = !quoted || part.Index != nil || part.Param != nil && part.Param.Value == "@"
		case *syntax.CmdSubst:
			value, split = strings.TrimRight(w.substitute(part.Stmts, s), "\n"), !quoted
		case *syntax.ArithmExp:
			w.substitutions(part, s)
		case *syntax.ProcSubst:
			w.substitute(part.Stmts, s)
			value = "/dev/fd/63"
		}
		if !w.spend(len(value)) {
			return Unknown
		}
		if split {
			value = strings.Join(strings.Fields(value), separator)
		}
		b.WriteString(value)
	}
	return b.String()
}

func (w *walker) substitute(stmts []*syntax.Stmt, s scope) string {
	s = w.subshell(s)
	s.base.Substituted, s.base.Stdout = true, ""
	return w.list(stmts, s)
}

// substitutions walks the $(...) inside an expression whose value is of no interest.
func (w *walker) substitutions(node syntax.Node, s scope) {
	syntax.Walk(node, func(n syntax.Node) bool {
		inner, ok := n.(*syntax.CmdSubst)
		if ok {
			w.substitute(inner.Stmts, s)
		}
		w.steps++
		return !ok && w.spend(0)
	})
}

// literal removes the backslashes that the shell would.
func literal(text string, quoted bool) string {
	if !strings.ContainsAny(text, `\*?[`) {
		return text
	}
	var b strings.Builder
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\", text[i+1]) >= 0):
			i++
		case !quoted && (c == '*' || c == '?' || c == '['):
			b.WriteString(wildcard)
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// unescape reads the escapes of $'...', echo -e and printf.
func unescape(text string) string {
	var b strings.Builder
	for {
		plain, _, found := strings.Cut(text, `\`)
		b.WriteString(plain)
		if !found {
			return b.String()
		}
		text = text[len(plain):]
		quote := byte('"')
		if strings.HasPrefix(text, `\'`) {
			quote = '\''
		}
		r, _, tail, err := strconv.UnquoteChar(text, quote)
		if err != nil {
			r, tail = '\\', text[1:]
		}
		b.WriteRune(r)
		text = tail
	}
}

func (w *walker) parameter(p *syntax.ParamExp, s scope) string {
	if p.Param == nil || p.Length || p.Excl || p.Slice != nil || p.Repl != nil {
		return Unknown
	}
	value, known := s.lookup(p.Param.Value)
	if !known {
		value = Unknown
		if strings.HasSuffix(p.Param.Value, "_PROJECT_DIR") {
			value = "."
		}
	}
	if p.Exp == nil {
		return value
	}
	operand := w.text(p.Exp.Word, s)
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if known {
			return cmp.Or(value, operand)
		}
		return operand
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return value
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		if rest, ok := strings.CutSuffix(value, operand); ok {
			return rest
		}
	}
	return Unknown
}
