// Package lex tells comments, strings and code apart in the common programming
// languages. It knows no grammar, so it also reads a fragment of a file.
package lex

import (
	"iter"
	"strings"
)

// A Kind is a class of token.
type Kind int

// The kinds. White space is skipped.
const (
	Word Kind = iota
	Punct
	String
	Comment
)

// A Token is a piece of source.
type Token struct {
	Kind Kind
	// Text is a string's or a comment's content, without its delimiters.
	Text string
	// Start and End are its offsets in the source, delimiters included.
	Start, End int
	// Quote is a string's delimiter.
	Quote string
	// Holes are the expressions that a string interpolates, as offsets into Text.
	Holes []Hole
}

// A Hole is ${x} or its like: Text[Start:End] is all of it, Value the "x".
type Hole struct {
	Start, End int
	Value      string
}

// maxNesting bounds the templates inside templates that are told apart.
const maxNesting = 32

type language struct {
	lineComments []string
	regexps      bool // has /.../ literals, which may hold quotes
	// hole opens an interpolation in strings whose quote is among holeQuotes.
	hole, holeQuotes string
	holePrefix       byte // which such a string must have
}

func languageOf(ext string) language {
	slashes, hash := []string{"//"}, []string{"#"}
	switch strings.ToLower(ext) {
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro":
		return language{lineComments: slashes, regexps: true, hole: "${", holeQuotes: "`"}
	case ".py", ".ipynb":
		return language{lineComments: hash, hole: "{", holeQuotes: `"'`, holePrefix: 'f'}
	case ".rb", ".rake", ".ex", ".exs":
		return language{lineComments: hash, hole: "#{", holeQuotes: `"`}
	case ".kt", ".kts", ".groovy", ".dart":
		return language{lineComments: slashes, hole: "${", holeQuotes: `"`}
	case ".cs":
		return language{lineComments: slashes, hole: "{", holeQuotes: `"`, holePrefix: '$'}
	case ".go", ".rs", ".java", ".c", ".h", ".cc", ".cpp", ".swift", ".scala":
		return language{lineComments: slashes}
	}
	return language{lineComments: []string{"//", "#", "--"}}
}

// Tokens reads source as the language of files that end in ext.
func Tokens(source, ext string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		s := scanner{language: languageOf(ext), source: source}
		for {
			if t, ok := s.next(); !ok || !yield(t) {
				return
			}
		}
	}
}

type scanner struct {
	language
	source  string
	pos     int
	last    Token
	nesting int
	// unclosed is the end of a line on which a quote or slash found no partner.
	// No other is tried there, which keeps the work linear.
	unclosed int
}

func (s *scanner) next() (Token, bool) {
	for s.pos < len(s.source) && s.source[s.pos] <= ' ' {
		s.pos++
	}
	if s.pos >= len(s.source) {
		return Token{}, false
	}
	start := s.pos
	t := s.scan()
	t.Start, t.End = start, s.pos
	if t.Kind != Comment {
		s.last = t
	}
	return t, true
}

func (s *scanner) scan() Token {
	rest := s.source[s.pos:]
	for _, opener := range s.lineComments {
		if strings.HasPrefix(rest, opener) {
			return s.comment(opener, "\n")
		}
	}
	switch c := rest[0]; {
	case strings.HasPrefix(rest, "/*"):
		return s.comment("/*", "*/")
	case strings.HasPrefix(rest, "<!--"):
		return s.comment("<!--", "-->")
	case c == '/' && s.regexps && s.expectsValue():
		if t, ok := s.quoted("/", false); ok {
			return Token{Kind: Word, Text: t.Quote}
		}
	case c == '"' || c == '\'' || c == '`':
		if t, ok := s.str(""); ok {
			return t
		}
	case isWord(c):
		n := 1
		for n < len(rest) && isWord(rest[n]) {
			n++
		}
		s.pos += n
		if s.holePrefix != 0 && n <= 2 && n < len(rest) && (rest[n] == '"' || rest[n] == '\'') && strings.Trim(rest[:n], "fFrRbu$@") == "" {
			if t, ok := s.str(rest[:n]); ok {
				return t
			}
		}
		return Token{Kind: Word, Text: rest[:n]}
	}
	s.pos++
	return Token{Kind: Punct, Text: rest[:1]}
}

func isWord(c byte) bool {
	return c == '_' || c == '$' || c == '@' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func (s *scanner) expectsValue() bool {
	return s.last.Text == "return" || s.last.Kind == Punct && strings.ContainsAny(s.last.Text, "(,=:[!&|?;")
}

func (s *scanner) comment(opener, closer string) Token {
	text, _, _ := strings.Cut(s.source[s.pos+len(opener):], closer)
	s.pos += len(opener) + len(text)
	if closer != "\n" {
		s.pos = min(s.pos+len(closer), len(s.source))
	}
	return Token{Kind: Comment, Text: text}
}

func (s *scanner) str(prefix string) (Token, bool) {
	quote := s.source[s.pos : s.pos+1]
	holes := strings.Contains(s.holeQuotes, quote) &&
		(s.holePrefix == 0 || strings.IndexByte(strings.ToLower(prefix), s.holePrefix) >= 0)
	if triple := quote + quote + quote; quote != "`" && !s.regexps && strings.HasPrefix(s.source[s.pos:], triple) {
		quote = triple
	}
	return s.quoted(quote, holes)
}

// quoted reads up to the closing quote. An apostrophe in prose has none on its line.
func (s *scanner) quoted(quote string, holes bool) (Token, bool) {
	opening, oneLine := s.pos, len(quote) == 1 && quote != "`"
	if oneLine && opening < s.unclosed {
		return Token{}, false
	}
	s.pos += len(quote)
	t, start := Token{Kind: String, Quote: quote}, s.pos
	for s.pos < len(s.source) && (!oneLine || s.source[s.pos] != '\n') {
		switch rest := s.source[s.pos:]; {
		case rest[0] == quote[0] && strings.HasPrefix(rest, quote):
			t.Text = s.source[start:s.pos]
			s.pos += len(quote)
			return t, true
		case rest[0] == '\\' && (quote != "`" || holes), holes && s.hole == "{" && strings.HasPrefix(rest, "{{"):
			s.pos = min(s.pos+2, len(s.source))
		case holes && rest[0] == s.hole[0] && strings.HasPrefix(rest, s.hole) && s.nesting < maxNesting:
			hole := Hole{Start: s.pos - start}
			s.pos += len(s.hole)
			hole.Value = s.expression()
			hole.End = s.pos - start
			t.Holes = append(t.Holes, hole)
		default:
			s.pos++
		}
	}
	if oneLine {
		s.pos, s.unclosed = opening, s.pos
		return Token{}, false
	}
	t.Text = s.source[start:]
	return t, true
}

// expression reads to the brace that closes a hole.
func (s *scanner) expression() string {
	s.nesting++
	defer func() { s.nesting-- }()
	if s.hole == "{" { // a format such as {x:#x} follows no rules of code
		value, _, _ := strings.Cut(s.source[s.pos:], "}")
		s.pos = min(s.pos+len(value)+1, len(s.source))
		return strings.TrimSpace(value)
	}
	start, depth := s.pos, 0
	for t, ok := s.next(); ok; t, ok = s.next() {
		switch {
		case t.Kind != Punct:
		case t.Text == "{":
			depth++
		case t.Text == "}":
			depth--
			if depth < 0 {
				return strings.TrimSpace(s.source[start:t.Start])
			}
		}
	}
	return strings.TrimSpace(s.source[start:])
}
