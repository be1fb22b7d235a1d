// Package wiring connects the guard to a project's coding clients, takes it out
// again, and checks that it fires.
package wiring

import (
	"fmt"
	"path/filepath"
	"slices"

	"example.com/crate/internal/client/settings"
	"example.com/crate/pkg/hook"
)

// The programs that hooks run.
const (
	pretool = "quellis-pretool"
	stop    = "quellis-stop"
)

// A client is everything that differs in how a coding client is configured.
type client struct {
	name, title string
	// file is the settings file under the project, and under the home folder.
	file string
	// localFile is the one that stays out of version control, if there is one.
	localFile string
	// homeVar may name the user's settings folder.
	homeVar string
	// reads lists the departures from plain JSON that the client accepts.
	reads []settings.Form
	// timeout is ten seconds, in the client's unit.
	timeout int
	// form says how a program's path is written as a hook's command.
	form commandForm
	// The client's names for its events and its shell tool.
	before, stop, shellTool string
	// trust returns the steps that the user has yet to take before hooks run.
	trust func(project string, hooks []wired) []string
}

func clients() []client {
	return []client{{
		name: "claude", title: "Claude Code",
		file: ".claude/settings.json", localFile: ".claude/settings.local.json", homeVar: "CLAUDE_CONFIG_DIR",
		reads: []settings.Form{settings.BOM}, timeout: 10, form: execForm,
		before: "PreToolUse", stop: "Stop", shellTool: "Bash",
		trust: func(string, []wired) []string { return nil },
	}, {
		name: "codex", title: "Codex",
		file: ".codex/hooks.json", homeVar: "CODEX_HOME",
		timeout: 10, form: shellForm,
		before: "PreToolUse", stop: "Stop", shellTool: "Bash",
		trust: codexTrust,
	}, {
		name: "gemini", title: "Gemini CLI",
		file:  ".gemini/settings.json",
		reads: []settings.Form{settings.Comment}, timeout: 10_000, form: guardedShellForm,
		before: "BeforeTool", stop: "AfterAgent", shellTool: "run_shell_command",
		trust: geminiTrust,
	}}
}

// pick returns the named clients, or all of them for no name.
func pick(names []string) ([]client, error) {
	all := clients()
	for _, name := range names {
		if !slices.ContainsFunc(all, func(c client) bool { return c.name == name }) {
			return nil, fmt.Errorf("unknown client %q; use claude, codex or gemini", name)
		}
	}
	return slices.DeleteFunc(all, func(c client) bool { return len(names) > 0 && !slices.Contains(names, c.name) }), nil
}

// A need is a hook that the guard depends on.
type need struct {
	moment hook.Event
	// event is the client's name for the moment.
	event, matcher, tool string
}

// needs lists the client's hooks. The one before a tool call has no matcher,
// because a project's pack may name any tool.
func (c client) needs(sandbox bool) []need {
	needs := []need{
		{hook.SessionStart, "SessionStart", "", pretool},
		{hook.BeforeTool, c.before, "", pretool},
		{hook.Stop, c.stop, "", stop},
	}
	if sandbox {
		needs = append(needs,
			need{hook.AfterTool, "PostToolUse", "Bash|Monitor", pretool},
			need{hook.AfterTool, "PostToolUseFailure", "Bash|Monitor", pretool})
	}
	return needs
}

// load reads the client's settings files in dir, the shared one first.
func (c client) load(dir string) ([]*settings.File, error) {
	var files []*settings.File
	for _, name := range []string{c.file, c.localFile} {
		if name == "" {
			continue
		}
		f, err := settings.Load(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// check fails if the client would not read f, and so would run no hook in it.
func (c client) check(f *settings.File) error {
	for _, form := range []settings.Form{settings.Comment, settings.TrailingComma, settings.BOM} {
		if f.Has(form) && !slices.Contains(c.reads, form) {
			return fmt.Errorf("%s holds %s, so %s does not load it; remove that and run this again", f.Path, form, c.title)
		}
	}
	return nil
}
