// Package prefix is Claude Code's shell prefix: it plans one command for
// crate-exec. `quellis init --sandbox` sets it up.
//
// Nothing that decides a command's rights is in the agent's reach. The workspace
// is fixed beside the link through which this runs, and the profile comes from
// the user's rules.
package prefix

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"example.com/crate/internal/crate/allowed"
	"example.com/crate/internal/crate/session/exposure"
	"example.com/crate/internal/crate/session/prefixlink"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/planner"
	"example.com/crate/pkg/record"
	"example.com/crate/pkg/workspace"
)

// Invoked reports whether a program with this argv[0] was started as the prefix.
func Invoked(argv0 string) bool { return filepath.Base(argv0) == prefixlink.Name }

// Exec replaces this process with the script in argv[1], confined as the rules
// say. It returns only if it has run nothing.
func Exec(argv []string) error {
	if len(argv) != 2 {
		return errOneArgument
	}
	program, err := crateExec(argv[0])
	if err != nil {
		return err
	}
	// Started under the link's name, crate-exec calls Prepare.
	return fmt.Errorf("cannot start %s: %w", program, syscall.Exec(program, argv, os.Environ()))
}

var errOneArgument = errors.New("give one argument, a shell script, as Claude Code does")

// crateExec finds that program beside the one that link leads to.
func crateExec(link string) (string, error) {
	target, err := filepath.EvalSymlinks(link)
	return filepath.Join(filepath.Dir(target), "crate-exec"), err
}

// A Command is a script, ready to be confined.
type Command struct {
	Plan *plan.Plan
	Argv []string
	// Agent is false for a hook or an MCP server. Label is what the agent wrote.
	Agent bool
	Label string
}

// Prepare plans the script in argv[1]. If the rules let the script out of the
// sandbox, it replaces this process, and Prepare does not return.
func Prepare(argv []string) (*Command, error) {
	if len(argv) != 2 {
		return nil, errOneArgument
	}
	l, err := newLauncher(argv[0], byAgent(argv[1]))
	if err != nil {
		return nil, err
	}
	if byAgent(argv[1]) {
		return l.agent(argv[1])
	}
	return l.helper(argv[1])
}

type launcher struct {
	link, crateExec, cwd string
	workspace            workspace.Workspace
	rules                *rules
	session              prefixlink.Session
}

func newLauncher(link string, forAgent bool) (*launcher, error) {
	session := prefixlink.SessionOf(link, os.Getenv("CLAUDE_CODE_SESSION_ID"))
	root, err := session.Workspace()
	if !forAgent { // an MCP server may start before the hook that notes the session's tree
		root, err = prefixlink.WorkspaceFor(link, os.Getenv("CLAUDE_PROJECT_DIR"))
	}
	if err != nil {
		return nil, err
	}
	l := &launcher{link: link, session: session}
	if l.workspace, err = workspace.At(root); err == nil && l.workspace.Root != root {
		err = fmt.Errorf("%s now leads to %s", root, l.workspace.Root)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; if the project has moved, run quellis init --sandbox in it", err)
	}
	if l.crateExec, err = crateExec(link); err != nil {
		return nil, err
	}
	if l.cwd, err = syscall.Getwd(); err != nil {
		return nil, fmt.Errorf("cannot find the current folder: %w", err)
	}
	l.rules, err = loadRules(prefixlink.RulesFile())
	return l, err
}

// plan returns what all of the rules allow, with the grants in o.
func (l *launcher) plan(list []*rule, o planner.Options) (p *plan.Plan, err error) {
	o.Workspace, o.Mode = l.workspace.Root, plan.Direct
	kept := o.Env
	for _, r := range list {
		o.Profile, o.Env, o.OptionalCredentials = r.Profile, slices.Concat(kept, r.Env), r.Credentials
		next, err := planner.Build(o)
		if err != nil {
			return nil, err
		}
		if p == nil {
			p = next
		} else {
			p = meet(p, next)
		}
	}
	reach := exposure.Reach{Writable: append([]string{p.Workspace}, p.Filesystem.Write...)}
	for _, trusted := range []string{l.link, l.crateExec, prefixlink.RulesFile()} {
		if reach.Holds(trusted) {
			return nil, fmt.Errorf("a command under the profile %s could replace %s; move that, or narrow the profile", p.Profile, trusted)
		}
	}
	return p, nil
}

// reach returns what a confined command can change under any of the rules.
func (l *launcher) reach() (exposure.Reach, error) {
	state, err := record.Home()
	if err != nil {
		return exposure.Reach{}, err
	}
	writable := []string{exposure.Real(state)} // for the caches and the temp folder
	if l.workspace.Git != nil {
		writable = append(writable, l.workspace.Git.CommonDir)
	}
	remembered, err := allowed.For(l.workspace.Root, l.workspace.Git).Read()
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return exposure.Reach{}, err
	}
	for _, path := range remembered.Values(allowed.Write) {
		writable = append(writable, paths.From(l.workspace.Root, path))
	}
	seen := []string{unconfined, "safe", "build", "install", "open"} // these write nothing else
	for _, r := range l.rules.all() {
		if slices.Contains(seen, r.Profile) {
			continue
		}
		seen = append(seen, r.Profile)
		p, err := l.plan([]*rule{&r}, planner.Options{})
		if err != nil {
			return exposure.Reach{}, err
		}
		writable = append(writable, p.Filesystem.Write...)
	}
	return exposure.In(l.workspace.Root, writable...), nil
}

// release becomes a shell outside the sandbox, which finds no program in reach.
func release(script string, reach exposure.Reach) error {
	if err := os.Setenv("PATH", reach.SafePath(os.Getenv("PATH"))); err != nil {
		return err
	}
	return fmt.Errorf("cannot start /bin/sh: %w", syscall.Exec("/bin/sh", []string{"sh", "-c", script}, os.Environ()))
}

// existing keeps the paths that are there, since a plan warns of the others.
func existing(list ...string) []string {
	return slices.DeleteFunc(list, func(path string) bool { return !filepath.IsAbs(path) || !paths.Exists(path) })
}

// fresh makes a file for the command to write, in a folder that it cannot.
func fresh(path, content string) error {
	_ = syscall.Unlink(path)
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		_, err = f.WriteString(content)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot make a file for the client: %w", err)
	}
	return nil
}
