package wiring

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/client"
	"example.com/crate/internal/client/settings"
)

// A merge is Init's work for one client.
type merge struct {
	*client.Client
	project, tools string
	// borrows says that the client will run another's hooks, and needs none of its own.
	borrows bool

	files   []*settings.File
	target  *settings.File
	sandbox *sandbox // nil if it is off
	// replaced says that a hook's command is no longer the one that the user may have trusted.
	replaced bool
	notes    []string
}

// prepare makes the changes in memory.
func (m *merge) prepare(o Options) (err error) {
	m.files, err = loadSettings(m.Client, m.project)
	if err != nil {
		return err
	}
	if m.borrows {
		m.target = m.files[0]
		if len(m.clear(m.target)) > 0 {
			m.notes = append(m.notes, "each hook runs twice until your team removes "+short(m.target.Path))
		}
		return nil
	}
	err = m.chooseTarget(o)
	if err != nil {
		return err
	}
	if m.target.Has(settings.BOM) && !m.Hooks.ByteOrderMark {
		m.target.DropBOM()
		m.notes = append(m.notes, "the file's byte order mark is gone, since "+m.Title+" does not load a file with one")
	}
	err = checkLoadable(m.Client, m.target)
	if err == nil && m.Hooks.Version != 0 {
		err = m.target.Add(m.Hooks.Version, "version")
	}
	if err == nil {
		err = m.wireAll()
	}
	if err == nil && m.sandbox != nil {
		err = m.target.Set(m.sandbox.link, "env", prefixVar)
	}
	return err
}

// chooseTarget decides on the sandbox, and on the file that takes the hooks.
func (m *merge) chooseTarget(o Options) (err error) {
	// Earlier choices stand: running init again never takes the sandbox away.
	if m.Hooks.LocalFile != "" && (o.Sandbox || isOurPrefix(prefixIn(m.files))) {
		m.sandbox, err = planSandbox(m.project, m.tools, append(userSettings(m.Client), m.files...))
		if err != nil {
			return err
		}
	}
	shared, local := m.files[0], m.files[len(m.files)-1]
	m.target = shared
	if o.Local || m.sandbox != nil || len(ourHooksIn(local)) > 0 {
		m.target = local
	}
	// In a file that git tracks, `git stash` would switch the sandbox off, and
	// every command would fail for whoever else checked it out.
	if m.sandbox != nil && m.target == shared && tracked(shared.Path) {
		return fmt.Errorf("%s is linked to %s, which git tracks, and the sandbox's setting is for this machine alone; remove the link and run this again",
			filepath.Join(m.project, m.Hooks.LocalFile), shared.Path)
	}
	return nil
}

func (m *merge) isLocal() bool { return m.target != m.files[0] }

func (m *merge) wireAll() error {
	var team []wired
	if m.isLocal() {
		team = m.clear(m.files[0])
	}
	if slices.ContainsFunc(team, func(h wired) bool { return !h.portable() }) {
		m.notes = append(m.notes, "the hooks in "+short(m.files[0].Path)+" stay, since git tracks it; they name a path, so they fail or run twice here")
	} else if len(team) > 0 {
		m.notes = append(m.notes, "the hooks in "+short(m.files[0].Path)+" stay, since git tracks it, and serve here too")
	}
	for _, n := range needs(m.Client, m.sandbox != nil) {
		serves := func(h wired) bool { return h.event == n.event && h.tool == n.tool && h.portable() && m.finds(h) }
		if slices.ContainsFunc(team, serves) {
			removeHooks(m.target, func(h wired) bool { return h.event == n.event })
			continue
		}
		replaced, err := wire(m.Client, m.target, n, entryFor(m.Client, n, m.tools, m.isLocal() || m.sandbox != nil))
		if err != nil {
			return err
		}
		m.replaced = m.replaced || replaced
	}
	return nil
}

// finds reports whether a teammate's hook will find its tool on this machine.
func (m *merge) finds(h wired) bool {
	own, _, _ := strings.Cut(portableLine(m.Client, need{}, m.tools), ";")
	_, err := exec.LookPath(h.tool)
	return err == nil || strings.HasPrefix(h.command, own)
}

// clear takes our hooks out of a file that is no longer their place, unless git
// tracks it: then they are the team's. It returns those that stay.
func (m *merge) clear(f *settings.File) []wired {
	if hooks := ourHooksIn(f); len(hooks) > 0 && tracked(f.Path) {
		return hooks
	}
	unwire(f)
	return nil
}

func (m *merge) save(w io.Writer) error {
	if m.sandbox != nil {
		if err := m.sandbox.install(); err != nil {
			return err
		}
	}
	for _, f := range slices.Backward(m.files) { // a move to the local file adds before it removes
		if err := f.Save(); err != nil {
			return err
		}
	}
	switch {
	case m.borrows:
		say(w, "%s: it runs the hooks of %s", m.Title, client.Named(m.Hooks.AlsoRuns).Title)
	case len(ourHooksIn(m.target)) == 0:
		say(w, "%s: the hooks are in %s", m.Title, short(m.files[0].Path))
	default:
		say(w, "%s: the hooks are in %s", m.Title, short(m.target.Path))
	}
	if m.sandbox != nil {
		m.sandbox.describe(w)
	}
	if m.isLocal() {
		if err := excludeLocal(m.project, true); err != nil {
			m.notes = append(m.notes, fmt.Sprintf("add the file to .gitignore; git's own list was left alone: %v", err))
		}
	}
	if m.Hooks.Untried {
		m.notes = append(m.notes, "this follows the documentation of "+m.Title+", and has not been tried in it")
	}
	for _, note := range m.notes {
		say(w, "  note: %s", note)
	}
	for _, problem := range obstacles(m.Client, m.project, m.files) {
		say(w, "  warning: %s", problem)
	}
	for _, step := range trustSteps(m.Client, m.project, ourHooksIn(m.target), m.replaced) {
		say(w, "  left to do: %s", step)
	}
	say(w, "  start %s anew in %s; quellis doctor shows whether the hooks fire", m.Name, short(m.project))
	return nil
}
