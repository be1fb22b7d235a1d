package wiring

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"example.com/crate/internal/client"
	"example.com/crate/internal/client/settings"
)

// Init adds the guard's hooks to the project's client settings, and writes to w
// what it did and what is left for the user. It saves nothing unless every file
// can be merged, and changes nothing the second time.
func Init(w io.Writer, o Options) error {
	if len(o.Clients) == 0 {
		o.Clients = []string{client.Default}
	}
	if (o.Sandbox || o.Local) && !slices.Contains(o.Clients, client.Default) {
		return errors.New("--sandbox and --local are for Claude Code; the other clients have no shell prefix or local settings")
	}
	chosen, project, err := o.resolve()
	if err != nil {
		return err
	}
	tools, err := toolDir(pretool, stop)
	if err != nil {
		return err
	}
	var merges []*merge
	for _, c := range chosen {
		m := &merge{Client: c, project: project, tools: tools}
		if err := m.prepare(o); err != nil {
			return err
		}
		merges = append(merges, m)
	}
	for _, m := range merges {
		if err := m.save(w); err != nil {
			return err
		}
	}
	return nil
}

// A merge is Init's work for one client.
type merge struct {
	*client.Client
	project, tools string
	files          []*settings.File
	target         *settings.File
	sandbox        *sandbox // nil if it is off
	notes          []string
}

// prepare makes the changes in memory.
func (m *merge) prepare(o Options) (err error) {
	m.files, err = loadSettings(m.Client, m.project)
	if err != nil {
		return err
	}
	m.target = m.files[0]
	// Earlier choices stand: running init again never takes the sandbox away.
	if m.Hooks.LocalFile != "" && (o.Sandbox || isOurPrefix(prefixIn(m.files))) {
		m.sandbox, err = planSandbox(m.project, m.tools, append(userSettings(m.Client), m.files...))
		if err != nil {
			return err
		}
	}
	// In a file that git tracks, `git stash` would switch the sandbox off, and
	// every command would fail for whoever else checked it out.
	if last := m.files[len(m.files)-1]; o.Local || m.sandbox != nil || len(ourHooksIn(last)) > 0 {
		m.target = last
	}
	if m.target.Has(settings.BOM) && !m.Hooks.ByteOrderMark {
		m.target.DropBOM()
		m.notes = append(m.notes, "the file's byte order mark is gone, since "+m.Title+" does not load a file with one")
	}
	if err := checkLoadable(m.Client, m.target); err != nil {
		return err
	}
	for _, f := range m.files {
		if f != m.target {
			unwire(f)
		}
	}
	for _, n := range needs(m.Client, m.sandbox != nil) {
		if err := wire(m.Client, m.target, n, m.tools); err != nil {
			return err
		}
	}
	if m.sandbox != nil {
		return m.target.Set(m.sandbox.link, "env", prefixVar)
	}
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
	say(w, "%s: the hooks are in %s", m.Title, short(m.target.Path))
	if m.sandbox != nil {
		m.sandbox.describe(w)
	}
	if m.Hooks.LocalFile != "" && m.target == m.files[0] {
		m.notes = append(m.notes, "the file now names paths on this machine; if your team shares it, run quellis init --local")
	} else if m.Hooks.LocalFile != "" {
		if err := excludeLocal(m.project, true); err != nil {
			m.notes = append(m.notes, fmt.Sprintf("add the file to .gitignore; git's own list was left alone: %v", err))
		}
	}
	for _, note := range m.notes {
		say(w, "  note: %s", note)
	}
	for _, problem := range obstacles(m.Client, m.project, m.files) {
		say(w, "  warning: %s", problem)
	}
	for _, step := range trustSteps(m.Client, m.project, ourHooksIn(m.target)) {
		say(w, "  left to do: %s", step)
	}
	say(w, "  start %s anew in %s; quellis doctor shows whether the hooks fire", m.Name, short(m.project))
	return nil
}

// Uninstall takes out what Init added. The log, .quellis and the user's rules stay.
func Uninstall(w io.Writer, o Options) error {
	chosen, project, err := o.resolve()
	if err != nil {
		return err
	}
	var failures []error
	found := false
	for _, c := range chosen {
		files, err := loadSettings(c, project)
		failures = append(failures, err)
		for _, f := range files {
			prefix := prefixIn([]*settings.File{f})
			if !unwire(f) {
				continue
			}
			found = true
			if err := f.Save(); err != nil {
				failures = append(failures, err)
				continue
			}
			say(w, "%s: the hooks are gone from %s", c.Title, short(f.Path))
			if _, err := os.Lstat(f.Path); err != nil && f.Path == filepath.Join(project, c.Hooks.LocalFile) {
				_ = excludeLocal(project, false) // a line that is left ignores nothing
			}
			if isOurPrefix(prefix) {
				removeSandbox(project)
				say(w, "  shell commands are no longer confined; start %s anew", c.Name)
			}
		}
	}
	err = errors.Join(failures...)
	if err == nil && !found {
		say(w, "no hooks of ours are set up in %s", short(project))
	}
	return err
}

// unwire removes our hooks and prefix from f, and reports whether it had any.
func unwire(f *settings.File) bool {
	had := removeHooks(f, func(wired) bool { return true }) > 0
	if prefix := f.Root.Get("env", prefixVar); isOurPrefix(prefix.String()) {
		f.Remove(prefix)
		had = true
	}
	return had
}
