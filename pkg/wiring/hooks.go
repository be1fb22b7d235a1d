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

// exitGuard follows the command for a client that takes a fault for a block: a
// program that has gone missing must not stop every tool call.
const exitGuard = " || exit $(($? == 2 ? 2 : 1))"

// group and entry are a hook as the clients spell it.
type group struct {
	Matcher string  `json:"matcher,omitempty"`
	Hooks   []entry `json:"hooks"`
}

type entry struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args,omitzero"`
	Timeout int      `json:"timeout"`
}

func entryFor(c *client.Client, program string) entry {
	e := entry{Type: "command", Command: text.ShellWord(program), Timeout: c.Hooks.Timeout}
	switch {
	case c.Hooks.Exec:
		e.Command, e.Args = program, []string{}
	case c.Hooks.FaultsBlock:
		e.Command += exitGuard
	}
	return e
}

// A wired hook is one that a settings file holds.
type wired struct {
	file           *settings.File
	event, matcher string
	// groupAt and at place the hook in its event's list.
	groupAt, at int
	command     string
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
				for j, e := range entries {
					h := wired{
						file: f, event: event, matcher: g.Get("matcher").String(), groupAt: i, at: j,
						command: e.Get("command").String(), exec: e.Get("args").Exists(), node: e,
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

// wire gives f the hook that n asks for. One that is right already stays as and
// where it is, since a client may tie the user's trust to both.
func wire(c *client.Client, f *settings.File, n need, toolDir string) error {
	want := entryFor(c, filepath.Join(toolDir, n.tool))
	right := func(h wired) bool {
		return h.event == n.event && h.command == want.Command && h.exec == (want.Args != nil) && h.matcher == n.matcher
	}
	removeHooks(f, func(h wired) bool { return h.event == n.event && !right(h) })
	if slices.ContainsFunc(hooksIn(f), right) {
		return nil
	}
	return f.Append(group{n.matcher, []entry{want}}, "hooks", n.event)
}
