package shell

import (
	"slices"
	"strings"
)

// valued lists the options of a program that take the next word as their value.
// Without it, the "x" of "git -C x reset" would pass for the subcommand.
func valued(program string) (list string, known bool) {
	switch program {
	case "git":
		return "-C -c --git-dir --work-tree --namespace --config-env -m --message -F --source", true
	case "npm":
		return "-C --prefix -w --workspace --registry --userconfig --globalconfig --cache --loglevel --tag --otp --access --scope --location", true
	case "pnpm":
		return "-C --dir -F --filter --filter-prod --registry --loglevel --reporter --tag --otp --access --workspace-concurrency --publish-branch", true
	case "yarn":
		return "--cwd --registry --tag --otp --access --from --include --exclude -j --jobs --new-version", true
	case "bun":
		return "--cwd -F --filter -c --config --registry --tag --otp --access", true
	case "cargo":
		return "-C -Z --config --color -p --package --manifest-path --registry --token --features -F --target -j", true
	case "gh":
		return "-R --repo -t --title -n --notes -F --notes-file -b --body --target -X --method", true
	case "docker", "podman", "docker-compose", "podman-compose":
		return "-f --file -p --project-name --project-directory --profile --env-file -H --host -c --context --config", true
	case "kubectl":
		return "-n --namespace --context --kubeconfig -c --container -f --filename -l --selector -o --output", true
	case "make":
		return "-C -f -I -o -W --directory --file", true
	case "go":
		return "-C", true
	}
	return "", false
}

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

// among reports whether word is in a list separated by spaces.
func among(word, list string) bool {
	for item := range strings.SplitSeq(list, " ") {
		if item == word {
			return word != ""
		}
	}
	return false
}

func (o options) has(names ...string) bool { return len(o.values(names...)) > 0 }

func (o options) values(names ...string) (values []string) {
	for _, opt := range o.set {
		if slices.Contains(names, opt.name) {
			values = append(values, opt.value)
		}
	}
	return values
}

func (o options) value(names ...string) string {
	if values := o.values(names...); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (c *Command) options() options {
	takeValue, _ := valued(c.Name())
	args := c.Args[1:]
	if c.Name() == "cargo" && len(args) > 0 && strings.HasPrefix(args[0], "+") {
		args = args[1:] // a toolchain
	}
	return parseOptions(args, takeValue, false)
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
