package shell

import (
	"slices"
	"strings"

	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
)

// peel replaces c's arguments with those of the command that it wraps, if any.
func peel(c *Command) bool {
	program, rest := c.program()
	name, how := c.Name(), program.Runs
	if how == nil {
		return false
	}
	o := program.split(rest)
	args := o.operands
	if name == "env" && len(args) > 0 && args[0] == "-" { // the old spelling of -i
		o = program.split(args[1:])
		args = o.operands
	}
	if script := o.value(how.Script); script != "" {
		if name == "env" { // which goes on with the words after the string
			script += " " + text.ShellLine(rest[slices.IndexFunc(rest, func(arg string) bool { return strings.HasSuffix(arg, script) })+1:])
		}
		args = []string{"sh", "-c", script}
	} else if how.Joins && len(args) > 0 {
		args = []string{"sh", "-c", strings.Join(args, " ")}
	}
	env := slices.Clip(c.Env)
	for len(args) > 0 && isSetting(args[0]) {
		env, args = append(env, args[0]), args[1:]
	}
	if len(args) == 0 || o.has(program.Inert) {
		return false
	}
	if name == "xargs" {
		args = c.feed(args, o.value("-I"))
	}
	// As in "npx vitest@3".
	if bare, _, versioned := strings.Cut(args[0], "@"); versioned && bare != "" && !strings.Contains(bare, "/") {
		args = append([]string{bare}, args[1:]...)
	}
	c.Args, c.Env, c.Wrappers = args, env, append(slices.Clip(c.Wrappers), name)
	c.Dir = paths.From(c.Dir, o.value(how.Chdir))
	c.Remote = c.Remote || how.Remote
	return true
}

// feed gives a command the words that xargs reads.
func (c *Command) feed(args []string, placeholder string) []string {
	words := strings.Fields(c.Stdin)
	c.Stdin = ""
	if len(words) == 0 {
		words = []string{Unknown}
	}
	words = words[:min(len(words), maxItems)]
	for _, word := range words {
		if strings.Contains(word, "**") { // from find
			c.markGlob(word)
		}
	}
	if placeholder == "" {
		return slices.Concat(args, words)
	}
	args = slices.Clone(args)
	for i := range args {
		args[i] = strings.Replace(args[i], placeholder, words[0][:min(len(words[0]), 4096)], 4)
	}
	return args
}

func isSetting(word string) bool {
	name, _, ok := strings.Cut(word, "=")
	return ok && name != "" && !strings.ContainsAny(name, "/-. ")
}

// commandLine turns arguments back into shell text. A lone one is that already.
func commandLine(args []string) string {
	if len(args) == 1 {
		return args[0]
	}
	return text.ShellLine(args)
}
