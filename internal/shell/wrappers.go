package shell

import (
	"slices"
	"strings"

	"example.com/crate/internal/text"
)

// A wrapper is a program that exists to run another.
type wrapper struct {
	valued   string // its options that take a value
	chdir    string // those that name the folder to run in
	script   string // those whose value is shell text
	inert    string // those with which it runs nothing
	operands int    // its own, before the command
	joins    bool   // the command's words are joined and given to a shell
	remote   bool
}

const containerOptions = "-e --env --env-file -u --user -w --workdir -v --volume -p --publish --name --network --net " +
	"--entrypoint --platform --mount -l --label --index -m --memory --cpus --add-host --cap-add --pull"

// wrapperFor takes a program's name, followed by its subcommand if that matters.
func wrapperFor(name string) (wrapper, bool) {
	switch name {
	case "builtin", "nohup", "setsid", "unbuffer", "chronic", "noglob", "busybox", "corepack", "cross-env", "caffeinate":
		return wrapper{}, true
	case "command":
		return wrapper{inert: "-v -V"}, true
	case "exec":
		return wrapper{valued: "-a"}, true
	case "sudo", "doas":
		return wrapper{valued: "-u --user -g --group -h --host -p --prompt -C -D --chdir -R -T -U", chdir: "-D --chdir", inert: "-l --list -v"}, true
	case "su", "runuser":
		return wrapper{valued: "-c --command -s --shell -u -g", script: "-c --command"}, true
	case "env":
		return wrapper{valued: "-u --unset -C --chdir -S --split-string", chdir: "-C --chdir", script: "-S --split-string"}, true
	case "time":
		return wrapper{valued: "-f --format -o --output"}, true
	case "nice", "ionice":
		return wrapper{valued: "-n --adjustment -c"}, true
	case "stdbuf":
		return wrapper{valued: "-i -o -e"}, true
	case "timeout", "gtimeout":
		return wrapper{valued: "-s --signal -k --kill-after", operands: 1}, true
	case "flock":
		return wrapper{valued: "-w --timeout -E -c --command", script: "-c --command", operands: 1}, true
	case "taskset", "direnv exec", "rustup run":
		return wrapper{operands: 1}, true
	case "watch":
		return wrapper{valued: "-n --interval", joins: true}, true
	case "xargs", "parallel":
		return wrapper{valued: "-I -n -P -j -L -d -a -E -s --max-args --max-procs --delimiter --arg-file"}, true
	case "xvfb-run":
		return wrapper{valued: "-s --server-args -n -e"}, true
	case "dotenv":
		return wrapper{valued: "-e -v -c -f"}, true
	case "npx", "pnpx", "bunx", "npm exec", "npm x", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bun x":
		return wrapper{valued: "-p --package -c --call -w --workspace", script: "-c --call"}, true
	case "uvx", "uv run", "poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pipx run", "pixi run", "bundle exec":
		return wrapper{valued: "--with --from --python -p --project --directory --group --extra --package --env-file -e", chdir: "--directory"}, true
	case "conda run", "mamba run", "micromamba run":
		return wrapper{valued: "-n --name -p --prefix"}, true
	case "crate run", "crate learn", "crate-exec", "crate-scrub":
		return wrapper{valued: "--profile --workspace --read --write --env --allow-host --allow-port --plan --out --timeout"}, true
	case "mise exec", "mise x", "op run", "doppler run", "dotenvx run", "infisical run", "aws-vault exec", "devbox run":
		return wrapper{operands: untilDashes}, true
	case "kubectl exec":
		return wrapper{operands: untilDashes, remote: true}, true
	case "docker exec", "docker run", "podman exec", "podman run", "docker-compose exec", "docker-compose run":
		return wrapper{valued: containerOptions, operands: 1, remote: true}, true
	case "ssh":
		return wrapper{valued: "-p -i -o -l -F -J -L -R -D -b -c -E -S -W", operands: 1, joins: true, remote: true}, true
	}
	return wrapper{}, false
}

const untilDashes = -1

// peel replaces c's arguments with those of the command that it wraps, if any.
func peel(c *Command) bool {
	name, rest := c.Name(), c.Args[1:]
	how, ok := wrapperFor(name)
	if !ok {
		takeValue, _ := valued(name)
		rest = parseOptions(rest, takeValue, true).operands
		if len(rest) > 1 && rest[0] == "compose" {
			name, rest = "docker-compose", parseOptions(rest[1:], takeValue, true).operands
		}
		if len(rest) == 0 {
			return false
		}
		if how, ok = wrapperFor(name + " " + rest[0]); !ok {
			return false
		}
		rest = rest[1:]
	}
	o := how.split(rest, name == "su")
	args := o.operands
	if script := o.value(strings.Fields(how.script)...); script != "" {
		args = []string{"sh", "-c", script}
	} else if how.joins && len(args) > 0 {
		args = []string{"sh", "-c", strings.Join(args, " ")}
	}
	env := slices.Clip(c.Env)
	for len(args) > 0 && isSetting(args[0]) {
		env, args = append(env, args[0]), args[1:]
	}
	if len(args) == 0 || o.has(strings.Fields(how.inert)...) {
		return false
	}
	if name == "xargs" {
		args = c.feed(args, o.value("-I"))
	}
	if program, _, versioned := strings.Cut(args[0], "@"); versioned && program != "" && !strings.Contains(program, "/") {
		args = append([]string{program}, args[1:]...)
	}
	c.Args, c.Env, c.Wrappers = args, env, append(slices.Clip(c.Wrappers), name)
	c.Dir = resolve(c.Dir, o.value(strings.Fields(how.chdir)...))
	c.Remote = c.Remote || how.remote
	return true
}

// split leaves the wrapped command as the operands.
func (how wrapper) split(args []string, optionsAnywhere bool) options {
	if how.operands == untilDashes {
		if i := slices.Index(args, "--"); i >= 0 {
			return options{operands: args[i+1:]}
		}
		return options{}
	}
	o := parseOptions(args, how.valued, !optionsAnywhere)
	if how.operands > 0 {
		after := parseOptions(o.operands[min(how.operands, len(o.operands)):], how.valued, true)
		o.set, o.operands = append(o.set, after.set...), after.operands
	}
	return o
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
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = text.ShellWord(arg)
	}
	return strings.Join(words, " ")
}
