package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/crate/internal/lex"
	"example.com/crate/internal/paths"
)

// An inlineScript is the tokens of a one-liner or heredoc given to Python, Node or
// the like. Only calls with literal arguments, or variables set to one, are read.
type inlineScript []lex.Token

func (w *walker) inlineScript(c *Command) inlineScript {
	var option, ext string
	switch strings.TrimRight(c.Name(), "0123456789.") {
	case "python":
		option, ext = "-c", ".py"
	case "deno":
		if len(c.Args) < 3 || c.Args[1] != "eval" {
			return nil
		}
		return w.tokens(c.Args[len(c.Args)-1], ".js")
	case "node", "bun", "tsx", "ts-node":
		option, ext = "-e --eval -p --print", ".js"
	case "ruby", "perl":
		option, ext = "-e", ".rb"
	case "php":
		option, ext = "-r", ".php"
	default:
		return nil
	}
	o := parseOptions(c.Args[1:], option, true)
	source := o.value(option)
	switch {
	case source != "":
	case len(o.operands) == 0 || o.operands[0] == "-":
		source = c.Stdin
	default:
		source = w.written[paths.From(c.Dir, o.operands[0])]
	}
	return w.tokens(source, ext)
}

func (w *walker) tokens(source, ext string) (p inlineScript) {
	if w.spend(8 * len(source)) {
		for t := range lex.Tokens(source, ext) {
			if t.Kind != lex.Comment {
				p = append(p, t)
			}
		}
	}
	return p
}

func (p inlineScript) at(i int) string {
	if i < 0 || i >= len(p) || p[i].Kind == lex.String {
		return ""
	}
	return p[i].Text
}

// value evaluates the string, variable or path expression at i, and returns the
// index after it. Anything else has the value "".
func (p inlineScript) value(i int, vars map[string]string) (value string, end int) {
	const builders = "path join resolve cwd getcwd expanduser expand_path abspath home homedir"
	depth := 0
	for end = i; end < min(len(p), i+maxItems); end++ {
		word := p.at(end)
		after := end > i && (p[end-1].Kind != lex.Punct || p.at(end-1) == ")")
		switch {
		case p[end].Kind == lex.String && !after:
			value = path.Join(value, p[end].Text)
		case among(word, "home homedir") && p.at(end-1) == ".":
			value = "~"
		case word == "(" && end > i:
			depth++
		case word == ")" && depth > 0:
			depth--
		case word == "/", word == "," && depth > 0:
		case !after && vars[word] != "":
			value = path.Join(value, vars[word])
		case !after && among(word, "Path pathlib os process __dirname "+builders), word == "." && among(p.at(end+1), "Path "+builders):
		case word == "+", depth > 0:
			return "", end
		default:
			return value, end
		}
		if len(value) > 4096 {
			return "", end
		}
	}
	return value, end
}

// listed returns the pattern of the glob.glob("...") or Path("...").glob("...") at i, or "".
func (p inlineScript) listed(i int) string {
	dir, end := p.value(i, nil)
	if p.at(end) == "glob" {
		end++
	}
	if p.at(end) != "." || !among(p.at(end+1), "glob iglob rglob") {
		return ""
	}
	pattern, _ := p.value(end+3, nil)
	if pattern == "" {
		return ""
	}
	if p.at(end+1) == "rglob" {
		dir = path.Join(dir, "**")
	}
	return path.Join(dir, pattern)
}

// removers are the functions that delete a file, whichever module they come from.
const removers = "unlink unlinkSync rmSync rmdirSync removeSync emptyDirSync rmtree remove_tree rm_rf rm_r remove_dir"

