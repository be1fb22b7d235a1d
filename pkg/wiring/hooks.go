package wiring

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"example.com/crate/internal/client"
	"example.com/crate/internal/client/settings"
	"example.com/crate/internal/text"
)

// exitGuard follows the command in some hooks that the first release wrote.
const exitGuard = " || exit $(($? == 2 ? 2 : 1))"

// A wired hook is one that a settings file holds.
type wired struct {
	file           *settings.File
	event, matcher string
	// groupAt and at place the hook in its event's list.
	groupAt, at int
	command     string
	bash        string
	args        []string
	exec        bool
	// tool is the program of ours that the hook runs, and nothing else; or "".
	tool string
	// node is what has to go for the hook to be gone.
	node settings.Node
}

func hooksIn(files ...*settings.File) (hooks []wired) {
	for _, f := range files {
		for event, groups := range f.Root.Get("hooks").Members() {
			for i, g := range groups.Items() {
				entries := g.Get("hooks").Items()
				if !g.Get("hooks").Exists() {
					entries = []settings.Node{g} // from a client that has no groups
				}
				for j, e := range entries {
					h := wired{
						file: f, event: event, matcher: g.Get("matcher").String(), groupAt: i, at: j,
						command: e.Get("command").String(), bash: e.Get("bash").String(), exec: e.Get("args").Exists(), node: e,
					}
					for _, arg := range e.Get("args").Items() {
						h.args = append(h.args, arg.String())
					}
					if len(entries) == 1 {
						h.node = g
					}
					h.tool = h.ourTool()
					hooks = append(hooks, h)
				}
			}
		}
	}
	return hooks
}

// ourHooksIn returns the hooks in files that run a program of ours.
func ourHooksIn(files ...*settings.File) []wired {
	return slices.DeleteFunc(hooksIn(files...), func(h wired) bool { return h.tool == "" })
}

// ourTool takes a hook for ours only if all that it does is run our program. A
// longer command that mentions the program is the user's own.
func (h wired) ourTool() string {
	if h.portable() {
		return portableTool(h.command)
	}
	program := h.command
	if !h.exec {
		program = strings.TrimSuffix(program, exitGuard)
		words := 0
		for _, err := range syntax.NewParser().WordsSeq(strings.NewReader(program)) {
			words++
			if err != nil || words > 1 {
				return ""
			}
		}
		program = strings.Trim(program, `'" `)
	}
	if name := filepath.Base(program); len(h.args) == 0 && (name == pretool || name == stop) {
		return name
	}
	return ""
}

// portable reports whether the hook is ours, and works on any machine.
func (h wired) portable() bool { return !h.exec && portableTool(h.command) != "" }

// script returns the hook as a shell line. A shell expands the project's
// variable by itself; in exec form the client does.
func (h wired) script(project string) string {
	if !h.exec {
		return h.command
	}
	var words []string
	for _, word := range append([]string{h.command}, h.args...) {
		words = append(words, text.ShellWord(strings.ReplaceAll(word, "${CLAUDE_PROJECT_DIR}", project)))
	}
	return strings.Join(words, " ")
}

// removeHooks removes each hook of ours in f for which unwanted is true, and
// counts them.
func removeHooks(f *settings.File, unwanted func(wired) bool) (removed int) {
	for {
		hooks := ourHooksIn(f) // anew each time, since a removal makes the other nodes stale
		i := slices.IndexFunc(hooks, unwanted)
		if i < 0 {
			return removed
		}
		f.Remove(hooks[i].node)
		removed++
	}
}

// wire gives f the hook that n asks for, and reports whether that replaced
// another. One that is right already stays as and where it is, since a client
// may tie the user's trust to both.
func wire(c *client.Client, f *settings.File, n need, want entry) (replaced bool, err error) {
	right := func(h wired) bool {
		return h.event == n.event && h.command == want.Command && h.bash == want.Bash && h.exec == (want.Args != nil) && h.matcher == n.matcher
	}
	replaced = removeHooks(f, func(h wired) bool { return h.event == n.event && !right(h) }) > 0
	switch {
	case slices.ContainsFunc(hooksIn(f), right):
		return replaced, nil
	case c.Hooks.Flat:
		return replaced, f.Append(want, "hooks", n.event)
	}
	return replaced, f.Append(group{n.matcher, []entry{want}}, "hooks", n.event)
}
