package match

import (
	"slices"
	"strings"

	"example.com/crate/internal/shell"
)

func anyCommand(patterns []string, c *shell.Command) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return commandMatches(strings.Fields(p), c) })
}

// commandMatches reads a pattern as settings, a program, its first operands in
// order ("**" skips some), and options that may stand anywhere.
func commandMatches(pattern []string, c *shell.Command) bool {
	for ; len(pattern) > 0 && strings.Contains(pattern[0], "="); pattern = pattern[1:] {
		if !slices.ContainsFunc(c.Env, func(s string) bool { return word(strings.ToLower(pattern[0]), strings.ToLower(s)) }) {
			return false
		}
	}
	if len(pattern) == 0 {
		return true
	}
	if !word(pattern[0], c.Name()) && !word(strings.TrimPrefix(pattern[0], "./"), strings.TrimPrefix(c.Args[0], "./")) {
		return false
	}
	operands, skipping := c.Operands(), false
	for _, glob := range pattern[1:] {
		switch {
		case strings.HasPrefix(strings.TrimLeft(glob, "{"), "-"):
			if !hasOption(glob, c) {
				return false
			}
		case glob == "**":
			skipping = true
		default:
			i := slices.IndexFunc(operands, func(operand string) bool { return word(glob, operand) })
			if i < 0 || i > 0 && !skipping {
				return false
			}
			operands, skipping = operands[i+1:], false
		}
	}
	return true
}

func hasOption(glob string, c *shell.Command) bool {
	named := func(option string) bool {
		name, _, _ := strings.Cut(option, "=")
		return word(glob, option) || word(glob, name)
	}
	if slices.ContainsFunc(c.Options(), named) {
		return true
	}
	// Some programs, such as terraform, have long options with one dash.
	return len(glob) > 3 && !strings.Contains(glob, "--") && slices.ContainsFunc(c.Args[1:], named)
}

// word matches an argument, in which a slash is nothing special.
func word(glob, arg string) bool {
	const slash = "\x00"
	return matches(strings.ReplaceAll(glob, "/", slash), strings.ReplaceAll(arg, "/", slash))
}
