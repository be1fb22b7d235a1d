package wiring

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"example.com/crate/internal/client/settings"
	"example.com/crate/internal/crate/session/exposure"
	"example.com/crate/internal/crate/session/prefixlink"
	"example.com/crate/internal/quellis/memory"
	"example.com/crate/internal/text"
	"example.com/crate/pkg/workspace"
)

const prefixVar = prefixlink.Variable

// prefixIn returns the shell prefix that files set; a later file wins.
func prefixIn(files []*settings.File) (prefix string) {
	for _, f := range files {
		prefix = cmp.Or(f.Root.Get("env", prefixVar).String(), prefix)
	}
	return prefix
}

func isOurPrefix(prefix string) bool { return filepath.Base(prefix) == prefixlink.Name }

// A sandbox is the shell prefix of one project.
type sandbox struct{ link, crateExec, workspace string }

func linkFor(project string) (string, error) {
	dir, err := memory.ProjectDir("prefix", project)
	return filepath.Join(dir, prefixlink.Name), err
}

func planSandbox(project, tools string, files []*settings.File) (*sandbox, error) {
	if _, err := toolDir("crate-exec"); err != nil {
		return nil, err
	}
	for _, f := range files {
		if prefix := prefixIn([]*settings.File{f}); prefix != "" && !isOurPrefix(prefix) {
			return nil, fmt.Errorf("%s already sets %s to %s, and there can be only one; remove it and run this again", f.Path, prefixVar, prefix)
		}
	}
	w, err := workspace.Find(project)
	if err != nil {
		return nil, err
	}
	link, err := linkFor(project)
	if err != nil {
		return nil, err
	}
	if strings.Contains(link, " -") {
		return nil, fmt.Errorf("the client would read %s as a program and a flag; set QUELLIS_HOME to a path without \" -\"", link)
	}
	for _, trusted := range []struct{ path, fix string }{
		{tools, "install the tools elsewhere (make install PREFIX=~/.local) and run that copy"},
		{link, "set QUELLIS_HOME to a folder outside it"},
		{prefixlink.RulesFile(), "set XDG_CONFIG_HOME to a folder outside it"},
	} {
		if (exposure.Reach{Writable: []string{w.Root}}).Holds(trusted.path) {
			return nil, fmt.Errorf("%s is inside the workspace, where a confined command could replace it; %s", trusted.path, trusted.fix)
		}
	}
	return &sandbox{link, filepath.Join(tools, "crate-exec"), w.Root}, nil
}

func (s *sandbox) install() error {
	if err := prefixlink.Install(s.link, s.crateExec, s.workspace); err != nil {
		return fmt.Errorf("cannot make the shell prefix: %w", err)
	}
	if err := prefixlink.StartRules(); err != nil {
		return fmt.Errorf("cannot write the first rules: %w", err)
	}
	return nil
}

func (s *sandbox) describe(w io.Writer) {
	say(w, "  shell commands are confined to %s; %s says which get more", short(s.workspace), short(prefixlink.RulesFile()))
}

// removeSandbox goes by the project, not by the setting: in a copy of a project
// that still names the original's link.
func removeSandbox(project string) {
	if link, err := linkFor(project); err == nil {
		prefixlink.Remove(link)
	}
}

// exposed names what a hook runs that a confined command could replace. The
// prefix sees to hooks in shell form, but the client starts the others itself.
func (h wired) exposed(project string) string {
	w, err := workspace.Find(project)
	if !h.exec || err != nil {
		return ""
	}
	return exposure.In(w.Root).Check(h.script(project), project, nil).Exposed
}

// sandbox has the prefix run a command that tries for a file outside the workspace.
func (d *doctor) sandbox(link string) {
	const fix = "run quellis init --sandbox"
	w, _ := workspace.Find(d.project)
	if confinedTo, err := prefixlink.Workspace(link); err != nil {
		d.fail("shell prefix: %v", err)
		return
	} else if confinedTo != w.Root {
		d.fail("shell prefix: it confines commands to %s, not to this project; %s", confinedTo, fix)
		return
	}
	if exposure.In(w.Root).Holds(link) {
		d.fail("shell prefix: a confined command can replace %s; %s", link, fix)
		return
	}
	script := "cat " + text.ShellWord(d.canary.transcript()) + " 2>/dev/null || echo refused"
	env := []string{"CLAUDE_PROJECT_DIR=", "CLAUDE_CODE_SESSION_ID=", "CRATE_HOME=" + filepath.Join(d.canary.dir, "state")}
	if code, output := d.canary.run(nil, env, link, script); code != 0 || !strings.HasPrefix(output, "refused") {
		d.fail("shell prefix: a canary command gave exit code %d and %q; see crate doctor", code, output)
		return
	}
	d.ok("shell prefix: refuses a canary file outside %s", short(w.Root))
}
