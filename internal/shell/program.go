package shell

import (
	"errors"
	"slices"
)

//go:generate go test -run TestCompiled -update

// A Program says how to read one program's command line. The built-in ones are
// in programs.toml, and a pack may add more. Each list of options is one string,
// with spaces between them.
type Program struct {
	// Names are each a program, followed by its subcommands where they matter.
	Names []string `toml:"names"`
	// Valued lists the options that take the next word as their value.
	Valued string `toml:"valued"`
	// Inert lists the options with which it runs and writes nothing.
	Inert string `toml:"inert"`
	// Launches says that some of its arguments may be a command, as those of a
	// program with no entry may.
	Launches bool `toml:"launches"`
	// Runs is set for a program that exists to run another.
	Runs *Wrapper `toml:"runs"`
	// Writes is set for a program that changes the files that it is given.
	Writes *Writer `toml:"writes"`
}

// A Wrapper says where the wrapped command is, and how it runs.
type Wrapper struct {
	// Operands counts the wrapper's own, which come before the command.
	Operands int `toml:"operands"`
	// After lists words, such as "--", of which one must precede the command.
	After string `toml:"after"`
	// Script lists the options whose value is shell text.
	Script string `toml:"script"`
	// Chdir lists the options that name the folder to run in.
	Chdir string `toml:"chdir"`
	// OptionsAnywhere says that its options may also follow an operand.
	OptionsAnywhere bool `toml:"options_anywhere"`
	// Joins says that the command's words are joined and given to a shell.
	Joins bool `toml:"joins"`
	// Remote says that the command runs in a container or on another host.
	Remote bool `toml:"remote"`
}

// A Writer says which files a program changes, and how.
type Writer struct {
	// How is "create", "replace", "modify" or "remove".
	How string `toml:"how"`
	// Options lists those that name a file. With none, the operands are the files.
	Options string `toml:"options"`
	// Default is the file when the command names none.
	Default string `toml:"default"`
	// Append lists the options with which it adds to a file's end.
	Append string `toml:"append"`
	// Stdin says that what it writes is its input.
	Stdin bool `toml:"stdin"`
}

// Check reports what is wrong with an entry that a person wrote.
func (p *Program) Check() error {
	switch {
	case len(p.Names) == 0:
		return errors.New(`it needs names, such as ["deploy"] or ["task run"]`)
	case p.Runs != nil && p.Runs.Operands < 0:
		return errors.New("runs.operands can't be negative")
	case p.Writes != nil && !among(p.Writes.How, "create replace modify remove"):
		return errors.New(`writes.how must be "create", "replace", "modify" or "remove"`)
	}
	return nil
}

// unlisted stands for every program that has no entry.
var unlisted Program

// lookUp finds the entry for a name, and reports whether one of its subcommands
// has an entry too. A pack's entry comes before a built-in one.
func (c *Command) lookUp(name string) (found *Program, hasSubcommands bool) {
	found = &unlisted
	for _, list := range [][]Program{c.programs, builtIn} {
		for i := range list {
			for _, known := range list[i].Names {
				switch {
				case len(known) > len(name) && known[len(name)] == ' ':
					hasSubcommands = hasSubcommands || known[:len(name)] == name
				case known == name && found == &unlisted:
					found = &list[i]
				}
			}
		}
	}
	return found, hasSubcommands
}

// program finds the entry that names the most of c's subcommands, and returns
// the arguments that follow them.
func (c *Command) program() (p *Program, args []string) {
	name := c.Name()
	p, deeper := c.lookUp(name)
	args = c.Args[1:]
	for rest := args; deeper; {
		rest = parseOptions(rest, p.Valued, true).operands
		if len(rest) == 0 {
			break
		}
		name, rest = name+" "+rest[0], rest[1:]
		var sub *Program
		sub, deeper = c.lookUp(name)
		if sub != &unlisted {
			p, args = sub, rest
		}
	}
	return p, args
}

// writes lists the changes of a program that has a Writer.
func (p *Program) writes(c *Command, args []string) []Write {
	how, o := p.Writes, parseOptions(args, p.Valued, false)
	if o.has(p.Inert) {
		return nil
	}
	files := o.operands
	if how.Options != "" {
		files = o.values(how.Options)
	}
	if len(files) == 0 {
		files = []string{how.Default}
	}
	text := Unknown
	if how.Stdin && c.Stdin != "" {
		text = c.Stdin
	}
	switch {
	case o.has(how.Append):
		return c.each(Append, text, files...)
	case how.How == "modify":
		return c.each(Modify, text, files...)
	case how.How == "remove":
		return c.each(Remove, "", files...)
	case how.How == "replace":
		return c.each(Replace, text, files...)
	}
	created := c.each(Replace, "", files...)
	for i := range created {
		created[i].KeepExisting = true
	}
	return created
}

// split leaves the command that a wrapper runs as the operands.
func (p *Program) split(args []string) options {
	how := p.Runs
	if how.After != "" {
		i := slices.IndexFunc(args, func(arg string) bool { return among(arg, how.After) })
		if i < 0 {
			return options{}
		}
		return options{operands: args[i+1:]}
	}
	o := parseOptions(args, p.Valued, !how.OptionsAnywhere)
	if how.Operands > 0 {
		after := parseOptions(o.operands[min(how.Operands, len(o.operands)):], p.Valued, true)
		o.set, o.operands = append(o.set, after.set...), after.operands
	}
	return o
}
