package ledger

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"example.com/crate/internal/lex"
	"example.com/crate/internal/quellis/transcript"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/hook"
)

// cosmetic lists the files in which an editing tool changed only comments and layout.
func cosmetic(s *transcript.Step, dir string) (files []string) {
	if !slices.ContainsFunc(s.Paths, func(file string) bool { return syntaxOf(path.Ext(file)).comments != nil }) {
		return nil
	}
	if plainlyDiffer(gjson.Get(s.Input, "old_string").Str, gjson.Get(s.Input, "new_string").Str) {
		return nil
	}
	call, _ := hook.NewCall(s.Tool, []byte(s.Input), dir) // an edit that can't be read is a change
	for _, e := range call.Edits {
		changes := func(r hook.Replacement) bool { return r.Old == "" || !sameCode(r.Old, r.New, path.Ext(e.Path)) }
		if len(e.Replacements) > 0 && e.From == "" && !slices.ContainsFunc(e.Replacements, changes) {
			files = append(files, e.Path)
		}
	}
	return files
}

// plainlyDiffer spares the lexer most edits: those with no mark of a comment, and other words.
func plainlyDiffer(before, after string) bool {
	mayComment := func(s string) bool { return text.ContainsAny(s, "//", "*", "#", "--", `"""`, "'''") }
	words := func(s string) string {
		return strings.Map(func(c rune) rune {
			if unicode.IsLetter(c) || unicode.IsDigit(c) {
				return c
			}
			return -1
		}, s)
	}
	return !mayComment(before) && !mayComment(after) && words(before) != words(after)
}

// A syntax says what is no code in a language.
type syntax struct {
	// comments are the marks that open one.
	comments []string
	// lines and indents say that line ends, and indentation, carry meaning outside brackets.
	lines, indents bool
	// loose says that quotes are all alike, and a semicolon at a line's end optional.
	loose bool
}

var slashes, hash, dashes = []string{"//", "/*"}, []string{"#"}, []string{"--", "/*"}

func syntaxOf(ext string) syntax {
	switch ext {
	case ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte", ".astro":
		return syntax{comments: slashes, loose: true}
	case ".go", ".rs", ".java", ".kt", ".kts", ".scala", ".groovy", ".cs", ".swift", ".dart", ".php", ".zig", ".sol", ".proto",
		".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".m", ".mm", ".css", ".scss", ".json":
		return syntax{comments: slashes}
	case ".py", ".pyi":
		return syntax{comments: hash, lines: true, indents: true, loose: true}
	case ".yml", ".yaml":
		return syntax{comments: hash, lines: true, indents: true}
	case ".rb", ".rake", ".ex", ".exs", ".sh", ".bash", ".toml", ".tf", ".pl", ".r", ".R", ".jl":
		return syntax{comments: hash, lines: true}
	case ".sql", ".lua":
		return syntax{comments: dashes}
	}
	return syntax{}
}

// sameCode compares two fragments of a file.
func sameCode(before, after, ext string) bool {
	syn := syntaxOf(ext)
	return syn.comments != nil && slices.Equal(syn.code(before, ext), syn.code(after, ext))
}

// code lists the tokens that matter.
func (syn syntax) code(source, ext string) (code []string) {
	if syn.comments[0] == "//" && continuesComment(source) {
		return nil
	}
	depth, end := 0, 0
	for t := range lex.Tokens(source, ext) {
		raw := source[t.Start:t.End]
		gap := source[end:t.Start]
		lineStart := strings.LastIndexByte(gap, '\n') + 1
		last := ""
		if len(code) > 0 {
			last = code[len(code)-1]
		}
		docstring := syn.indents && len(t.Quote) == 3 && depth <= 0 && (last == "" || lineStart > 0 && last == ":")
		if docstring || t.Kind == lex.Comment && syn.isComment(source, t) {
			continue
		}
		closes := t.Kind == lex.Punct && strings.ContainsAny(raw, ")]}")
		switch {
		case lineStart > 0 && (last == "," && closes || last == ";" && syn.loose):
			code = code[:len(code)-1]
		case lineStart > 0 && syn.lines && depth <= 0 && last != "":
			code = append(code, "\n")
		}
		if syn.indents && depth <= 0 && (lineStart > 0 || last == "") {
			code = append(code, "\t"+indentAt(source, t.Start))
		}
		switch {
		case closes:
			depth--
		case t.Kind == lex.Punct && strings.ContainsAny(raw, "([{"):
			depth++
		case t.Kind == lex.String && syn.loose && len(t.Holes) == 0:
			raw = `"` + t.Text
		}
		code, end = append(code, raw), t.End
	}
	if n := len(code); syn.loose && n > 0 && code[n-1] == ";" {
		code = code[:n-1]
	}
	return code
}

func indentAt(source string, at int) string {
	line := source[strings.LastIndexByte(source[:at], '\n')+1 : at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// isComment leaves out another language's comments, the middle of a URL, and orders to the compiler.
func (syn syntax) isComment(source string, t lex.Token) bool {
	opens := func(mark string) bool { return strings.HasPrefix(source[t.Start:], mark) }
	before := source[:t.Start]
	return slices.ContainsFunc(syn.comments, opens) && !slices.ContainsFunc([]string{"//go:", "#!", "#{"}, opens) &&
		!strings.HasSuffix(before, ":") && !strings.HasSuffix(before, "$") && !strings.HasSuffix(before, "${")
}

// continuesComment reports whether every line looks like the inside of a /* */.
func continuesComment(source string) bool {
	for line := range strings.Lines(strings.TrimSpace(source)) {
		line = strings.TrimSpace(line)
		if line != "*" && line != "*/" && line != "/**" && !strings.HasPrefix(line, "* ") {
			return false
		}
	}
	return true
}
