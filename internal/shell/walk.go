package shell

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"example.com/crate/internal/paths"
)

// ErrLimit is wrapped by the error for a script too large to follow.
var ErrLimit = errors.New("the command is too large or too deeply nested to check")

type walker struct {
	Parser
	aliases   map[string]string // git's, as the script sets them
	commands  []Command
	functions map[string]*syntax.Stmt
	written   map[string]string // files whose whole text the script gave
	steps     int
	bytes     int
	scopes    int
	err       error
}

// spend counts work against the limits, and reports whether to go on.
func (w *walker) spend(bytes int) bool {
	w.bytes += bytes
	if w.bytes > maxText || w.steps > maxSteps {
		w.err = ErrLimit
		return false
	}
	return true
}

// script walks text and returns what it prints.
func (w *walker) script(text string, s scope) string {
	w.scopes++
	if w.scopes > maxScopes {
		w.err = ErrLimit
	}
	defer func() { w.scopes-- }()
	if w.scopes > maxScopes || !w.spend(len(text)) {
		return Unknown
	}
	stmts, err := parse(text, syntax.LangBash)
	if err != nil && !errors.Is(err, ErrLimit) { // on macOS, agents write for zsh
		if more, zshErr := parse(text, syntax.LangZsh); zshErr == nil {
			stmts, err = more, nil
		}
	}
	if w.err == nil && (w.scopes == 1 || errors.Is(err, ErrLimit)) && err != nil {
		w.err = fmt.Errorf("parsing the command: %w", err)
	}
	s.source = text
	return w.list(stmts, s)
}

// parsers saves an allocation that is larger than most scripts. A transcript
// holds tens of thousands of them.
var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

func parse(text string, lang syntax.LangVariant) (stmts []*syntax.Stmt, err error) {
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	syntax.Variant(lang)(parser)
	for stmt, fault := range parser.StmtsSeq(strings.NewReader(text)) {
		if err = cmp.Or(err, fault); stmt != nil && err == nil {
			stmts = append(stmts, stmt)
		}
	}
	if fault, ok := errors.AsType[syntax.ParseError](err); ok && strings.HasPrefix(fault.Text, "nesting is deeper") {
		err = ErrLimit
	}
	return stmts, err
}

func (w *walker) list(stmts []*syntax.Stmt, s scope) string {
	var out strings.Builder
	for _, stmt := range stmts {
		out.WriteString(w.stmt(stmt, s))
	}
	return out.String()
}

// join records the operator after the commands from index first on.
func (w *walker) join(first int, op string) {
	if n := len(w.commands); n > first {
		w.commands[n-1].Next = op
	}
}

func (w *walker) stmt(stmt *syntax.Stmt, s scope) string {
	w.steps++
	if stmt == nil || !w.spend(0) {
		return ""
	}
	if stmt.Background {
		s = w.subshell(s)
		s.base.Background = true
	}
	redirects := w.redirects(stmt.Redirs, &s)
	first := len(w.commands)
	out := w.command(stmt.Cmd, s)
	w.spend(len(out))
	if len(redirects) > 0 && len(w.commands) == first {
		w.add(s, Command{Args: []string{":"}, Dir: s.dir, Remote: s.base.Remote})
	}
	for _, r := range redirects {
		if r.stdout {
			r.Text, out = out, ""
		}
		w.record(&w.commands[len(w.commands)-1], r.Write, s.base.Remote)
	}
	if stmt.Background {
		w.join(first, "&")
	}
	return out
}

func (w *walker) add(s scope, c Command) *Command {
	c.Next = ";"
	c.Env = append(slices.Clip(s.exported), c.Env...)
	w.spend(16 * len(c.Env))
	w.commands = append(w.commands, c)
	return &w.commands[len(w.commands)-1]
}

func (w *walker) record(c *Command, write Write, remote bool) {
	w.steps++
	if remote || strings.HasPrefix(write.Path, "/dev/") || !w.spend(len(write.Path)) {
		return
	}
	if w.written == nil {
		w.written = map[string]string{}
	}
	if write.Op == Replace {
		w.written[write.Path] = write.Text
	} else {
		delete(w.written, write.Path)
	}
	c.Writes = append(c.Writes, write)
}

