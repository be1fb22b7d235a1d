package match

import (
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/quellis/change"
	"example.com/crate/internal/quellis/pattern"
	"example.com/crate/internal/shell"
)

func anyCommand(patterns []string, c *shell.Command) bool {
	name := c.Name()
	return slices.ContainsFunc(patterns, func(p string) bool { return mayName(p, name) && commandMatches(strings.Fields(p), c) })
}

// mayName rules out a pattern that is about another program, as nearly all of the
// hundreds that a command meets are, by one look at its first word.
func mayName(p, name string) bool {
	for i := range len(p) {
		switch p[i] {
		case ' ':
			return i == 0 || strings.Contains(p[:i], name)
		case '*', '?', '[', '\\', '=', '/', '\t':
			return true
		case '{', '}':
			// Unless the braces are the whole word, the name need not stand in one piece.
			if p[i] == '{' && i > 0 || p[i] == '}' && i+1 < len(p) && p[i+1] != ' ' {
				return true
			}
		}
	}
	return strings.Contains(p, name)
}

// commandMatches reads a pattern as settings, a program, its first operands in
// order ("**" skips some), and options that may stand anywhere.
func commandMatches(globs []string, c *shell.Command) bool {
	for ; len(globs) > 0 && strings.Contains(globs[0], "="); globs = globs[1:] {
		if !slices.ContainsFunc(c.Env, func(s string) bool { return pattern.Word(strings.ToLower(globs[0]), strings.ToLower(s)) }) {
			return false
		}
	}
	if len(globs) == 0 {
		return true
	}
	if !pattern.Word(globs[0], c.Name()) && !pattern.Word(strings.TrimPrefix(globs[0], "./"), strings.TrimPrefix(c.Args[0], "./")) {
		return false
	}
	operands, skipping := c.Operands(), false
	for i, glob := range globs[1:] {
		switch {
		case isOption(globs[i]) && hasOption(globs[i]+"="+glob, c):
			// The value of the option before it, as in "-X DELETE".
		case isOption(glob):
			if !hasOption(glob, c) {
				return false
			}
		case glob == "**":
			skipping = true
		default:
			i := slices.IndexFunc(operands, func(operand string) bool { return pattern.Word(glob, operand) })
			if i < 0 || i > 0 && !skipping {
				return false
			}
			operands, skipping = operands[i+1:], false
		}
	}
	return true
}

func isOption(glob string) bool { return strings.HasPrefix(strings.TrimLeft(glob, "{"), "-") }

func hasOption(glob string, c *shell.Command) bool {
	named := func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return pattern.Word(glob, option) || pattern.Word(glob, name)
	}
	if slices.ContainsFunc(c.Options(), named) {
		return true
	}
	// Some programs, such as terraform, have long options with one dash.
	return len(glob) > 3 && !strings.Contains(glob, "--") && slices.ContainsFunc(c.Args[1:], named)
}

// arguments gives all that a command is told, an item to a line. That takes in a
// file of SQL, unless it is a migration, which has a rule of its own.
func arguments(c *shell.Command) string {
	items := append(slices.Clone(c.Args[1:]), c.Stdin)
	for _, arg := range append(slices.Clip(c.Args[1:]), c.StdinFile()) {
		name := strings.TrimPrefix(arg, "--file=")
		if strings.HasSuffix(name, ".sql") && !strings.Contains(name, "migrat") {
			items = append(items, new(change.Finder).Read(paths.From(c.Dir, name)))
		}
	}
	return strings.Join(items, "\n")
}
