package shell

import "strings"

type option struct{ name, value string }

type options struct {
	set      []option
	operands []string
	// dashes is how many operands came before "--", or -1.
	dashes int
}

// parseOptions splits args as getopt would: -abc is three options, and those in
// takeValue have one. With firstEnds, the first operand ends the options.
func parseOptions(args []string, takeValue string, firstEnds bool) options {
	o := options{dashes: -1}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		next := func() string {
			i++
			if i < len(args) {
				return args[i]
			}
			return ""
		}
		switch {
		case arg == "--":
			o.dashes, o.operands = len(o.operands), append(o.operands, args[i+1:]...)
			return o
		case len(arg) < 2 || arg[0] != '-':
			if firstEnds {
				o.operands = args[i:]
				return o
			}
			o.operands = append(o.operands, arg)
		case arg[1] == '-':
			name, value, joined := strings.Cut(arg, "=")
			if !joined && among(name, takeValue) {
				value = next()
			}
			o.set = append(o.set, option{name, value})
		default:
			for j := 1; j < min(len(arg), maxItems); j++ {
				opt := option{name: "-" + arg[j:j+1]}
				if among(opt.name, takeValue) {
					opt.value = arg[j+1:]
					if opt.value == "" {
						opt.value = next()
					}
					j = len(arg)
				}
				o.set = append(o.set, opt)
			}
		}
	}
	return o
}

// among reports whether word is in a list that has white space between its items.
func among(word, list string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

// has reports whether any of the listed options was given.
func (o options) has(names string) bool { return len(o.values(names)) > 0 }

func (o options) values(names string) (values []string) {
	for _, opt := range o.set {
		if among(opt.name, names) {
			values = append(values, opt.value)
		}
	}
	return values
}

// value is that of the last of the listed options, which is the one that counts.
func (o options) value(names string) string {
	if values := o.values(names); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (c *Command) options() options {
	program, _ := c.lookUp(c.Name())
	args := c.Args[1:]
	if c.Name() == "cargo" && len(args) > 0 && strings.HasPrefix(args[0], "+") {
		args = args[1:] // a toolchain
	}
	return parseOptions(args, program.Valued, false)
}

// leadingOptions reads the options before the subcommand, which is left as the first operand.
func (c *Command) leadingOptions() options {
	program, _ := c.lookUp(c.Name())
	return parseOptions(c.Args[1:], program.Valued, true)
}

// Operands lists the arguments that are neither options nor, for the common
// programs, options' values. The first is the subcommand, if there is one.
func (c *Command) Operands() []string { return c.options().operands }

// Options lists the options before any "--", as "-n", "--name" or "--name=value".
func (c *Command) Options() (list []string) {
	for _, opt := range c.options().set {
		if opt.value != "" {
			opt.name += "=" + opt.value
		}
		list = append(list, opt.name)
	}
	return list
}

// Has reports whether one of the options, which have spaces between them, was given.
func (c *Command) Has(names string) bool { return c.options().has(names) }

// IsGlob reports whether an argument holds an unquoted wildcard.
func (c *Command) IsGlob(arg string) bool { return c.globs[arg] }

// Arguments are a command's, split for a caller who knows its grammar.
type Arguments struct {
	// Operands are those that are no options. The first Dashes of them came
	// before "--"; with no "--", Dashes is -1.
	Operands []string
	Dashes   int

	options options
}

// Split reads args as getopt would. The options in valued take a value.
func Split(args []string, valued string) Arguments {
	o := parseOptions(args, valued, false)
	return Arguments{o.operands, o.dashes, o}
}

// Has reports whether one of the options was given.
func (a Arguments) Has(names string) bool { return a.options.has(names) }

// Values lists what the options were given, one for each use.
func (a Arguments) Values(names string) []string { return a.options.values(names) }

// Operand returns the one at index i, or "".
func (a Arguments) Operand(i int) string {
	if i < len(a.Operands) {
		return a.Operands[i]
	}
	return ""
}