func (w *walker) command(cmd syntax.Command, s scope) string {
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		return w.call(cmd, s)
	case *syntax.BinaryCmd:
		return w.chain(cmd, s)
	case *syntax.Block:
		return w.list(cmd.Stmts, s)
	case *syntax.Subshell:
		return w.list(cmd.Stmts, w.subshell(s))
	case *syntax.TimeClause:
		return w.stmt(cmd.Stmt, s)
	case *syntax.CoprocClause:
		w.stmt(cmd.Stmt, w.subshell(s))
	case *syntax.IfClause:
		var out strings.Builder
		for ; cmd != nil; cmd = cmd.Else {
			out.WriteString(w.list(cmd.Cond, s) + w.list(cmd.Then, s))
		}
		return out.String()
	case *syntax.WhileClause:
		return w.list(cmd.Cond, s) + w.list(cmd.Do, s)
	case *syntax.ForClause:
		return w.loop(cmd, s)
	case *syntax.CaseClause:
		w.text(cmd.Word, s)
		for _, item := range cmd.Items {
			w.list(item.Stmts, s)
		}
		return Unknown
	case *syntax.TestClause, *syntax.ArithmCmd, *syntax.LetClause:
		w.substitutions(cmd, s)
	case *syntax.FuncDecl:
		if w.functions == nil {
			w.functions = map[string]*syntax.Stmt{}
		}
		if cmd.Name != nil {
			w.functions[cmd.Name.Value] = cmd.Body
		}
	case *syntax.DeclClause:
		for _, a := range cmd.Args {
			if setting := w.assign(a, s); setting != "" {
				s.set(setting)
				if cmd.Variant.Value == "export" {
					s.exported = append(s.exported, setting)
				}
			}
		}
	}
	return ""
}

// chain walks a && b || c | d. The tree leans left, and may be very long.
func (w *walker) chain(last *syntax.BinaryCmd, s scope) string {
	isPipe := func(b *syntax.BinaryCmd) bool { return b.Op == syntax.Pipe || b.Op == syntax.PipeAll }
	pipe := isPipe(last)
	stmts, ops := []*syntax.Stmt{last.Y}, []string{""}
	for link := last; ; {
		ops = append(ops, link.Op.String())
		left, ok := link.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != pipe || len(link.X.Redirs) > 0 {
			stmts = append(stmts, link.X)
			break
		}
		stmts, link = append(stmts, left.Y), left
	}
	var out strings.Builder
	for i, stmt := range slices.Backward(stmts) {
		first, part, op := len(w.commands), s, ops[i]
		if pipe {
			part = w.subshell(s)
			if i < len(stmts)-1 {
				part.base.Stdin, part.base.stdinFile = out.String(), w.catted()
				out.Reset()
			}
			if i > 0 {
				part.base.Piped, part.base.Stdout, op = true, "", "|"
			}
		}
		out.WriteString(w.stmt(stmt, part))
		if i > 0 {
			w.join(first, op)
		}
	}
	return out.String()
}

// catted names the file that the latest command, "cat FILE", printed.
func (w *walker) catted() string {
	if n := len(w.commands); n > 0 {
		if c := &w.commands[n-1]; c.Name() == "cat" && len(c.Args) == 2 {
			return paths.From(c.Dir, c.Args[1])
		}
	}
	return ""
}

func (w *walker) loop(loop *syntax.ForClause, s scope) string {
	iter, ok := loop.Loop.(*syntax.WordIter)
	if !ok || iter.Name == nil { // zsh allows several names
		return w.list(loop.Do, s)
	}
	items, globs := w.fields(iter.Items, s)
	if len(items) == 0 {
		items = []string{Unknown}
	}
	var out strings.Builder
	for _, item := range items[:min(len(items), maxItems)] {
		if globs[item] {
			item = wildcard + item
		}
		s.vars[iter.Name.Value] = item
		out.WriteString(w.list(loop.Do, s))
	}
	return out.String()
}

// assign returns NAME=value, or "" for a bare name.
func (w *walker) assign(a *syntax.Assign, s scope) string {
	if a.Name == nil || a.Naked {
		return ""
	}
	value := w.text(a.Value, s)
	if a.Array != nil {
		var items []string
		for _, e := range a.Array.Elems {
			items = append(items, w.text(e.Value, s))
		}
		value = strings.Join(items, " ")
	}
	if a.Append {
		value = s.vars[a.Name.Value] + value
	}
	return a.Name.Value + "=" + value
}
