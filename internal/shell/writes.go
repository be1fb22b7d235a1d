package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/crate/internal/paths"
)

// writes lists what c changes by its arguments, for the programs that agents
// change files with.
func writes(c *Command) []Write {
	if program, args := c.program(); program.Writes != nil {
		return program.writes(c, args)
	}
	parse := func(takeValue string) options { return parseOptions(c.Args[1:], takeValue, false) }
	switch c.Name() {
	case "sed", "gsed", "awk", "gawk", "perl", "ruby":
		if _, files, inPlace := streamEditor(c); inPlace {
			return c.each(Modify, Unknown+scriptText(c), files...)
		}
	case "sd":
		if o := parse("-f -n"); len(o.operands) > 2 && !o.has("-p --preview") {
			return c.each(Modify, Unknown+"\n"+unescape(o.operands[1]), o.operands[2:]...)
		}
	case "yq":
		if o := parse(""); o.has("-i --inplace") && len(o.operands) > 1 {
			return c.each(Modify, Unknown, o.operands[len(o.operands)-1])
		}
	case "ed", "ex", "vi", "vim", "nvim", "nano":
		o := parse("-c -p -u --cmd")
		files := slices.DeleteFunc(o.operands, func(s string) bool { return strings.HasPrefix(s, "+") })
		return c.each(Modify, Unknown+"\n"+c.Stdin, files...)
	case "cp", "mv", "ln", "install", "rsync", "scp":
		return transfers(c, c.Name(), c.Args[1:])
	case "dd":
		for _, arg := range c.Args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				return c.each(Replace, cmp.Or(c.Stdin, Unknown), file)
			}
		}
	case "apply_patch", "applypatch":
		return []Write{{Op: Patch, Path: c.Dir, Text: cmp.Or(strings.Join(c.Args[1:], ""), c.Stdin)}}
	case "patch":
		o := parse("-i --input -d --directory -p -o")
		if o.has("--dry-run") {
			return nil
		}
		if len(o.operands) > 0 {
			return c.each(Modify, Unknown+"\n"+c.Stdin, o.operands[0])
		}
		return c.patches(paths.From(c.Dir, o.value("-d --directory")), o.values("-i --input"))
	case "git":
		return gitWrites(*c)
	}
	return nil
}

func (c *Command) each(op Op, text string, files ...string) (list []Write) {
	for _, file := range files {
		if file != "" && file != "-" {
			list = append(list, Write{Op: op, Path: paths.From(c.Dir, file), Glob: c.globs[file], Text: text})
		}
	}
	return list
}

func (c *Command) patches(dir string, files []string) (list []Write) {
	if len(files) == 0 || files[0] == "-" {
		return []Write{{Op: Patch, Path: dir, Text: c.Stdin, Source: c.stdinFile}}
	}
	for _, file := range files {
		list = append(list, Write{Op: Patch, Path: dir, Source: paths.From(dir, file)})
	}
	return list
}

func transfers(c *Command, program string, args []string) (list []Write) {
	takeValue, op := "-t --target-directory -S --suffix", Copy
	switch program {
	case "mv":
		op = Move
	case "ln":
		op = Link
	case "install":
		takeValue += " -m --mode -o --owner -g --group"
	case "rsync":
		takeValue = "-e -f --rsh --exclude --include --filter --exclude-from --files-from"
	case "scp":
		takeValue = "-i -P -o -F -J"
	}
	o := parseOptions(args, takeValue, false)
	sources, target := o.operands, "./"
	switch folder := o.value("-t --target-directory"); {
	case len(sources) == 0, program == "install" && o.has("-d"), program == "rsync" && o.has("-n --dry-run"):
		return nil
	case folder != "":
		target = folder + "/"
	case len(sources) > 1 || op != Link:
		sources, target = sources[:len(sources)-1], sources[len(sources)-1]
	}
	if (program == "rsync" || program == "scp") && strings.Contains(target, ":") {
		return nil
	}
	dest := paths.From(c.Dir, target)
	if strings.HasSuffix(target, "/") || len(sources) > 1 {
		dest += "/"
	}
	for _, source := range sources {
		write := Write{Op: op, Path: dest, Source: paths.From(c.Dir, source), Glob: c.globs[source]}
		write.KeepExisting = op != Link && o.has("-n --no-clobber --ignore-existing")
		if op == Link && o.has("-s --symbolic") && !o.has("-r") {
			write.Source = paths.From(path.Dir(dest), source)
		}
		list = append(list, write)
		if op == Move {
			list = append(list, c.each(Remove, "", source)...)
		}
	}
	return list
}

