package ledger

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"example.com/crate/internal/shell"
)

// A script is what matters of one call to the shell.
type script struct {
	actions []action
	// echoed are the lines that the script prints by itself. They show nothing.
	echoed []string
}

// An action is one command that writes, gives evidence or reads a log.
type action struct {
	// dir is the folder in which it runs.
	dir    string
	writes []shell.Write
	// stash is 1 where git puts the work aside and -1 where it brings it back.
	stash int
	// checkout is set for git checkout, whose words may name a branch or files.
	checkout bool
	// reads are words that may name a file whose text the command prints.
	reads []string
	// change and evidence are nil unless a runner matched.
	change, evidence *runner
	// args are those that the evidence's runner saw.
	args []string
	// isNarrow is nil until it is asked for.
	isNarrow *bool
	// program is set where no runner knows the command, which may be the project's own.
	program string
	position
}

// narrow reports whether the command picked some tests or files, and left the rest.
func (a *action) narrow() bool {
	if a.isNarrow == nil {
		a.isNarrow = new(anyMatch(a.evidence.narrow, textOf(a.args, "")))
	}
	return *a.isNarrow
}

// A position tells what a script's exit code and output say of one command.
type position struct {
	command string
	// proves: if the script's code is zero, so was the command's.
	// owns: if it is not, the command failed or never ran.
	proves, owns bool
	// first and last: nothing that could change a file or print a summary
	// comes before it, or after it.
	first, last bool
	// again: the same runner came earlier in the script, and then a change.
	again      bool
	background bool
	// head is how many lines a filter lets through, if it keeps only the first.
	head int
	// ifPassed and ifFailed are echoed on that outcome; status precedes an echoed $?.
	ifPassed, ifFailed, status string
	// log is where its output went, if not to the agent.
	log string
}

// inert reports whether a program only looks, or filters what it is given.
func inert(name string) bool {
	switch name {
	case "ls", "cat", "echo", "printf", "cd", "pwd", "pushd", "popd", "head", "tail", "wc", "sort", "uniq", "cut", "tr", "less", "tee",
		"true", ":", "set", "export", "unset", "source", ".", "sleep", "date", "which", "test", "[", "mkdir", "stat", "file", "tree", "nl",
		"grep", "egrep", "rg", "sed", "awk", "jq", "diff", "wait", "exit":
		return true
	}
	return false
}

func (r *Rules) parse(text, dir string) *script {
	if s, ok := r.scripts[[2]string{text, dir}]; ok {
		return s
	}
	text, dir = strings.Clone(text), strings.Clone(dir)
	commands, _ := shell.Parse(text, dir, r.programs...) // a shell too runs what precedes a fault
	s := r.analyse(commands)
	if len(text) > 2<<10 {
		return s
	}
	return remember(r.scripts, [2]string{text, dir}, s)
}

func (r *Rules) analyse(commands []shell.Command) *script {
	s := &script{}
	var errexit, pipefail bool
	busy := func(c shell.Command) bool {
		return !inert(c.Args[0]) || slices.ContainsFunc(c.Writes, func(w shell.Write) bool { return r.kindOf(path.Base(w.Path)).source })
	}
	firstBusy, lastBusy := slices.IndexFunc(commands, busy), -1
	for i, c := range commands {
		// These mostly prepare or filter, but could do anything.
		if busy(c) || slices.Contains([]string{"source", ".", "awk", "sed"}, c.Args[0]) && (i == 0 || commands[i-1].Next != "|") {
			lastBusy = i
		}
	}
	// ran lists the runners so far; the first of them came before a change.
	var ran []*runner
	changed := 0
	for i := range commands {
		c := &commands[i]
		a := action{dir: c.Dir, stash: stashOf(c), checkout: c.Name() == "git" && slices.Contains(c.Args, "checkout")}
		for _, w := range c.Writes {
			w.Text = ""
			a.writes = append(a.writes, w)
		}
		switch c.Name() {
		case "set":
			pipefail = pipefail || slices.Contains(c.Args, "pipefail")
			errexit = errexit || len(c.Args) > 1 && c.Args[1][:min(1, len(c.Args[1]))] == "-" && strings.Contains(c.Args[1], "e")
		case "echo", "printf":
			s.echoed = append(s.echoed, strings.Split(echoed(c), "\n")...)
		case "cat", "tail", "grep":
			if i == 0 || commands[i-1].Next != "|" {
				a.reads = c.Args[1:]
			}
		}
		var found judges
		if i == 0 || commands[i-1].Next != "|" || !inert(c.Name()) {
			found, a.change = r.match(c)
		} else if c.Name() == "grep" && (slices.Contains(c.Wrappers, "xargs") || isHistory(&commands[i-1])) {
			// What it filters is the whole repository.
			found, _ = r.match(&shell.Command{Args: append([]string{"git"}, c.Args...)})
		}
		a.evidence, a.args = found[0].runner, found[0].args
		sides := slices.DeleteFunc(found[1:], func(j judgeOf) bool { return j.runner == nil })
		if a.evidence == nil && len(sides) == 0 && !inert(c.Name()) && !slices.Contains([]string{"git", "gh", "docker"}, c.Name()) {
			a.program = c.Name()
		}
		if a.evidence != nil || a.change != nil || len(sides) > 0 || a.program != "" {
			a.position = locate(commands, i, errexit, pipefail)
			a.first, a.last, a.again = i <= firstBusy, i >= lastBusy, slices.Contains(ran[:changed], a.evidence)
		}
		if a.evidence != nil {
			if !slices.Contains(ran, a.evidence) {
				ran = append(ran, a.evidence)
			}
		} else if a.stash != 0 || len(a.writes) > 0 && busy(*c) {
			changed = len(ran)
		}
		if a.evidence != nil || a.change != nil || a.stash != 0 || a.checkout || a.writes != nil || a.reads != nil || a.program != "" {
			s.actions = append(s.actions, a)
		}
		for _, side := range sides {
			s.actions = append(s.actions, action{dir: a.dir, evidence: side.runner, args: side.args, position: a.position})
			if !slices.Contains(ran, side.runner) {
				ran = append(ran, side.runner)
			}
		}
	}
	// The summary of a known runner says nothing of the script beside it.
	for i, a := range s.actions {
		if a.evidence != nil && a.evidence.Guess && slices.ContainsFunc(ran, func(run *runner) bool { return !run.Guess && run.Kind == a.evidence.Kind }) {
			s.actions[i].evidence = nil
		}
	}
	return s
}

