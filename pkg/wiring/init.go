package wiring

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	if strings.ContainsAny(tools, ":;") {
		return fmt.Errorf("%s cannot be put on PATH; install the tools in a folder with no colon or semicolon in its path", tools)
	}
	chosen = withPartners(chosen, project)
	var merges []*merge
	for _, c := range chosen {
		m := &merge{Client: c, project: project, tools: tools, borrows: slices.Contains(chosen, client.Named(c.Hooks.AlsoRuns))}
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

// withPartners adds to the chosen clients those that share hooks with them and
// are set up already. Each hook must then be in one place, or it would run twice.
func withPartners(chosen []*client.Client, project string) []*client.Client {
	return slices.DeleteFunc(client.Guarded(), func(c *client.Client) bool {
		if slices.Contains(chosen, c) {
			return false
		}
		if !slices.ContainsFunc(chosen, func(d *client.Client) bool { return d.Hooks.AlsoRuns == c.Name || c.Hooks.AlsoRuns == d.Name }) {
			return true
		}
		files, _ := loadSettings(c, project) // what cannot be read holds no hooks
		return len(ourHooksIn(files...)) == 0
	})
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
		// What this user added beside a team's hooks goes first, and alone.
		if len(files) == 2 && len(ourHooksIn(files[1])) > 0 && len(ourHooksIn(files[0])) > 0 && tracked(files[0].Path) {
			say(w, "%s: the hooks in %s stay, since git tracks it; run this again to take them out too", c.Title, short(files[0].Path))
			files = files[1:]
		}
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
	for _, c := range chosen {
		if borrowedSettings(c, project) != nil {
			found = true
			say(w, "%s: it still runs the hooks of %s; quellis uninstall takes those out too", c.Title, client.Named(c.Hooks.AlsoRuns).Title)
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
	if had && f.Root.Get("version").Exists() && len(maps.Collect(f.Root.Members())) == 1 {
		f.Remove(f.Root.Get("version"))
	}
	return had
}
