// Package wiring connects the guard to a project's coding clients, takes it out
// again, and checks that it fires. What differs between the clients comes from
// their data files.
package wiring

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/client"
	"example.com/crate/internal/client/settings"
	"example.com/crate/pkg/hook"
)

// The programs that hooks run.
const (
	pretool = "quellis-pretool"
	stop    = "quellis-stop"
)

// A need is a hook that the guard depends on.
type need struct {
	moment hook.Event
	// event is the client's name for the moment.
	event, matcher, tool string
}

// needs lists the client's hooks. The one before a tool call has no matcher,
// because a project's pack may name any tool.
func needs(c *client.Client, sandbox bool) []need {
	list := []need{
		{hook.SessionStart, c.Events.SessionStart[0], "", pretool},
		{hook.BeforeTool, c.Events.BeforeTool[0], "", pretool},
		{hook.Stop, c.Events.Stop[0], "", stop},
	}
	if sandbox { // which follows what each command and each edit changed
		tools := slices.Concat(c.Tools.Shell, c.Tools.Write, c.Tools.Edit, c.Tools.OtherChanges)
		for _, event := range c.Events.AfterTool {
			list = append(list, need{hook.AfterTool, event, strings.Join(tools, "|"), pretool})
		}
	}
	return list
}

// loadSettings reads the client's settings files in dir, the shared one first.
// Two names that are linked to one file give one file.
func loadSettings(c *client.Client, dir string) ([]*settings.File, error) {
	var files []*settings.File
	for _, name := range []string{c.Hooks.File, c.Hooks.LocalFile} {
		if name == "" {
			continue
		}
		f, err := settings.Load(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		if len(files) == 0 || !f.Same(files[0]) {
			files = append(files, f)
		}
	}
	return files, nil
}

// borrowedSettings returns the project's settings of the client whose hooks c
// also runs, if they hold hooks of ours.
func borrowedSettings(c *client.Client, project string) []*settings.File {
	lender := client.Named(c.Hooks.AlsoRuns)
	if lender == nil {
		return nil
	}
	files, _ := loadSettings(lender, project) // what cannot be read lends nothing
	if len(ourHooksIn(files...)) == 0 {
		return nil
	}
	return files
}

// checkLoadable fails if the client would not read f, and so would run no hook in it.
func checkLoadable(c *client.Client, f *settings.File) error {
	accepted := map[settings.Form]bool{settings.Comment: c.Hooks.Comments, settings.BOM: c.Hooks.ByteOrderMark}
	for _, form := range []settings.Form{settings.Comment, settings.TrailingComma, settings.BOM} {
		if f.Has(form) && !accepted[form] {
			return fmt.Errorf("%s holds %s, so %s does not load it; remove that and run this again", f.Path, form, c.Title)
		}
	}
	return nil
}
