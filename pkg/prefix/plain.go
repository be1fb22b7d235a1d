package prefix

import (
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// maxPlain is the longest command that can be plain, in bytes.
const maxPlain = 16 << 10

// A step is one command of a plain command line.
type step struct {
	args []string
	// piped is set if it reads the step before.
	piped bool
	// expands is set if the shell may turn a word into file names.
	expands bool
}

// plainSteps returns the commands of a line whose effect its words give away:
// fixed words joined by &&, ||, ; and |. Only such a line can get more than the
// default, so anything else that a shell can do gives nil.
func plainSteps(command string) []step {
	// Parsers disagree about control characters and the edge cases of backslashes.
	odd := func(r rune) bool { return r == '\\' || unicode.IsControl(r) && r != '\n' && r != '\t' }
	if len(command) > maxPlain || strings.ContainsFunc(command, odd) {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil
	}
	var steps []step
	var add func(s *syntax.Stmt, piped bool) bool
	add = func(s *syntax.Stmt, piped bool) bool {
		if s.Negated || s.Background || s.Coprocess || slices.ContainsFunc(s.Redirs, opensFile) {
			return false
		}
		switch cmd := s.Cmd.(type) {
		case *syntax.BinaryCmd:
			return cmd.Op != syntax.PipeAll && add(cmd.X, piped) && add(cmd.Y, cmd.Op == syntax.Pipe)
		case *syntax.CallExpr:
			step, ok := stepOf(cmd, piped)
			steps = append(steps, step)
			return ok
		}
		return false
	}
	for _, s := range file.Stmts {
		if !add(s, false) {
			return nil
		}
	}
	return steps
}

func stepOf(call *syntax.CallExpr, piped bool) (step, bool) {
	s := step{piped: piped}
	for _, word := range call.Args {
		arg, ok := literal(word)
		if !ok {
			return s, false
		}
		s.args = append(s.args, arg)
		for _, part := range word.Parts {
			if lit, ok := part.(*syntax.Lit); ok && strings.ContainsAny(lit.Value, "~*?[{") {
				s.expands = true
			}
		}
	}
	return s, len(call.Assigns) == 0
}

func opensFile(r *syntax.Redirect) bool {
	if r.N != nil && r.N.Value != "1" && r.N.Value != "2" {
		return true
	}
	switch target := r.Word.Lit(); r.Op {
	case syntax.DplOut:
		return target != "1" && target != "2"
	case syntax.RdrIn, syntax.RdrOut:
		return target != "/dev/null"
	}
	return true
}

// neutral steps use no right of their own: cd, and head or tail on a pipe.
func (s step) neutral() bool {
	switch s.args[0] {
	case "cd":
		return len(s.args) == 2 && !s.piped
	case "head", "tail":
		return s.piped && strings.Trim(strings.Join(s.args[1:], ""), "-+nc0123456789") == "" && s.namesNoFile()
	}
	return false
}

// namesNoFile reports whether each argument is an option or the count after one.
func (s step) namesNoFile() bool {
	for i, arg := range s.args[1:] {
		if before := s.args[i]; !strings.HasPrefix(arg, "-") && before != "-n" && before != "-c" || arg == "--" {
			return false
		}
	}
	return true
}