func gitWrites(c Command) []Write {
	g := c.Git()
	c.Dir = g.Dir
	o := parseOptions(g.Args, "-s --source -b -B", false)
	if o.has("--cached -n --dry-run --check --stat") {
		return nil
	}
	switch g.Subcommand {
	case "mv":
		return transfers(&c, "mv", g.Args)
	case "rm":
		return c.each(Remove, "", o.operands...)
	case "apply":
		return c.patches(c.Dir, o.operands)
	case "restore":
		if !o.has("--staged -S") || o.has("--worktree -W") {
			return c.each(Restore, Unknown, o.operands...)
		}
	case "checkout":
		// Without "--" a branch may pass for a path. No branch's name starts with a dot.
		for i, operand := range o.operands {
			if o.dashes >= 0 && i >= o.dashes || strings.HasPrefix(path.Base(operand), ".") {
				return c.each(Restore, Unknown, o.operands[i:]...)
			}
		}
	}
	return nil
}

// streamEditor reads the command line of sed, awk, perl or ruby.
func streamEditor(c *Command) (scripts, files []string, inPlace bool) {
	isAwk := strings.HasSuffix(c.Name(), "awk")
	var args []string
	for _, arg := range c.Args[1:] {
		// The rest of a word after -i is a backup's suffix; BSD's sed takes it as a word of its own.
		flags, _, found := strings.Cut(arg, "i")
		switch {
		case arg == "", inPlace && len(args) == 0 && strings.HasPrefix(arg, ".") && among(arg, ".bak .orig .old"):
		case strings.HasPrefix(arg, "--in-place"), isAwk && arg == "inplace":
			inPlace = true
		case found && strings.HasPrefix(flags, "-") && strings.Trim(flags[1:], "0123456789aElnprsuwz") == "":
			inPlace = inPlace || !isAwk
		default:
			args = append(args, arg)
		}
	}
	takeValue := "-e --expression -f --file -v -F"
	if c.Name() == "perl" {
		takeValue = "-e -E -M -I"
	}
	o := parseOptions(args, takeValue, false)
	scripts, files = o.values("-e --expression"), o.operands
	if len(scripts) == 0 && !o.has("-f --file") && len(files) > 0 && (c.Name() != "perl" || !o.has("-E")) {
		scripts, files = files[:1], files[1:]
	}
	return scripts, files, inPlace
}

// scriptText gives the text that a stream editor's script puts in, on lines of its own.
func scriptText(c *Command) string {
	scripts, _, _ := streamEditor(c)
	var b strings.Builder
	for _, script := range scripts {
		for n := 0; script != "" && n < maxItems; n++ {
			var text string
			text, script = sedCommand(script)
			b.WriteString("\n" + strings.NewReplacer(`\n`, "\n", "\\\n", "\n", `\`, "").Replace(text) + "\n")
		}
	}
	return b.String()
}

// sedCommand returns what the first command inserts, and the rest of the script.
// What is not sed's is returned whole.
func sedCommand(script string) (text, rest string) {
	const address = "0123456789,$!; \n{}"
	rest = strings.TrimLeft(script, address)
	for strings.HasPrefix(rest, "/") {
		_, rest = cutUnescaped(rest[1:], '/')
		rest = strings.TrimLeft(rest, address)
	}
	switch {
	case rest == "" || rest[0] == 'd':
		return "", strings.TrimPrefix(rest, "d")
	case len(rest) > 1 && rest[0] == 's':
		delimiter := rest[1]
		_, rest = cutUnescaped(rest[2:], delimiter)
		text, rest = cutUnescaped(rest, delimiter)
		return text, strings.TrimLeft(rest, "gimsxeIp")
	case strings.IndexByte("aic", rest[0]) >= 0:
		return rest[1:], ""
	}
	return script, ""
}

func cutUnescaped(text string, delimiter byte) (before, after string) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return text[:i], text[i+1:]
		case '\\':
			i++
		}
	}
	return text, ""
}
