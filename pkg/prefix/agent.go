package prefix

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/crate/internal/crate/session/prefixlink"
	"example.com/crate/internal/paths"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/planner"
)

// agent runs one of the agent's commands.
func (l *launcher) agent(script string) (*Command, error) {
	w := unwrap(script)
	c := l.rules.choose(w.command)
	// The agent cannot pass a flag, so a refusal tells it what would help.
	advice := "only the user can allow more, with crate allow or with a rule in " + paths.Shorten(prefixlink.RulesFile(), paths.Home())
	if c.missed != "" {
		advice = fmt.Sprintf("`%s` gets its own profile only when it is run by itself, in plain words", c.missed)
	}
	confined := slices.DeleteFunc(c.rules, func(r *rule) bool { return r.Profile == unconfined })
	if len(confined) == 0 {
		reach, err := l.reach()
		if err != nil {
			return nil, err
		}
		if err = l.mayLeave(c.steps, reach); err == nil {
			// Without the wrapper, whose functions and PATH may lead into the workspace.
			return nil, release("eval "+text.ShellWord(w.command)+" </dev/null"+w.saveCwd(), reach)
		}
		fmt.Fprintln(os.Stderr, text.Printable(fmt.Sprintf("%s: the command stays in the sandbox, because %v", prefixlink.Name, err)))
		confined = []*rule{{Profile: l.rules.Profile}}
	}

	o, err := w.grants(l.cwd)
	if err != nil {
		return nil, err
	}
	o.Write = append(o.Write, l.sharedFiles(o.Write)...)
	p, err := l.plan(confined, o)
	if err != nil {
		return nil, err
	}
	p.Warnings = append(p.Warnings, advice)
	shell, noStartUp := w.shell()
	return &Command{Plan: p, Argv: []string{shell, noStartUp, "-c", l.inPlace(w, script)}, Agent: true, Label: cmp.Or(w.command, script)}, nil
}

// sharedFiles returns what the client's file tool wrote to the system's temp
// folder, and has no grant yet. A workspace may lie there too, and naming one of
// its files, or of its repository's, would lift that file's protection.
func (l *launcher) sharedFiles(granted []string) []string {
	return slices.DeleteFunc(l.session.Shared(), func(path string) bool {
		return paths.WithinAny(path, granted) || paths.Within(path, l.workspace.Root) ||
			l.workspace.Git != nil && paths.Within(path, l.workspace.Git.CommonDir)
	})
}

// inPlace keeps a command in the folder that the agent is in. crate-exec starts
// one in the workspace if that folder has no grant, and `rm *` would then hit
// the wrong files.
func (l *launcher) inPlace(w wrapper, script string) string {
	if paths.Within(l.cwd, l.workspace.Root) {
		return script
	}
	message := prefixlink.Name + ": the command was not run: the sandbox hides " + l.cwd + "; you are back in " + l.workspace.Root
	return fmt.Sprintf("cd %s 2>/dev/null || { printf '%%s\\n' %s >&2%s; exit 125; }; %s",
		text.ShellWord(l.cwd), text.ShellWord(message), w.saveCwd(), script)
}

func (w wrapper) saveCwd() string { return cwdStep + text.ShellWord(cmp.Or(w.cwdFile, os.DevNull)) }

// grants returns what the client's own part of the script needs, and the files
// to which the client sends the agent.
func (w wrapper) grants(cwd string) (o planner.Options, err error) {
	// The snapshot's grep, find and rg are functions that run the client's program.
	o.Read = existing(w.snapshot, os.Getenv("CLAUDE_CODE_EXECPATH"), os.Getenv("BASH_ENV"))
	if temp, transcripts := sessionDirs(); temp != "" {
		o.Read = append(o.Read, existing(filepath.Join(temp, "tasks"), filepath.Join(transcripts, filepath.Base(temp), "tool-results"))...)
		o.Write = existing(filepath.Join(temp, "scratchpad"))
	}
	if w.cwdFile != "" {
		// A command that fails leaves the file as it is, and an empty one would
		// make the client reset the folder.
		o.Write, err = append(o.Write, w.cwdFile), fresh(w.cwdFile, cwd+"\n")
	}
	return o, err
}

// sessionDirs returns the client's temp folder for this session, and its folder
// of this project's transcripts; or nothing.
func sessionDirs() (temp, transcripts string) {
	temp = filepath.Dir(os.Getenv("CLAUDE_CODE_CHILD_NOTES_DIR"))
	if filepath.Base(temp) != os.Getenv("CLAUDE_CODE_SESSION_ID") {
		return "", ""
	}
	config := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(paths.Home(), ".claude"))
	return temp, filepath.Join(config, "projects", filepath.Base(filepath.Dir(temp)))
}
