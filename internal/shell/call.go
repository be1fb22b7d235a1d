package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/crate/internal/paths"
)

func (w *walker) call(call *syntax.CallExpr, s scope) string {
	c := s.base
	c.guessed = false
	// A function's body may come from another text than the one that calls it.
	if start, end := call.Pos().Offset(), call.End().Offset(); c.Typed == "" && start < end && end <= uint(len(s.source)) {
		c.Typed = s.source[start:end]
	}
	for _, a := range call.Assigns {
		setting := w.assign(a, s)
		c.Env = append(slices.Clip(c.Env), setting)
		if len(call.Args) == 0 {
			s.set(setting)
		}
	}
	c.Args, c.globs = w.fields(call.Args, s)
	for glob := range s.base.globs {
		c.markGlob(glob)
	}
	c.Dir = s.dir
	return w.run(c, s)
}

func (c *Command) markGlob(arg string) {
	if c.globs == nil {
		c.globs = map[string]bool{}
	}
	c.globs[arg] = true
}

// run records a command, or the commands inside it, and returns what it prints.
func (w *walker) run(c Command, s scope) string {
	w.steps++
	if len(c.Args) == 0 || !w.spend(0) {
		return ""
	}
	if body, ok := w.functions[c.Args[0]]; ok && len(c.Wrappers) == len(s.base.Wrappers) {
		// Hidden while it runs, so that recursion ends.
		delete(w.functions, c.Args[0])
		defer func() { w.functions[c.Args[0]] = body }()
		s.args = c.Args
		return w.stmt(body, s)
	}
	for peel(&c) {
		if len(c.Wrappers) > maxItems {
			w.err = ErrLimit
			return Unknown
		}
	}
	if text, args, ok := w.innerScript(&c); ok {
		if !slices.Contains([]string{"eval", "source", "."}, c.Name()) {
			s = w.subshell(s)
			s.dir = c.Dir
		}
		for _, setting := range c.Env {
			s.set(setting)
		}
		c.Wrappers = append(slices.Clip(c.Wrappers), c.Name())
		s.args, s.base = args, c
		if text == c.Stdin {
			s.base.Stdin = ""
		}
		return w.script(text, s)
	}
	added := w.add(s, c)
	for _, write := range writes(&c) {
		w.record(added, write, c.Remote)
	}
	if !c.guessed {
		s.builtin(&c)
	}
	w.children(c, s)
	return w.output(&c)
}

// innerScript finds the shell text that c exists to run, and its arguments.
func (w *walker) innerScript(c *Command) (text string, args []string, ok bool) {
	switch name := c.Name(); name {
	case "eval":
		return strings.Join(c.Args[1:], " "), nil, true
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "source", ".":
		o := parseOptions(c.Args[1:], "-o -O --rcfile --init-file", true)
		switch {
		case o.has("-n --version --help"):
		case o.has("-c") && len(o.operands) > 0:
			return o.operands[0], o.operands[1:], true
		case len(o.operands) == 0 || o.has("-s"):
			return c.Stdin, append([]string{name}, o.operands...), c.Stdin != "" && c.Stdin != Unknown
		default:
			text, ok = w.written[paths.From(c.Dir, o.operands[0])]
			return text, o.operands, ok && text != Unknown
		}
	default:
		text = w.written[paths.From(c.Dir, c.Args[0])]
		if strings.Contains(c.Args[0], "/") {
			first, _, _ := strings.Cut(text, "\n")
			return text, c.Args, strings.HasPrefix(first, "#!") && strings.Contains(first, "sh")
		}
	}
	return "", nil, false
}

// builtin applies what c does to the shell itself.
func (s scope) builtin(c *Command) {
	switch c.Args[0] {
	case "cd", "pushd":
		target := s.vars["HOME"]
		if operands := parseOptions(c.Args[1:], "", false).operands; len(operands) > 0 {
			target = operands[0]
		}
		if target == "-" {
			target = cmp.Or(s.vars["OLDPWD"], Unknown)
		}
		if c.Args[0] == "pushd" {
			s.pushed = append(slices.Clip(s.pushed), s.dir)
		}
		s.vars["OLDPWD"], s.dir = s.dir, s.abs(target)
		if len(s.dir) > 4096 {
			s.dir = "/" + Unknown
		}
	case "popd":
		if n := len(s.pushed); n > 0 {
			s.dir, s.pushed = s.pushed[n-1], s.pushed[:n-1]
		}
	case "read", "unset":
		for _, name := range c.Args[1:] {
			delete(s.vars, name)
		}
		if found := strings.TrimSpace(c.Stdin); c.Args[0] == "read" && strings.Contains(found, "**") { // from find
			s.vars[c.Args[len(c.Args)-1]] = wildcard + found
		}
	}
}

// children records the commands that c runs besides doing work of its own.
func (w *walker) children(c Command, s scope) {
	child := c
	child.Wrappers, child.Stdin = append(slices.Clip(c.Wrappers), c.Name()), ""
	script := func(text string) {
		inner := w.subshell(s)
		inner.dir, inner.base = c.Dir, child
		w.script(text, inner)
	}
	switch name := c.Name(); {
	case len(child.Wrappers) > maxScopes:
		w.err = ErrLimit
	case name == "find":
		found := findPattern(&c)
		child.globs = map[string]bool{found: true}
		for _, child.Args = range findActions(&c, found) {
			w.run(child, s)
		}
	case name == "trap" && len(c.Args) > 2:
		script(c.Args[1])
	case name == "concurrently":
		for _, text := range c.Operands() {
			script(text)
		}
	case name == "git":
		for _, text := range w.gitScripts(&c) {
			script(text)
		}
	default:
		self := len(w.commands) - 1
		inline := w.inlineScript(&c)
		for _, write := range inlineWrites(inline, c.Dir) {
			w.record(&w.commands[self], write, c.Remote)
		}
		for _, text := range inlineCommands(inline) {
			script(text)
		}
		if w.Guess && inline == nil && !c.guessed {
			commands, scripts := guesses(&c)
			for _, text := range scripts {
				script(text)
			}
			child.guessed = true
			for _, child.Args = range commands {
				w.run(child, s)
			}
		}
	}
}

// Found is the glob that stands, in later commands, for the files that a find command selects.
func (c *Command) Found() string { return paths.From(c.Dir, findPattern(c)) }

// findPattern gives the files that find selects as a glob, or Unknown.
func findPattern(c *Command) string {
	root, name := ".", Unknown
	if len(c.Args) > 1 && !strings.HasPrefix(c.Args[1], "-") {
		root = c.Args[1]
	}
	for i, arg := range c.Args[:len(c.Args)-1] {
		if (arg == "-name" || arg == "-iname") && name == Unknown && c.Args[i-1] != "!" && c.Args[i-1] != "-not" {
			name = c.Args[i+1]
		}
	}
	if name == Unknown && root != "." {
		name = "*"
	}
	return path.Join(root, "**", name)
}

func findActions(c *Command, found string) (actions [][]string) {
	for i := 1; i < len(c.Args); i++ {
		switch c.Args[i] {
		case "-delete":
			actions = append(actions, []string{"rm", found})
		case "-exec", "-execdir", "-ok", "-okdir":
			var args []string
			for i++; i < len(c.Args) && c.Args[i] != ";" && c.Args[i] != "+"; i++ {
				args = append(args, strings.Replace(c.Args[i], "{}", found, 4))
			}
			actions = append(actions, args)
		}
	}
	return actions
}