// inlineWrites lists the files that p opens for writing.
func inlineWrites(p inlineScript, dir string) (list []Write) {
	vars := map[string]string{}
	add := func(op Op, file string) {
		if file == "~" || strings.HasPrefix(file, "~/") {
			file = home() + file[1:]
		}
		if file != "" {
			list = append(list, Write{Op: op, Path: paths.From(dir, file), Glob: strings.Contains(file, "*")})
		}
	}
	for i := range p { // in a comprehension, the loop follows the use of its variable
		if p.at(i) == "for" && p.at(i+2) == "in" {
			vars[p.at(i+1)] = p.listed(i + 3)
		}
	}
	for i := range p {
		name := p.at(i)
		if p[i].Kind != lex.Word {
			continue
		}
		if p.at(i+1) == "=" && p.at(i+2) != "=" {
			value, end := p.value(i+2, vars)
			vars[name] = value
			if p.at(end) == "." {
				delete(vars, name)
			}
		}
		if receiver, end := p.value(i, vars); p.at(end) == "." && p.at(end+2) == "(" {
			mode, _ := p.value(end+3, nil)
			if method := p.at(end + 1); among(method, "write_text write_bytes") || method == "open" && writeMode(mode) {
				add(Modify, receiver)
			} else if method == "unlink" {
				add(Remove, receiver)
			}
		}
		if p.at(i+1) != "(" {
			if among(name, removers) && i+1 < len(p) && p[i+1].Kind == lex.String { // Ruby and Perl need no brackets
				add(Remove, p[i+1].Text)
			}
			continue
		}
		first, end := p.value(i+2, vars)
		if p.at(end+1) == "mode" {
			end += 2
		}
		second, _ := p.value(end+1, vars)
		switch {
		case among(name, "open openSync fopen") && writeMode(second),
			among(name, "writeFile writeFileSync appendFile appendFileSync createWriteStream writeTextFile file_put_contents set_key"),
			name == "write" && among(p.at(i-2), "File IO Bun"):
			add(Modify, first)
		case among(name, "copyFile copyFileSync cpSync renameSync"),
			among(name, "copy copy2 copyfile move rename replace cp mv") && among(p.at(i-2), "shutil os FileUtils"):
			add(Modify, second)
		case among(name, removers), among(name, "remove rm rm_f delete") && among(p.at(i-2), "os fs fsp fse promises Deno File FileUtils"):
			add(Remove, first)
		}
	}
	if len(list) > 0 {
		text, truncates := p.newText(), !slices.ContainsFunc(p, keepsContent)
		for i := range list {
			list[i].Text, list[i].Truncates = text, truncates && list[i].Op == Modify
		}
	}
	return list
}

// keepsContent finds the signs that a script reads a file, or adds to its end.
func keepsContent(t lex.Token) bool {
	if t.Kind == lex.String {
		return among(t.Text, "a ab a+ r+ r+b rb+")
	}
	name := strings.ToLower(t.Text)
	return t.Kind == lex.Word && slices.ContainsFunc([]string{"read", "load", "append", "get_contents", "set_key", "parse", "stringify"},
		func(sign string) bool { return strings.Contains(name, sign) })
}

func writeMode(mode string) bool {
	return strings.ContainsAny(mode, "wax+") && strings.Trim(mode, "rwaxbt+") == ""
}

// newText joins the string literals, among which is whatever p writes. Those
// that it only searches for are left out.
func (p inlineScript) newText() string {
	var b strings.Builder
	b.WriteString(Unknown)
	for i, t := range p {
		sought := p.at(i-1) == "(" && among(p.at(i-2), "replace replaceAll sub gsub index find") ||
			p.at(i-1) == "=" && strings.HasPrefix(strings.ToLower(p.at(i-2)), "old")
		if t.Kind == lex.String && !sought {
			b.WriteString("\n" + unescape(t.Text))
		}
	}
	return b.String()
}

// inlineCommands lists the commands that p starts, as shell text.
func inlineCommands(p inlineScript) (scripts []string) {
	for i := range p {
		name := p.at(i)
		starts := among(name, "system popen Popen check_call check_output execSync execFileSync spawnSync spawn shell_exec") ||
			among(name, "run call") && among(p.at(i-2), "subprocess sp")
		if !starts || p.at(i+1) != "(" {
			continue
		}
		var args []string
		for _, t := range p[i+2 : min(len(p), i+maxItems)] {
			if t.Kind == lex.String {
				args = append(args, cmp.Or(t.Text, Unknown))
			} else if t.Text != "[" && t.Text != "," {
				break
			}
		}
		scripts = append(scripts, commandLine(args))
	}
	return scripts
}
