package prefix

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/crate/pkg/internal/home"
	"example.com/crate/pkg/internal/prefixlink"
	"example.com/crate/pkg/internal/text"
	"example.com/crate/pkg/planner"
)

// agent runs one of the agent's commands.
func (l *launcher) agent(script string) error {
	w := unwrap(script)
	c := l.rules.choose(w.command)
	// The agent cannot pass a flag, so a refusal tells it what would help.
	advice := "only the user can allow more, with a rule in " + home.Shorten(prefixlink.RulesFile(), home.Dir())
	if c.missed != "" {
		advice = fmt.Sprintf("`%s` gets its own profile only when it is run by itself, in plain words", c.missed)
	}
	confined := slices.DeleteFunc(c.rules, func(r *rule) bool { return r.Profile == unconfined })
	if len(confined) == 0 {
		reach, err := l.reach()
		if err != nil {
			return err
		}
		if err = l.mayLeave(c.steps, reach); err == nil {
			// Without the wrapper, whose functions and PATH may lead into the workspace.
			return release("eval "+text.ShellWord(w.command)+" </dev/null"+cwdStep+text.ShellWord(cmp.Or(w.cwdFile, os.DevNull)), reach)
		}
		advice = fmt.Sprintf("the command was not let out of the sandbox, because %v", err)
		confined = []*rule{{Profile: l.rules.Profile}}
	}

	o, err := w.grants()
	if err != nil {
		return err
	}
	p, err := l.plan(confined, o)
	if err != nil {
		return err
	}
	p.Warnings = append(p.Warnings, advice)
	return l.confine(p, "--agent", "--label="+cmp.Or(w.command, script), "--", w.shell(), "-c", script)
}

// grants returns what the client's own part of the script needs, and the files
// to which the client sends the agent.
func (w wrapper) grants() (o planner.Options, err error) {
	// The snapshot's grep, find and rg are functions that run the client's program.
	o.Read = existing(w.snapshot, os.Getenv("CLAUDE_CODE_EXECPATH"))
	if temp, transcripts := sessionDirs(); temp != "" {
		o.Read = append(o.Read, existing(filepath.Join(temp, "tasks"), filepath.Join(transcripts, filepath.Base(temp), "tool-results"))...)
		o.Write = existing(filepath.Join(temp, "scratchpad"))
	}
	if w.cwdFile != "" {
		o.Write, err = append(o.Write, w.cwdFile), fresh(w.cwdFile)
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
	config := cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home.Dir(), ".claude"))
	return temp, filepath.Join(config, "projects", filepath.Base(filepath.Dir(temp)))
}