// maxFollowing bounds how far the operators after a command are followed.
const maxFollowing = 64

func locate(commands []shell.Command, i int, errexit, pipefail bool) position {
	c := &commands[i]
	p := position{command: c.String(), background: c.Background, log: c.Stdout}
	if len(p.command) > maxCommand {
		p.command = strings.ToValidUTF8(p.command[:maxCommand], "") + "…"
	}
	end := i
	for ; commands[end].Next == "|" && end+1 < min(len(commands), i+maxFollowing); end++ {
		if filter := &commands[end+1]; filter.Name() == "head" {
			p.head = headLines(filter.Args[1:])
		} else if len(filter.Writes) > 0 {
			p.log = filter.Writes[0].Path
		}
	}
	direct := (end == i || pipefail) && !c.Background && !c.Substituted
	rest := commands[end+1 : min(len(commands), end+maxFollowing)]
	if p.background && slices.ContainsFunc(rest, func(c shell.Command) bool { return c.Name() == "wait" }) {
		p.background = false
	}
	p.proves, p.owns = direct && (i == 0 || commands[i-1].Next != "||"), direct
	for j, next := range rest {
		op := commands[end+j].Next
		p.proves = p.proves && (op == "&&" || op == "|" && j > 0 || op == ";" && errexit)
		p.owns = p.owns && op == "&&" && (next.Name() == "echo" || next.Name() == "pwd")
		if next.Name() != "echo" || j > 1 || j == 1 && rest[0].Name() != "echo" {
			continue
		}
		label, _, isStatus := strings.Cut(echoed(&next), shell.Unknown)
		switch {
		case isStatus && j == 0 && op == ";" && direct:
			p.status = label + shell.Unknown
		case op == "&&" && j == 0 && direct:
			p.ifPassed = echoed(&next)
		case op == "||" && direct:
			p.ifFailed = echoed(&next)
		}
	}
	return p
}

func echoed(c *shell.Command) string {
	args := c.Args[1:]
	if len(args) > 0 && (args[0] == "-e" || args[0] == "-n") {
		args = args[1:]
	}
	return strings.TrimSpace(strings.ReplaceAll(strings.Join(args, " "), `\n`, "\n"))
}

func headLines(args []string) int {
	for _, arg := range args {
		if n, err := strconv.Atoi(strings.TrimLeft(arg, "-n")); err == nil {
			return n
		}
	}
	return 10
}

func isHistory(c *shell.Command) bool {
	return c.Name() == "git" && slices.Contains(c.Args, "log") && slices.Contains(c.Args, "-p")
}

func stashOf(c *shell.Command) int {
	if c.Name() != "git" || !slices.Contains(c.Args, "stash") {
		return 0
	}
	switch words := append(c.Operands(), "", ""); {
	case words[0] != "stash", slices.Contains([]string{"list", "show", "drop", "clear"}, words[1]):
		return 0
	case words[1] == "pop", words[1] == "apply":
		return -1
	}
	return 1
}
